package rank

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"os"
	"path/filepath"

	"hench/internal/atomicfile"
	"hench/internal/git"
)

// cacheHeader starts the cache file. After it come a gob, the packed postings of the Text field, and a checksum of both.
// The postings are most of the file, and are used without decoding.
// The header's number must change with the format, the terms, the kinds, or the files that are left out.
const cacheHeader = "hench index 2\n"

type cache struct {
	Contents contents
	Commits  []git.PastCommit
}

// cachePath returns the path of the cache, which is safe to delete. Worktrees share it, since they differ in few blobs.
func (x *Index) cachePath() string { return filepath.Join(x.repo.CommonDir, "hench", "file-index") }

// load fills an empty index from the cache. A cache that is missing, damaged or of another version counts as empty.
func (x *Index) load() {
	if x.numbers != nil {
		return
	}
	data, _ := os.ReadFile(x.cachePath())
	c := decodeCache(data)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.setContents(c.Contents)
	x.history = newHistory(c.Commits)
}

func decodeCache(data []byte) cache {
	data, ours := bytes.CutPrefix(data, []byte(cacheHeader))
	end := len(data) - crc32.Size
	if !ours || end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return cache{}
	}
	var c cache
	rest := bytes.NewBuffer(data[:end])
	err := gob.NewDecoder(rest).Decode(&c)
	if n := len(c.Contents.Files); err != nil || len(c.Contents.Text.Lengths) != n || len(c.Contents.Path.Lengths) != n {
		return cache{}
	}
	c.Contents.Text.Packed = rest.Bytes()
	return c
}

// Save writes the cache, unless so few files have changed that reading them again is cheaper.
func (x *Index) Save() error {
	x.updating.Lock()
	defer x.updating.Unlock()
	if x.unsaved <= len(x.numbers)/200 {
		return nil
	}
	x.mu.Lock()
	x.pack()
	x.mu.Unlock()

	out := bytes.NewBufferString(cacheHeader)
	c := cache{x.contents, x.history.commits}
	c.Contents.Text.Packed = nil
	if err := gob.NewEncoder(out).Encode(c); err != nil {
		return err
	}
	out.Grow(len(x.Text.Packed) + crc32.Size)
	out.Write(x.Text.Packed)
	data := binary.BigEndian.AppendUint32(out.Bytes(), crc32.ChecksumIEEE(out.Bytes()[len(cacheHeader):]))
	if err := os.MkdirAll(filepath.Dir(x.cachePath()), 0o777); err != nil {
		return err
	}
	if err := atomicfile.Write(x.cachePath(), data, 0o666); err != nil {
		return err
	}
	x.unsaved = 0
	return nil
}
