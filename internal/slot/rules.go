package slot

import (
	"os"
	"path/filepath"
	"strings"
)

// rules says which changes in a slot are an agent's work. Paths are from the slot's root.
type rules struct {
	backlog, settings []string
	// checkout is the root of the user's checkout, and ignoredThere is what git ignored in it when the run began.
	checkout     string
	ignoredThere pathSet
	// setUp holds the untracked files that the slot's set-up has made.
	setUp pathSet
	// folders holds the folders that stay even when empty, with no closing slash: the set-up's, or the user's in a lent checkout.
	// It is nil after a crash, when the user's folders are not known.
	folders pathSet
	// lent says that whatever is in the slot may be the user's, and is saved before it is removed.
	lent bool
	// isUsers, if set, picks out the paths that the user has changed since a crash.
	isUsers func(path string) bool
}

// isWork reports whether a change at a path can land.
func (r rules) isWork(path string) bool {
	return !under(path, r.backlog) && !under(path, r.settings) && !r.leavesAlone(path)
}

// leavesAlone reports whether a path is neither saved nor removed.
func (r rules) leavesAlone(path string) bool { return r.isUsers != nil && r.isUsers(path) }

// userIgnores returns the ignored file or folder of the user's checkout that a new file would replace, or "".
func (r rules) userIgnores(path string) string {
	entry := r.ignoredThere.covering(path)
	if entry == "" || !exists(filepath.Join(r.checkout, path)) {
		return ""
	}
	return entry
}

// pathSet holds files, and folders with a closing slash.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

// covering returns the member that is the path or a folder above it, or "".
func (s pathSet) covering(path string) string {
	folder := strings.TrimSuffix(path, "/") + "/"
	for i, c := range []byte(folder) {
		if c == '/' && s[folder[:i+1]] {
			return folder[:i+1]
		}
	}
	if s[path] {
		return path
	}
	return ""
}

// under reports whether path is one of roots, or lies below one.
func under(path string, roots []string) bool {
	for _, root := range roots {
		if rest, ok := strings.CutPrefix(path, strings.TrimSuffix(root, "/")); ok && (rest == "" || rest[0] == '/') {
			return true
		}
	}
	return false
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
