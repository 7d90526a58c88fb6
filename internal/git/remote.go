package git

import (
	"context"
	"errors"
	"slices"
	"strings"

	"hench/internal/proc"
)

// RemoteOf names the remote that a branch is pushed to: origin, unless it has another.
func (r *Repo) RemoteOf(ctx context.Context, branch Branch) (remote string, hasUpstream bool, err error) {
	out, err := r.text(ctx, "for-each-ref", "--format=%(push:remotename) %(upstream)", branch.Ref())
	remote, upstream, _ := strings.Cut(out, " ")
	if remote == "" || remote == "." {
		remote = "origin"
	}
	return remote, upstream != "", err
}

// Push moves the branch of the same name on the branch's remote to commit, never by force.
// A branch with no upstream goes to origin, which then becomes its upstream.
func (r *Repo) Push(ctx context.Context, runner proc.Runner, branch Branch, commit Hash) error {
	remote, hasUpstream, err := r.RemoteOf(ctx, branch)
	if err != nil {
		return err
	}
	// A commit is pushed rather than the branch, to which the user may be adding commits of their own.
	push := []string{"push", "--quiet", "--no-follow-tags", "--", remote, string(commit) + ":" + branch.Ref()}
	if _, err := r.exec(ctx, call{args: push, runner: runner, quiet: true, hooks: true}); err != nil || hasUpstream {
		return err
	}
	if err := r.run(ctx, "config", "branch."+string(branch)+".remote", remote); err != nil {
		return err
	}
	return r.run(ctx, "config", "branch."+string(branch)+".merge", branch.Ref())
}

// Swap moves one of a remote's refs. An empty From is a ref that does not exist, and an empty To deletes it.
type Swap struct {
	Ref      string
	From, To Hash
}

// SwapRefs makes all the swaps on a remote, or none if any ref is not at its From.
// With a nil runner, no pre-push hook runs.
func (r *Repo) SwapRefs(ctx context.Context, runner proc.Runner, remote string, swaps []Swap) error {
	args, refspecs := []string{"push", "--quiet", "--atomic", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}, []string{"--", remote}
	if runner == nil {
		args = append(args, "--no-verify")
	}
	for _, swap := range swaps {
		// This is git's compare-and-swap. A plain push would also put back commits that someone has just taken off.
		args = append(args, "--force-with-lease="+swap.Ref+":"+string(swap.From))
		refspecs = append(refspecs, string(swap.To)+":"+swap.Ref)
	}
	_, err := r.exec(ctx, call{args: append(args, refspecs...), runner: runner, quiet: true, hooks: true})
	return err
}

// Fetch makes the local refs of some refspecs what they are on a remote, and touches no others.
func (r *Repo) Fetch(ctx context.Context, remote string, refspecs ...string) error {
	return r.fetch(ctx, nil, remote, refspecs)
}

func (r *Repo) fetch(ctx context.Context, options []string, remote string, refspecs []string) error {
	always := []string{"fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-maintenance", "--refmap="}
	return r.run(ctx, slices.Concat(always, options, []string{"--", remote}, refspecs)...)
}

// RemoteURL is where a remote is, or "" if there is no such remote.
func (r *Repo) RemoteURL(ctx context.Context, remote string) (string, error) {
	const noSuchRemote = 2
	url, err := r.text(ctx, "remote", "get-url", "--", remote)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == noSuchRemote {
		return "", nil
	}
	return url, err
}

// TryPush makes a dry run of a push to a remote's ref.
// It finds a wrong address, a failed login or missing history.
// It cannot find what the remote's hooks, or its rules on what a commit holds, would refuse.
func (r *Repo) TryPush(ctx context.Context, remote string, commit Hash, ref string) error {
	_, err := r.exec(ctx, call{quiet: true, args: []string{
		"push", "--quiet", "--dry-run", "--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--", remote, string(commit) + ":" + ref,
	}})
	return err
}

// FetchHistory gives a shallow clone all of a remote's history. It does nothing in a full clone.
func (r *Repo) FetchHistory(ctx context.Context, remote string, refspecs ...string) error {
	if shallow, err := r.text(ctx, "rev-parse", "--is-shallow-repository"); err != nil || shallow != "true" {
		return err
	}
	return r.fetch(ctx, []string{"--unshallow"}, remote, refspecs)
}

// IsRejected reports whether a push reached the remote, and a ref was refused.
// Git does not translate the word "rejected" there.
func IsRejected(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && strings.Contains(e.Stderr, "rejected]")
}
