package git

import (
	"context"
	"io/fs"
	"strings"
	"sync"
	"testing/fstest"
)

// EarlierFiles is an fs.FS of a commit's files. Opening a folder lists the later tree's entries.
// It is not safe for concurrent use.
type EarlierFiles struct {
	later   fs.FS
	changed map[string]bool
	added   func() (map[string]bool, error)
	read    func(path string) (string, error)
	cache   fstest.MapFS
	err     error
}

// FilesBefore returns the files of a commit, given a later tree on disk and the paths in which the two differ.
// It asks git only about those, and only when they are read.
func (r *Repo) FilesBefore(ctx context.Context, commit, tree Hash, changed []string, later fs.FS) *EarlierFiles {
	f := &EarlierFiles{later: later, changed: map[string]bool{}, cache: fstest.MapFS{}}
	for _, path := range changed {
		f.changed[path] = true
	}
	f.added = sync.OnceValues(func() (map[string]bool, error) {
		changes, err := r.Changes(ctx, commit, tree)
		added := map[string]bool{}
		for _, change := range changes {
			added[change.Path] = change.Added
		}
		return added, err
	})
	f.read = func(path string) (string, error) {
		text, err := r.ReadFile(ctx, commit, path)
		if err != nil {
			if kind, _ := r.text(ctx, "ls-tree", string(commit), "--", path); strings.HasPrefix(kind, "160000 ") { // a submodule has no text
				return "", nil
			}
		}
		return text, err
	}
	return f
}

// Open implements fs.FS.
func (f *EarlierFiles) Open(name string) (fs.File, error) {
	if !f.changed[name] {
		return f.later.Open(name)
	}
	added, err := f.added()
	if err == nil && !added[name] && f.cache[name] == nil {
		var text string
		text, err = f.read(name)
		f.cache[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if f.err == nil {
		f.err = err
	}
	return f.cache.Open(name)
}

// Stat implements fs.StatFS, so that no named pipe is opened.
func (f *EarlierFiles) Stat(name string) (fs.FileInfo, error) {
	if !f.changed[name] {
		return fs.Stat(f.later, name)
	}
	file, err := f.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

// Err is the first failure of git, after which some file may have seemed missing or empty.
func (f *EarlierFiles) Err() error { return f.err }
