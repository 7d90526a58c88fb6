package git

import (
	"context"
	"strings"

	"hench/internal/proc"
)

// Push moves the branch of the same name on the branch's remote to commit, never by force.
// A branch with no upstream goes to origin, which then becomes its upstream.
func (r *Repo) Push(ctx context.Context, runner proc.Runner, branch Branch, commit Hash) error {
	out, err := r.text(ctx, "for-each-ref", "--format=%(push:remotename) %(upstream)", branch.Ref())
	if err != nil {
		return err
	}
	remote, upstream, _ := strings.Cut(out, " ")
	if remote == "" || remote == "." {
		remote = "origin"
	}
	// A commit is pushed rather than the branch, on which an agent may be making commits of its own.
	push := []string{"push", "--quiet", "--no-follow-tags", "--", remote, string(commit) + ":" + branch.Ref()}
	if _, err := r.exec(ctx, call{args: push, runner: runner, quiet: true}); err != nil || upstream != "" {
		return err
	}
	if err := r.run(ctx, "config", "branch."+string(branch)+".remote", remote); err != nil {
		return err
	}
	return r.run(ctx, "config", "branch."+string(branch)+".merge", branch.Ref())
}
