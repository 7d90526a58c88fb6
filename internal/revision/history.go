// Package revision is the source of work for `hench revise`: one comment on work that has landed.
package revision

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hench/internal/core"
	"hench/internal/git"
)

// revertMark starts the line that both `hench undo` and `git revert` write.
const revertMark = "This reverts commit "

// Named returns the hash and the subject in a revision's trailer. For a commit that is no revision, ok is false.
func Named(commit git.Commit) (hash git.Hash, subject string, ok bool) {
	_, body, _ := strings.Cut(commit.Message, "\n")
	for line := range strings.SplitSeq(body, "\n") {
		if value, found := strings.CutPrefix(line, core.RevisesTrailer); found {
			name, subject, _ := strings.Cut(value, " ")
			return git.Hash(name), subject, name != "" && strings.Trim(name, "0123456789abcdef") == ""
		}
	}
	return "", "", false
}

// Original finds, in a revision's history, the commit that it revises.
// It falls back on the subject, since a rebase changes the hash. The result is zero if there is no such commit.
func Original(ctx context.Context, repo *git.Repo, revision git.Commit) (git.Commit, error) {
	hash, subject, ok := Named(revision)
	if !ok {
		return git.Commit{}, nil
	}
	earlier, err := repo.Log(ctx, git.Range{From: revision.Parent, Merged: true, Grep: subject})
	if err != nil {
		return git.Commit{}, fmt.Errorf("find what %s revises: %w", revision.Hash.Short(), err)
	}
	if i := slices.IndexFunc(earlier, func(c git.Commit) bool { return c.Hash == hash }); i >= 0 {
		return earlier[i], nil
	}
	for _, c := range earlier {
		if _, _, isRevision := Named(c); c.Subject() == subject && !isRevision {
			return c, nil
		}
	}
	return git.Commit{}, nil
}

// History is what has become of a commit on the branch that is checked out.
type History struct {
	Revisions []git.Commit // the revisions that have not been undone, oldest first
	reverts   []git.Commit
}

// Since finds the revisions and the reverts that have followed a commit on the branch that is checked out.
func Since(ctx context.Context, repo *git.Repo, original git.Commit) (h History, err error) {
	span := git.Range{From: "HEAD", Not: []git.Hash{original.Hash}, Merged: true, Grep: revertMark}
	if h.reverts, err = repo.Log(ctx, span); err != nil {
		return h, fmt.Errorf("look for reverts of %s: %w", original.Hash.Short(), err)
	}
	span.Grep = core.RevisesTrailer
	later, err := repo.Log(ctx, span)
	if err != nil {
		return h, fmt.Errorf("look for revisions of %s: %w", original.Hash.Short(), err)
	}
	for _, c := range slices.Backward(later) {
		if _, subject, _ := Named(c); subject != original.Subject() || h.UndoneBy(c.Hash) != "" {
			continue
		}
		revised, err := Original(ctx, repo, c) // two commits may share a subject
		if err != nil {
			return h, err
		}
		if revised.Hash == original.Hash {
			h.Revisions = append(h.Revisions, c)
		}
	}
	return h, nil
}

// UndoneBy returns the commit that reverts the given one, unless that revert was itself reverted.
// It returns "" if there is none.
func (h History) UndoneBy(commit git.Hash) git.Hash {
	for _, revert := range h.reverts {
		if strings.Contains(revert.Message, "\n"+revertMark+string(commit)) && h.UndoneBy(revert.Hash) == "" {
			return revert.Hash
		}
	}
	return ""
}
