package workspace

import (
	"context"

	"hench/internal/git"
)

// Candidate is work on top of the commit that it is to follow.
type Candidate struct {
	Onto   git.Hash `json:"onto"`
	Commit git.Hash `json:"commit"`
	Tree   git.Hash `json:"tree"`
}

// Merge puts parked work on top of a commit. After a conflict, the candidate has only its tree, with markers.
func Merge(ctx context.Context, repo *git.Repo, work Work, onto git.Hash) (c Candidate, conflicts []string, err error) {
	if onto == work.Base {
		return Candidate{onto, work.Commit, work.Tree}, nil, nil
	}
	// Candidates are not in the branch's history, so the merge is given its base by way of a commit made for that.
	ours, err := repo.CommitTree(ctx, git.NewCommit{Tree: onto + "^{tree}", Parent: work.Base, Message: "What is ahead", ByHench: true})
	if err != nil {
		return c, nil, err
	}
	c.Onto = onto
	if c.Tree, conflicts, err = repo.MergeTrees(ctx, ours, work.Commit); err != nil || len(conflicts) > 0 {
		return c, conflicts, err
	}
	c.Commit, err = repo.CommitTree(ctx, git.NewCommit{Tree: c.Tree, Parent: onto, Message: "A candidate of the merge queue", ByHench: true})
	return c, nil, err
}
