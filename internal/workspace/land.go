package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"hench/internal/core"
	"hench/internal/git"
)

// Landing is staged work that is to become a commit.
type Landing struct {
	Work    Work
	Message string
	Sign    bool
	// Complete writes the source's files for the commit, and returns their paths.
	// Any others of the source's that had changed at the latest scan go in too.
	Complete func() ([]string, error)
	// Announce is told of the commit before the branch moves to it.
	Announce func(git.Hash) error
	// Rescan has the checkout scanned beside the landing, since something has run there.
	Rescan bool
}

// StillStaged reports, without a scan, that the index and HEAD are as the last snapshot left them.
func (w *Workspace) StillStaged() bool {
	return w.Repo.IndexStamp() == w.index && w.Repo.HeadStamp(w.mark.Branch) == w.head
}

// Land commits work and moves the branch to it, unless someone else has moved that.
// It reports whether the checkout then holds leftovers to sweep.
func (w *Workspace) Land(ctx context.Context, l Landing) (commit git.Hash, leftovers bool, err error) {
	scan, scanErr := w.scan, error(nil)
	var scanning sync.WaitGroup
	defer scanning.Wait()
	rescanned := false
	if l.Rescan {
		skip, since := w.beyondWork(), w.index
		scanning.Go(func() {
			rescanned = !untouched(w.Repo.Root, w.Repo.GitDir, time.Unix(0, since.Modified), skip)
			if rescanned {
				scan, scanErr = w.Repo.Status(ctx)
			}
		})
	}

	tree, staged, err := w.addSourceFiles(ctx, l)
	if err != nil {
		return "", false, err
	}
	if commit, err = w.commit(ctx, l, tree); err != nil {
		return "", false, err
	}
	w.mark.Tip, w.tipTree, w.landed, w.mark.Backup = commit, tree, commit, ""

	// The scan raced with the index and the branch, so only its word on the work tree holds.
	scanning.Wait()
	filter := w.newFilter()
	scan.Head, scan.Entries = commit, slices.DeleteFunc(scan.Entries, func(e git.Entry) bool {
		if rescanned && e.Unstaged && w.isWork(e.Path) && (!e.Untracked || filter.reason(e.Path) == "") {
			leftovers = true
		}
		return w.isWork(e.Path) || staged[e.Path]
	})
	w.scan = scan
	if rescanned {
		w.unignored = filter.unignored
	}
	unreported := slices.ContainsFunc(filter.leftOut, func(left core.LeftOut) bool { return !slices.Contains(l.Work.LeftOut, left) })
	return commit, leftovers || unreported || scanErr != nil, nil
}

// beyondWork lists the paths below which no change is work, as of the latest scan.
func (w *Workspace) beyondWork() map[string]bool {
	paths := map[string]bool{}
	for _, path := range slices.Concat(w.scan.Ignored, w.mark.Source, w.mark.Private) {
		paths[strings.TrimSuffix(path, "/")] = true
	}
	return paths
}

// addSourceFiles returns the tree to commit, and the paths that it has staged for that.
func (w *Workspace) addSourceFiles(ctx context.Context, l Landing) (git.Hash, map[string]bool, error) {
	asStaged := w.Repo.IndexStamp() == w.index
	if asStaged && len(w.mark.Source) > 0 {
		w.stager = new(w.Repo.NewStager(ctx))
		defer w.releaseIndex()
	}
	paths, err := l.Complete()
	if err != nil {
		return "", nil, err
	}
	staged, tree := w.sourceFiles(paths), l.Work.Tree
	if len(staged) == 0 && !l.Work.unwritten {
		return tree, nil, nil
	}
	err = w.pastLocks(ctx, func() (err error) {
		if !asStaged {
			work, err := w.WriteTree(ctx, l.Work)
			if err == nil {
				err = w.Repo.ResetIndex(ctx, work.Tree)
			}
			if err != nil {
				return err
			}
		}
		if len(staged) == 0 {
			w.releaseIndex()
		} else if err := w.stage(ctx, slices.Sorted(maps.Keys(staged))); err != nil {
			return err
		}
		tree, err = w.writeTree(ctx)
		return err
	})
	if err != nil {
		return "", nil, fmt.Errorf("stage the task's status: %w", err)
	}
	return tree, staged, nil
}

// sourceFiles returns those of the source's files that belong in a commit: the ones it has written, and others that have changed.
func (w *Workspace) sourceFiles(paths []string) map[string]bool {
	for _, entry := range w.scan.Entries {
		if under(entry.Path, w.mark.Source) && !under(entry.Path, w.mark.Private) {
			paths = append(paths, entry.Path)
		}
	}
	filter, files := w.newFilter(), map[string]bool{}
	for _, path := range paths {
		if filter.reason(path) == "" && !under(path, w.scan.Ignored) && !w.behindLink(path) {
			files[path] = true
		}
	}
	return files
}

// reason is the landing's entry in the reflog.
func (l Landing) reason() string {
	subject, _, _ := strings.Cut(l.Message, "\n")
	return "hench: " + subject[:min(len(subject), 200)]
}

func (w *Workspace) commit(ctx context.Context, l Landing, tree git.Hash) (git.Hash, error) {
	reason := l.reason()
	mover := w.Repo.NewMover(ctx, reason)
	defer mover.Cancel()

	commit, err := w.Repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parent: cmp.Or(l.Work.Pushed, l.Work.Base), Message: l.Message, Sign: l.Sign})
	if err != nil {
		return "", err
	}
	if err := l.Announce(commit); err != nil {
		return "", err
	}
	tried := false
	err = w.pastLocks(ctx, func() error {
		if tried {
			mover = w.Repo.NewMover(ctx, reason)
		}
		tried = true
		return mover.Advance(w.mark.Branch, w.mark.Tip, commit)
	})
	if err != nil {
		// If someone has moved it, their commits are not the agent's, and no rollback may take them off the branch.
		if w.Rescan(ctx) == nil {
			_, _ = w.follow(ctx)
		}
		return "", fmt.Errorf("move %s: %w", w.mark.Branch, err)
	}
	return commit, nil
}

// AllPushed reports whether the agent has pushed the whole of its work, apart from the source's files.
func (w *Workspace) AllPushed(ctx context.Context, work Work) (bool, error) {
	if work.Pushed == "" {
		return false, nil
	}
	changes, err := w.Repo.Changes(ctx, work.Pushed, work.Tree)
	for _, change := range changes {
		if w.isWork(change.Path) {
			return false, err
		}
	}
	return err == nil, err
}

// behindLink reports whether one of a path's folders is a link, so that git holds nothing there.
func (w *Workspace) behindLink(name string) bool {
	dir := filepath.Dir(filepath.Join(w.Repo.Root, name))
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && resolved != dir
}
