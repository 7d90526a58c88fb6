package slot

import (
	"context"
	"fmt"

	"hench/internal/git"
)

// Candidate is work on top of the commit that it is to follow.
type Candidate struct {
	Onto   git.Hash `json:"onto"`
	Commit git.Hash `json:"commit"`
	Tree   git.Hash `json:"tree"`
	// Generated lists the commits of ignored files that this work and the work ahead of it have generated, the later winning.
	Generated []git.Hash `json:"generated,omitempty"`
}

// Merge puts work, whose Commit must be set, on top of another commit.
// After a conflict the candidate has no commit, and its tree has conflict markers.
func Merge(ctx context.Context, repo *git.Repo, work Work, onto git.Hash, message string) (c Candidate, conflicts []string, err error) {
	if onto == work.Base {
		return Candidate{Onto: onto, Commit: work.Commit, Tree: work.Tree}, nil, nil
	}
	// Candidates are not in the branch's history, so git cannot find the merge base.
	// A commit of onto's tree on the work's base supplies it.
	ours, err := repo.CommitTree(ctx, git.NewCommit{Tree: onto + "^{tree}", Parent: work.Base, Message: "What is ahead", ByHench: true})
	if err != nil {
		return c, nil, fmt.Errorf("merge work onto %s: %w", onto.Short(), err)
	}
	c.Onto = onto
	if c.Tree, conflicts, err = repo.MergeTrees(ctx, ours, work.Commit); err != nil || len(conflicts) > 0 {
		return c, conflicts, err
	}
	c.Commit, err = repo.CommitTree(ctx, git.NewCommit{Tree: c.Tree, Parent: onto, Message: message, ByHench: true})
	return c, nil, err
}

// WorkIn returns the change in a commit as work.
func WorkIn(ctx context.Context, repo *git.Repo, commit git.Hash) (work Work, err error) {
	work.Commit = commit
	if work.Base, err = repo.Resolve(ctx, string(commit)+"^"); err != nil {
		return work, err
	}
	work.Tree, err = repo.TreeOf(ctx, commit)
	return work, err
}

// Inverse returns the work that reverts a commit, except at the paths in kept.
func Inverse(ctx context.Context, repo *git.Repo, commit git.Commit, kept []string) (work Work, err error) {
	work.Base = commit.Hash
	if work.Tree, err = repo.TreeWith(ctx, commit.Parent, commit.Hash, kept); err != nil {
		return work, err
	}
	work.Commit, err = repo.CommitTree(ctx, git.NewCommit{Tree: work.Tree, Parent: commit.Hash, Message: "Revert " + commit.Subject(), ByHench: true})
	return work, err
}
