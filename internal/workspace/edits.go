package workspace

import (
	"context"
	"maps"
	"slices"

	"hench/internal/git"
)

// Mirror puts one of hench's own worktrees at a commit, with the changes that view makes to it left uncommitted.
func (w *Workspace) Mirror(ctx context.Context, commit, view git.Hash) error {
	w.lastCandidate = ""
	if err := w.MoveTo(ctx, commit, ""); err != nil || view == commit {
		return err
	}
	if err := w.Repo.Switch(ctx, commit, view); err != nil {
		return err
	}
	return w.Repo.ResetIndex(ctx, commit)
}

// SourceEdits returns a commit on view with the source's files as they are now, or "" if view has them so.
// View is the tip, or differs from it only in those files.
func (w *Workspace) SourceEdits(ctx context.Context, view git.Hash) (_ git.Hash, err error) {
	if w.scan, err = w.Repo.StatusOf(ctx, w.mark.Source); err != nil {
		return "", err
	}
	paths := slices.Sorted(maps.Keys(w.sourceFiles(nil)))
	if len(paths) == 0 && view == w.mark.Tip {
		return "", nil
	}
	scratch := w.scratch()
	if err := scratch.Overlay(ctx, w.mark.Tip); err != nil {
		return "", err
	}
	if err := scratch.NewStager(ctx).Stage(paths); err != nil {
		return "", err
	}
	tree, err := scratch.WriteTree(ctx)
	if err != nil {
		return "", err
	}
	if same, err := w.Repo.TreeOf(ctx, view); err != nil || same == tree {
		return "", err
	}
	return commitEdits(ctx, w.Repo, tree, view)
}

// MoveEdits makes the changes of one commit on top of onto, and returns them as a commit on parent.
// The files that conflict stay as onto has them.
func MoveEdits(ctx context.Context, repo *git.Repo, edits, onto, parent git.Hash) (commit git.Hash, conflicts []string, err error) {
	base, err := repo.Resolve(ctx, string(edits)+"^")
	if err != nil || base == onto && onto == parent {
		return edits, nil, err
	}
	merged, conflicts, err := Merge(ctx, repo, Work{Base: base, Commit: edits, Tree: edits + "^{tree}"}, onto)
	if err == nil && len(conflicts) > 0 {
		merged.Tree, err = repo.TreeWith(ctx, merged.Tree, onto, conflicts)
	}
	if err != nil {
		return "", nil, err
	}
	commit, err = commitEdits(ctx, repo, merged.Tree, parent)
	return commit, conflicts, err
}

func commitEdits(ctx context.Context, repo *git.Repo, tree, parent git.Hash) (git.Hash, error) {
	return repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parent: parent, Message: "Changes to the backlog that have yet to land", ByHench: true})
}
