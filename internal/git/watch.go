package git

import (
	"bytes"
	"encoding/binary"
	"os"
	"path"
	"path/filepath"
)

// Watch tells which paths have changed in the index. It reads that file itself,
// since starting git would be a large part of what a task costs.
type Watch struct {
	repo        *Repo
	exclude     Stamp
	seen, spare bytes.Buffer
}

// NewWatch starts from the index as it is now.
func (r *Repo) NewWatch() *Watch {
	w := &Watch{repo: r}
	w.Changed()
	return w
}

// Changed returns the paths that have come, gone or got another blob since the last call.
// It is not ok if only ListFiles can tell: the ignore rules have changed,
// or the index is split, sparse, compressed or of SHA-256.
func (w *Watch) Changed() (paths []string, ok bool) {
	exclude := stampOf(w.repo.CommonDir, "info", "exclude")
	sameRules := exclude == w.exclude
	w.exclude, w.seen, w.spare = exclude, w.spare, w.seen
	w.seen.Reset()
	file, err := os.Open(filepath.Join(w.repo.GitDir, "index"))
	if err != nil {
		return nil, false
	}
	defer file.Close()
	w.seen.Grow(int(w.repo.IndexStamp().Size) + bytes.MinRead)
	if _, err := w.seen.ReadFrom(file); err != nil {
		return nil, false
	}
	paths, ok = diffIndexes(w.spare.Bytes(), w.seen.Bytes())
	for _, name := range paths {
		sameRules = sameRules && path.Base(name) != ".gitignore"
	}
	return paths, ok && sameRules
}

func diffIndexes(before, after []byte) (paths []string, ok bool) {
	a, b := readEntries(before), readEntries(after)
	for a.name != nil || b.name != nil {
		switch order := bytes.Compare(a.name, b.name); {
		case order == 0:
			if !bytes.Equal(a.blob, b.blob) {
				paths = append(paths, string(a.name))
			}
			a.next()
			b.next()
		case b.name == nil || a.name != nil && order < 0:
			paths = append(paths, string(a.name))
			a.next()
		default:
			paths = append(paths, string(b.name))
			b.next()
		}
	}
	return paths, a.isPlain() && b.isPlain()
}

// entries walks an index of version 2 or 3, as gitformat-index(5) describes it.
type entries struct {
	name, blob []byte // name is nil past the last entry
	rest       []byte
	left       uint32
	unreadable bool
}

const sha1Size = 20

func readEntries(index []byte) *entries {
	if len(index) < 12 || string(index[:7]) != "DIRC\x00\x00\x00" || index[7] != 2 && index[7] != 3 {
		return &entries{unreadable: true}
	}
	e := &entries{rest: index[12:], left: binary.BigEndian.Uint32(index[8:])}
	e.next()
	return e
}

func (e *entries) next() {
	const blobAt, flagsAt, extended, nameLength = 40, 40 + sha1Size, 0x4000, 0xfff
	e.name = nil
	if e.left == 0 || len(e.rest) < flagsAt+2 {
		return
	}
	flags, start := int(binary.BigEndian.Uint16(e.rest[flagsAt:])), flagsAt+2
	if flags&extended != 0 {
		start += 2
	}
	end := start + flags&nameLength
	size := (end + 8) &^ 7 // with one to eight NULs
	if size > len(e.rest) || bytes.IndexByte(e.rest[start:size], 0) != end-start {
		return
	}
	e.name, e.blob, e.rest = e.rest[start:end], e.rest[blobAt:flagsAt], e.rest[size:]
	e.left--
}

// isPlain reports, after the walk, whether the entries were all read and tell the whole story.
// An extension that is named in lower case changes what they mean.
func (e *entries) isPlain() bool {
	rest := e.rest
	for len(rest) > sha1Size && rest[0] >= 'A' && rest[0] <= 'Z' {
		rest = rest[min(8+uint64(binary.BigEndian.Uint32(rest[4:])), uint64(len(rest))):]
	}
	return !e.unreadable && e.left == 0 && len(rest) == sha1Size
}
