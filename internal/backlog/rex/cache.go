package rex

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"hench/internal/backlog"
)

// cache remembers files and folders, so that reading an unchanged one costs a stat.
type cache struct {
	root     string
	files    map[string]cachedFile
	listings map[string]listing
}

type cachedFile struct {
	stamp backlog.Stamp
	file  *file
}

// refused returns a stand-in for a file that is not read, with the reason as its fault.
func (c cachedFile) refused(path, why string) *file {
	if c.file != nil && c.file.unread && c.file.wholeFault().message == why {
		return c.file
	}
	return &file{path: path, unread: true, entries: brokenEntries(&fault{1, why})}
}

// listing holds the names in a folder, sorted.
type listing struct {
	stamp   backlog.Stamp
	files   []string
	folders []string
	links   []string // symbolic links to folders
}

func (l listing) hasFolder(name string) bool {
	return slices.Contains(l.folders, name) || slices.Contains(l.links, name)
}

func newCache(root string) *cache {
	return &cache{root: root, files: map[string]cachedFile{}, listings: map[string]listing{}}
}

func (c *cache) abs(path string) string {
	return c.root + string(filepath.Separator) + filepath.FromSlash(path)
}

func (c *cache) list(path string) (listing, error) {
	now := time.Now()
	info, err := os.Stat(c.abs(path))
	if err != nil {
		return listing{}, err
	}
	if old := c.listings[path]; old.stamp.Matches(info) {
		return old, nil
	}
	entries, err := os.ReadDir(c.abs(path))
	if err != nil {
		return listing{}, err
	}
	l := listing{stamp: newStamp(info, now)}
	for _, e := range entries {
		switch {
		case e.IsDir():
			l.folders = append(l.folders, e.Name())
		case e.Type() == fs.ModeSymlink && isFolder(c.abs(path+"/"+e.Name())):
			l.links = append(l.links, e.Name())
		default:
			l.files = append(l.files, e.Name())
		}
	}
	c.listings[path] = l
	return l, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// read returns the file at each path, or nil where there is none.
// A file whose bytes and mode have not changed is the same *file as before.
func (c *cache) read(paths []string, kind format) []*file {
	const filesPerWorker = 100 // fewer files are not worth a goroutine
	now := time.Now()
	found := make([]cachedFile, len(paths))
	workers := min(runtime.GOMAXPROCS(0), 1+len(paths)/filesPerWorker)
	work := func(first int) {
		for i := first; i < len(paths); i += workers {
			found[i] = c.refresh(paths[i], kind, now)
		}
	}
	var wg sync.WaitGroup
	for first := 1; first < workers; first++ {
		wg.Go(func() { work(first) })
	}
	work(0)
	wg.Wait()

	files := make([]*file, len(paths))
	for i, path := range paths {
		c.files[path] = found[i]
		files[i] = found[i].file
	}
	return files
}

func (c *cache) refresh(path string, kind format, now time.Time) cachedFile {
	abs := c.abs(path)
	info, err := os.Lstat(abs)
	linked := err == nil && info.Mode().Type() == fs.ModeSymlink
	if linked {
		info, err = os.Stat(abs)
	}
	if os.IsNotExist(err) || err == nil && !info.Mode().IsRegular() {
		return cachedFile{}
	}
	old := c.files[path]
	if err == nil && old.stamp.Matches(info) {
		return old
	}
	if err == nil && info.Size() > kind.limit() {
		return cachedFile{newStamp(info, now), old.refused(path,
			fmt.Sprintf("the file is over the limit of %d MB; shorten it or move it out of the backlog", kind.limit()>>20))}
	}
	var data []byte
	if err == nil {
		data, err = os.ReadFile(abs)
	}
	if os.IsNotExist(err) {
		return cachedFile{}
	}
	if err != nil {
		return cachedFile{file: old.refused(path, fmt.Sprintf("%v; make the file readable", err))}
	}

	f := old.file
	if f == nil || f.unread || f.mode != info.Mode() || f.text != string(data) {
		f = &file{path: path, text: string(data), mode: info.Mode()}
		kind.parse(f)
	}
	if linked && len(f.entries) > 0 { // a write would replace the link
		f = old.refused(path, linkMessage)
	}
	return cachedFile{newStamp(info, now), f}
}

func newStamp(info fs.FileInfo, now time.Time) backlog.Stamp {
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 { // a file system that keeps whole seconds
		tick = 2 * time.Second
	}
	return backlog.NewStamp(info, now, tick)
}
