package workspace

import (
	"context"

	"hench/internal/git"
)

// Inverse returns the candidate that takes a commit's work out of the tip. The source's files stay as they are.
func (w *Workspace) Inverse(ctx context.Context, commit git.Commit) (Candidate, []string, error) {
	scratch := w.scratch()
	if err := scratch.Overlay(ctx, commit.Parent); err != nil {
		return Candidate{}, nil, err
	}
	if err := scratch.ResetPaths(ctx, commit.Hash, w.mark.Source); err != nil {
		return Candidate{}, nil, err
	}
	tree, err := scratch.WriteTree(ctx)
	if err != nil {
		return Candidate{}, nil, err
	}
	undone, err := w.Repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parent: commit.Hash, Message: "The inverse", ByHench: true})
	if err != nil {
		return Candidate{}, nil, err
	}
	return Merge(ctx, w.Repo, Work{Base: commit.Hash, Tree: tree, Commit: undone}, w.mark.Tip)
}
