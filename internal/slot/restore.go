package slot

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hench/internal/git"
)

// Restore brings a shelf's changes into a checkout, and returns the files that are left with conflicts.
// It changes nothing if that would overwrite anything that is not committed.
func Restore(ctx context.Context, repo *git.Repo, shelf Shelf) (conflicts []string, err error) {
	changes, err := repo.Changes(ctx, shelf.Commit+"^", shelf.Commit)
	if err != nil {
		return nil, fmt.Errorf("read shelf %s: %w", shelf.ID, err)
	}
	scan, err := repo.Status(ctx)
	if err != nil {
		return nil, err
	}
	inTheWay := Overwritten(repo.Root, changes, scan)
	if len(inTheWay) > 0 {
		return nil, fmt.Errorf("the shelf would overwrite uncommitted changes in:\n  %s\nCommit them or move them away first.", strings.Join(inTheWay, "\n  "))
	}
	if err := repo.RefreshIndex(ctx); err != nil {
		return nil, err
	}
	return repo.Apply(ctx, shelf.Commit)
}

// Overwritten lists the changes that would replace something that a checkout holds and git does not, ignored files included.
func Overwritten(root string, changes []git.Change, scan git.Status) (paths []string) {
	uncommitted := pathSet{}
	for _, entry := range scan.Entries {
		uncommitted[entry.Path] = true
	}
	ignored := newPathSet(scan.Ignored)
	for _, change := range changes {
		if uncommitted[change.Path] || change.Added && (holdsIgnored(root, change.Path, ignored) || liesBelowIgnoredFile(change.Path, ignored)) {
			paths = append(paths, change.Path)
		}
	}
	return slices.Compact(paths)
}

func holdsIgnored(root, name string, ignored pathSet) (found bool) {
	_ = filepath.WalkDir(filepath.Join(root, name), func(file string, _ fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(root, file)
		if found = err == nil && ignored.covering(filepath.ToSlash(rel)) != ""; found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func liesBelowIgnoredFile(name string, ignored pathSet) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if ignored[dir] {
			return true
		}
	}
	return false
}

// lockTimeout is how long hench waits for a lock of git's.
// hench removes no such lock, since its holder may be waiting in an editor.
const lockTimeout = 5 * time.Second

// RetryWhileLocked runs a step again while another git, such as the user's, holds a lock that it needs.
func RetryWhileLocked(step func() error) error {
	err := step()
	for deadline := time.Now().Add(lockTimeout); git.IsLocked(err) && time.Now().Before(deadline); err = step() {
		time.Sleep(20 * time.Millisecond)
	}
	return err
}
