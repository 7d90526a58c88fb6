package workspace

import (
	"context"
	"fmt"
	"path"
	"slices"

	"hench/internal/core"
	"hench/internal/git"
)

// Work is a value: a tree, and the commit that it was made from.
type Work struct {
	Base   git.Hash
	Tree   git.Hash // but see Stage
	Commit git.Hash // of the two, once the work is parked
	// Changed is false when Tree is that of Base and no submodule was touched.
	Changed bool
	Paths   []string // that differ from Base
	// Messages holds those of the agent's own commits, oldest first.
	Messages []string
	// Pushed is the last of those commits that is on a remote, and so must not be rewritten.
	Pushed git.Hash
	// Fault says why the work cannot land as it is.
	Fault   string
	LeftOut []core.LeftOut

	// Rewritten is set by Sweep: the tracked files that had changed.
	Rewritten []string

	unwritten  bool
	forced     []string // ignored files that the agent added all the same
	strays     []Stray
	submodules []string // those that differ from Base
}

// MovesSubmodule reports whether the work holds a submodule at another commit.
func (w Work) MovesSubmodule() bool { return len(w.submodules) > 0 }

// Snapshot saves the checkout as work, and leaves that staged on the branch's last good commit,
// whatever was done to HEAD. It builds on earlier, the work that the checkout held before, if any.
func (w *Workspace) Snapshot(ctx context.Context, earlier Work) (Work, error) {
	return w.snapshot(ctx, earlier, keepRemovals, false)
}

func (w *Workspace) snapshot(ctx context.Context, earlier Work, mode indexMode, lazily bool) (Work, error) {
	work := Work{Base: w.mark.Tip, Messages: earlier.Messages, Pushed: earlier.Pushed}
	err := w.pastLocks(ctx, func() error {
		if err := w.reveal(ctx); err != nil {
			return err
		}
		w.stager = new(w.Repo.NewStager(ctx))
		defer w.releaseIndex()
		if err := w.Rescan(ctx); err != nil {
			return err
		}
		if err := w.regain(ctx, &work, mode); err != nil {
			return err
		}
		if err := w.restoreGuarded(); err != nil {
			return err
		}
		return w.capture(ctx, &work, earlier.Tree, lazily)
	})
	if err != nil {
		return work, fmt.Errorf("take a snapshot of %s: %w", w.Repo.Root, err)
	}
	return work, nil
}

// Rescan looks at the checkout again.
func (w *Workspace) Rescan(ctx context.Context) (err error) {
	w.head = w.Repo.HeadStamp(w.mark.Branch)
	w.scan, err = w.Repo.Status(ctx)
	return err
}

// capture stages what the latest scan found, and fills in the tree.
// If the index is still as hench wrote it, staged is the tree that it holds.
func (w *Workspace) capture(ctx context.Context, work *Work, staged git.Hash, lazily bool) (err error) {
	filter := w.newFilter()
	var paths []string
	anyStaged := false
	untracked := map[string]bool{}
	for _, entry := range w.scan.Entries {
		untracked[entry.Path] = entry.Untracked
	}
	for _, entry := range w.scan.Entries {
		anyStaged = anyStaged || entry.Staged
		if !w.isWork(entry.Path) || entry.Untracked && filter.reason(entry.Path) != "" {
			continue
		}
		work.Paths = append(work.Paths, entry.Path)
		if entry.Submodule {
			work.submodules = append(work.submodules, entry.Path)
		}
		if entry.DirtyInside {
			work.Fault = fmt.Sprintf("The submodule %s has changes that are not committed in it, so no commit here can hold them.", entry.Path)
		}
		if entry.Unstaged && !replaced(entry.Path, untracked) {
			paths = append(paths, entry.Path)
		}
	}

	for _, name := range work.forced {
		filter.note(name, "git ignores it")
	}
	work.LeftOut, w.unignored = filter.leftOut, filter.unignored
	switch {
	case lazily && len(paths) > 0 && !anyStaged && work.Pushed == "" && len(work.submodules) == 0:
		if work.unwritten, err = w.stageAndKeep(ctx, paths); err == nil && !work.unwritten {
			work.Tree, err = w.writeTree(ctx)
		}
	case len(paths) > 0 || anyStaged && w.Repo.IndexStamp() != w.index:
		if err = w.stage(ctx, paths); err == nil {
			work.Tree, err = w.writeTree(ctx)
		}
	case anyStaged:
		work.Tree = staged
	default:
		work.Tree = w.tipTree
	}
	work.Changed = work.Tree != w.tipTree || len(work.submodules) > 0
	return err
}

// replaced reports whether a file or a link now stands where one of a path's folders was.
// Staging that removes the path, and git refuses to look for it beyond a link.
func replaced(name string, untracked map[string]bool) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if untracked[dir] {
			return true
		}
	}
	return false
}

func (w *Workspace) stage(ctx context.Context, paths []string) error {
	if w.stager == nil {
		w.stager = new(w.Repo.NewStager(ctx))
	}
	defer w.releaseIndex()
	err := w.stager.Stage(paths)
	if err == nil {
		w.index = w.Repo.IndexStamp()
	}
	return err
}

func (w *Workspace) writeTree(ctx context.Context) (git.Hash, error) {
	tree, err := w.Repo.WriteTree(ctx)
	w.index = w.Repo.IndexStamp()
	if err != nil {
		w.index = git.Stamp{} // no tree is known for what it holds
	}
	return tree, err
}

// releaseIndex ends the stager that stands by, if one does.
func (w *Workspace) releaseIndex() {
	if w.stager != nil {
		w.stager.Cancel()
		w.stager = nil
	}
}

// indexIsForeign reports whether the latest scan shows staged changes that hench did not put there.
func (w *Workspace) indexIsForeign() bool {
	return w.Repo.IndexStamp() != w.index && slices.ContainsFunc(w.scan.Entries, func(e git.Entry) bool { return e.Staged })
}
