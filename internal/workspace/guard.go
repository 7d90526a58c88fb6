package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"hench/internal/atomicfile"
	"hench/internal/git"
)

// guardedFile is content that git does not hold, and that `git reset --hard` or `git clean` would destroy.
type guardedFile struct {
	path    string
	data    []byte
	mode    fs.FileMode
	tracked bool
}

// guard remembers the settings files, and the uncommitted edits that a run may start with.
func (w *Workspace) guard() {
	w.guarded = nil
	remember := func(path string, tracked bool) {
		file := filepath.Join(w.Repo.Root, path)
		info, err := os.Lstat(file)
		if err != nil || !info.Mode().IsRegular() {
			return
		}
		if data, err := os.ReadFile(file); err == nil {
			w.guarded = append(w.guarded, guardedFile{path, data, info.Mode().Perm(), tracked})
		}
	}
	for _, entry := range w.scan.Entries {
		if !entry.Untracked && !w.isWork(entry.Path) {
			remember(entry.Path, true)
		}
	}
	for _, path := range w.options.Settings {
		if under(path, w.mark.Private) || under(path, w.mark.Ignored) {
			remember(path, false)
		}
	}
}

// restoreGuarded brings back each guarded file that is gone, or is as the last commit has it.
func (w *Workspace) restoreGuarded() error {
	for _, g := range w.guarded {
		file := filepath.Join(w.Repo.Root, g.path)
		if g.tracked {
			if slices.ContainsFunc(w.scan.Entries, func(e git.Entry) bool { return e.Path == g.path }) {
				continue
			}
			w.scan.Entries = append(w.scan.Entries, git.Entry{Path: g.path, Unstaged: true})
		} else if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := atomicfile.Write(file, g.data, g.mode); err != nil {
			return err
		}
	}
	return nil
}

// ChangedSettings lists the settings files that git does not hold, and that have changed since Begin.
func (w *Workspace) ChangedSettings() []string {
	var changed []string
	for _, g := range w.guarded {
		if data, err := os.ReadFile(filepath.Join(w.Repo.Root, g.path)); !g.tracked && err == nil && !bytes.Equal(data, g.data) {
			changed = append(changed, g.path)
		}
	}
	return changed
}
