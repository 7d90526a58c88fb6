package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/sandbox"
)

// Lease is one hench's exclusive hold on a checkout. Its keeper starts everything that runs there.
type Lease struct {
	repo     *git.Repo
	keeper   *proc.Keeper
	writable []string
	pusher   *proc.Keeper // pushes run beside the work, so they have a keeper of their own
	traced   int          // bytes in the trace file
}

// Acquire takes a checkout, or fails at once if another hench has it.
// Unless writable is nil, what runs there can write only at those paths.
func Acquire(repo *git.Repo, writable []string) (*Lease, error) {
	keeper, err := proc.StartKeeper(keeperOptions(repo, lockPath(repo), writable))
	if locked, ok := errors.AsType[*proc.LockedError](err); ok {
		return nil, fmt.Errorf("another hench (process %d) is already running in %s\nWait for it to end, or end it with `hench stop`. A second run can start with --worktree.", locked.PID, repo.Root)
	}
	if err != nil {
		return nil, err
	}
	return &Lease{repo: repo, keeper: keeper, writable: writable}, nil
}

func keeperOptions(repo *git.Repo, lock string, writable []string) proc.KeeperOptions {
	opts := proc.KeeperOptions{Lock: lock, Writable: writable}
	if writable != nil {
		opts.Env = sandbox.Env(repo.Root)
	}
	return opts
}

// Close ends whatever still runs in the checkout, and gives it up.
func (l *Lease) Close() error {
	var err error
	if l.pusher != nil {
		err = l.pusher.Close()
	}
	return errors.Join(err, l.keeper.Close())
}

// newKeeper starts a keeper for a process that outlasts a call.
func (l *Lease) newKeeper() (*proc.Keeper, error) {
	return proc.StartKeeper(keeperOptions(l.repo, "", l.writable))
}

func (l *Lease) push(ctx context.Context, branch git.Branch, commit git.Hash) (err error) {
	if l.pusher == nil {
		if l.pusher, err = StartPusher(ctx, l.repo, l.writable); err != nil {
			return err
		}
	}
	return l.repo.Push(ctx, l.pusher, branch, commit)
}

// StartPusher starts a keeper for pushes. It is confined as for Acquire, since a push runs the pre-push hook.
func StartPusher(ctx context.Context, repo *git.Repo, writable []string) (*proc.Keeper, error) {
	if writable != nil {
		writable = slices.Concat(writable, repo.PushFolders(ctx))
	}
	return proc.StartKeeper(proc.KeeperOptions{Writable: writable})
}

// Crashed reports, at the cost of a look at one file in the usual case, whether a dead run has left something to recover.
func Crashed(repo *git.Repo) bool {
	return (&Lease{repo: repo}).hasTrace() && !Busy(repo)
}

// Busy reports whether a live hench has the checkout.
func Busy(repo *git.Repo) bool {
	pid, held := proc.Holder(lockPath(repo))
	return held && proc.Alive(pid)
}

func lockPath(repo *git.Repo) string { return filepath.Join(repo.GitDir, "hench", "lock") }
