package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// MergeTrees merges two commits without a checkout. After a conflict, the tree holds conflict markers.
func (r *Repo) MergeTrees(ctx context.Context, ours, theirs Hash) (tree Hash, conflicts []string, err error) {
	out, err := r.exec(ctx, call{args: []string{"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", string(ours), string(theirs)}})
	fields := split(out, "\x00")
	if len(fields) == 0 || err != nil && !exitedWithOne(err) {
		return "", nil, err
	}
	conflicts = fields[1:]
	if err != nil && len(conflicts) == 0 {
		conflicts = []string{"(a folder that was renamed)"}
	}
	return Hash(fields[0]), conflicts, nil
}

// CheckVersion makes sure that git is new enough for MergeTrees.
func (r *Repo) CheckVersion(ctx context.Context) error {
	if _, _, err := r.MergeTrees(ctx, "HEAD", "HEAD"); err != nil {
		version, _ := r.text(ctx, "version") // only for the message
		return fmt.Errorf("hench needs git 2.38 or later, and this is %s: %w", strings.TrimPrefix(version, "git version "), err)
	}
	return nil
}

// FastForward moves the branch that is checked out, and its files, on to a commit. It overwrites nothing of the user's.
// Under a keeper it runs to its end even if hench dies, so that the files and the branch stay in step.
func (r *Repo) FastForward(ctx context.Context, commit Hash, reason string) error {
	_, err := r.uninterruptible().WithConfig("maintenance.auto=false", "submodule.recurse=false").exec(ctx, call{
		args: []string{
			"merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-stat", string(commit),
		},
		env: []string{"GIT_REFLOG_ACTION=" + reason},
	})
	return err
}

// Holds reports whether a commit's history has a branch's work, even if a merge squashed or rebased that work.
func (r *Repo) Holds(ctx context.Context, commit Hash, branch Branch) bool {
	const maxTries, maxPaths = 20, 100
	tip := Hash(branch.Ref())
	addsNothingTo := func(commit Hash) bool {
		merged, conflicts, err := r.MergeTrees(ctx, commit, tip)
		tree, _ := r.TreeOf(ctx, commit)
		return err == nil && len(conflicts) == 0 && merged == tree
	}
	if addsNothingTo(commit) {
		return true
	}
	// Later commits may have changed the same lines, so try the first ones that touched the branch's files.
	changes, _ := r.changes(ctx, "diff-tree", "-r", "-z", "--no-renames", "--name-status", "--merge-base", string(commit), string(tip))
	if len(changes) == 0 {
		return false
	}
	touching, _ := r.Log(ctx, Range{From: commit, Not: []Hash{tip}, Paths: Paths(changes[:min(len(changes), maxPaths)])})
	return slices.ContainsFunc(touching[max(0, len(touching)-maxTries):], func(c Commit) bool { return addsNothingTo(c.Hash) })
}
