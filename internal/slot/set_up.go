package slot

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/git"
)

// setUpCopies is the folder with a copy of each file that the slot's set-up has made and git does not ignore.
func (s *Slot) setUpCopies() string { return filepath.Join(s.stateDir, "set-up") }

// setUpFiles lists, in order, the files that the set-up has made and that git does not ignore.
func (s *Slot) setUpFiles() []string {
	isSubmodule := func(name string) bool { return strings.HasSuffix(name, "/") }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.rules.setUp)), isSubmodule)
}

// copySetUp replaces the copies with the files as a set-up has just left them.
func (s *Slot) copySetUp() error {
	copies := s.setUpCopies()
	next := copies + ".new"
	if err := errors.Join(os.RemoveAll(next), os.Mkdir(next, 0o700)); err != nil {
		return err
	}
	for _, name := range s.setUpFiles() {
		if made := readContent(s.Root(), name); made == (content{}) {
			delete(s.rules.setUp, name)
		} else if err := made.write(next, name); err != nil {
			return fmt.Errorf("keep a copy of %q: %w", name, err)
		}
	}
	return errors.Join(os.RemoveAll(copies), os.Rename(next, copies))
}

// editedSetUp lists the set-up's files that differ from their copies.
func (s *Slot) editedSetUp() []string {
	return slices.DeleteFunc(s.setUpFiles(), func(name string) bool {
		return readContent(s.Root(), name) == readContent(s.setUpCopies(), name)
	})
}

// saveSetUpEdits names and keeps an agent's versions of the set-up's files, which the next CheckOut takes back.
func (s *Slot) saveSetUpEdits(work *Work, saveDir string) error {
	for _, name := range s.editedSetUp() {
		work.LeftOut = append(work.LeftOut, excluded{name, isFromSetUp}.leftOut())
		if edited := readContent(s.Root(), name); edited != (content{}) {
			if err := edited.write(saveDir, name); err != nil {
				return fmt.Errorf("save %q: %w", name, err)
			}
		}
	}
	return nil
}

// forgetDisplacedSetUp forgets the set-up's files whose paths git now tracks or ignores, and reports whether there were any.
// The list of changed tracked paths is needed because it may be newer than the latest scan.
func (s *Slot) forgetDisplacedSetUp(changed []git.Change) (forgot bool) {
	untracked := pathSet{}
	for _, entry := range s.files.scan.Entries {
		untracked[entry.Path] = entry.Untracked
	}
	tracked := newPathSet(git.Paths(changed))
	for _, name := range s.setUpFiles() {
		displaced := exists(filepath.Join(s.Root(), name)) && (!untracked[name] || isFolder(s.Root(), name))
		if displaced || tracked[name] || !isReachable(s.Root(), name) {
			delete(s.rules.setUp, name)
			forgot = true
		}
	}
	return forgot
}

// restoreSetUp puts back the set-up's files and empty folders, and returns the files that had changed. One with no copy is removed.
func (s *Slot) restoreSetUp() (restored []git.Change, err error) {
	for _, name := range s.editedSetUp() {
		if err := readContent(s.setUpCopies(), name).write(s.Root(), name); err != nil {
			return nil, fmt.Errorf("put back %q: %w", name, err)
		}
		restored = append(restored, git.Change{Path: name})
	}
	for name := range s.rules.folders {
		if isReachable(s.Root(), name) {
			_ = os.MkdirAll(filepath.Join(s.Root(), name), 0o777) // a tracked file may have taken its place
		}
	}
	return restored, nil
}

// content is what a regular file holds, or where a link leads. The zero value stands for neither.
type content struct {
	mode fs.FileMode
	data string
}

func readContent(root, name string) content {
	file := filepath.Join(root, name)
	info, err := os.Lstat(file)
	if err != nil || !isReachable(root, name) {
		return content{}
	}
	if target, err := os.Readlink(file); err == nil {
		return content{fs.ModeSymlink, target}
	}
	if info.Mode().IsRegular() {
		if data, err := os.ReadFile(file); err == nil {
			return content{info.Mode().Perm(), string(data)}
		}
	}
	return content{}
}

// write replaces what is at a path. Only the user can enter a folder that it makes.
func (c content) write(root, name string) error {
	file := filepath.Join(root, name)
	if !isReachable(root, name) {
		return fmt.Errorf("a file or a link is in the way of %s", file)
	}
	if err := os.RemoveAll(file); err != nil || c == (content{}) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if c.mode == fs.ModeSymlink {
		return os.Symlink(c.data, file)
	}
	return errors.Join(os.WriteFile(file, []byte(c.data), c.mode), os.Chmod(file, c.mode)) // whatever the umask
}

// isReachable reports whether no file or link stands where a folder above a path would be.
func isReachable(root, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(root, dir)); err == nil && !info.IsDir() {
			return false
		}
	}
	return true
}

// isFolder reports whether a path is a folder, and leads through no link.
func isFolder(root, name string) bool {
	info, err := os.Lstat(filepath.Join(root, name))
	return err == nil && info.IsDir() && isReachable(root, name)
}
