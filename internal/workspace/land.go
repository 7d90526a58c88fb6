package workspace

import (
	"context"
	"fmt"

	"hench/internal/git"
)

// Landing is a commit that is made, and not yet on the branch.
type Landing struct {
	Commit git.Hash
	tree   git.Hash
}

// Commit makes the commit for work, which must be staged. It adds the source's files:
// those at the given paths, and any others that had changed at the latest scan.
func (w *Workspace) Commit(ctx context.Context, work Work, sourcePaths []string, message string, sign bool) (Landing, error) {
	var paths []string
	for _, entry := range w.scan.Entries {
		if under(entry.Path, w.mark.Source) && !under(entry.Path, w.mark.Private) {
			sourcePaths = append(sourcePaths, entry.Path)
		}
	}
	filter := w.newFilter()
	for _, path := range sourcePaths {
		if filter.reason(path) == "" && !under(path, w.scan.Ignored) {
			paths = append(paths, path)
		}
	}

	landing := Landing{tree: work.Tree}
	err := w.pastLocks(ctx, func() (err error) {
		if len(paths) == 0 {
			return nil
		}
		if w.Repo.IndexStamp() != w.index {
			if err := w.Repo.ResetIndex(ctx, work.Tree); err != nil {
				return err
			}
		}
		landing.tree, err = w.stage(ctx, paths)
		return err
	})
	if err != nil {
		return landing, fmt.Errorf("stage the task's status: %w", err)
	}

	commit := git.NewCommit{Tree: landing.tree, Parent: work.Base, Message: message, Sign: sign}
	if work.Pushed != "" {
		commit.Parent = work.Pushed
	}
	landing.Commit, err = w.Repo.CommitTree(ctx, commit)
	return landing, err
}

// Advance moves the branch to a landing, unless someone else has moved it.
func (w *Workspace) Advance(ctx context.Context, landing Landing, subject string) error {
	err := w.pastLocks(ctx, func() error {
		return w.Repo.Advance(ctx, w.mark.Branch, w.mark.Tip, landing.Commit, "hench: "+subject)
	})
	if err != nil {
		// If someone has, their commits are not the agent's, and no rollback may take them off the branch.
		if scanErr := w.rescan(ctx); scanErr == nil {
			_, _ = w.follow(ctx)
		}
		return fmt.Errorf("move %s: %w", w.mark.Branch, err)
	}
	w.mark.Tip, w.tipTree = landing.Commit, landing.tree
	kept := w.scan.Entries[:0]
	for _, entry := range w.scan.Entries {
		if under(entry.Path, w.mark.Private) {
			kept = append(kept, entry)
		}
	}
	w.scan.Head, w.scan.Entries = landing.Commit, kept
	return nil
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
