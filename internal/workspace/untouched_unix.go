//go:build unix

package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// untouched reports whether the files and folders that can hold work are all older than a time that git's folder has given.
// Most gates write only where git does not look, and this shows it in half the time of a scan, or less with more cores.
// It goes by the time of an inode's last change, which no program can set. When in doubt it says no.
func untouched(root, gitDir string, since time.Time, skip map[string]bool) bool {
	s := survey{root: root, skip: skip, since: since.UnixNano()}
	var top unix.Stat_t
	if unix.Stat(gitDir, &s.gitDir) != nil || unix.Stat(root, &top) != nil || !s.older(&top) {
		return false
	}
	s.walkers.SetLimit(runtime.GOMAXPROCS(0) - 1)
	return errors.Join(s.walk(""), s.walkers.Wait()) == nil
}

type survey struct {
	root    string
	skip    map[string]bool // from the root
	since   int64
	gitDir  unix.Stat_t
	walkers errgroup.Group
	failed  atomic.Bool
}

var errTouched = errors.New("touched")

// older is false on another file system, whose clock may be another or coarser.
func (s *survey) older(entry *unix.Stat_t) bool {
	return entry.Dev == s.gitDir.Dev && entry.Ctim.Nano() < s.since
}

// walk takes a folder's path with its closing slash.
func (s *survey) walk(folder string) (err error) {
	defer func() { s.failed.CompareAndSwap(false, err != nil) }()
	fd, err := unix.Open(filepath.Join(s.root, folder), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	dir := os.NewFile(uintptr(fd), folder)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		var entry unix.Stat_t
		switch path := folder + name; {
		case name == ".git" || s.skip[path]:
		case err != nil || s.failed.Load() || unix.Fstatat(fd, name, &entry, unix.AT_SYMLINK_NOFOLLOW) != nil || !s.older(&entry):
			return errTouched
		case entry.Mode&unix.S_IFMT == unix.S_IFDIR && !s.walkers.TryGo(func() error { return s.walk(path + "/") }):
			err = s.walk(path + "/")
		}
	}
	return err
}
