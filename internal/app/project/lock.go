package project

import (
	"errors"
	"fmt"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/slot"
)

// Lock takes a checkout for one run's landings, or fails at once if another hench has it.
// The returned keeper holds the lock until it is closed. Unless writable is nil, the keeper's commands can write only at those paths.
func Lock(checkout *git.Repo, writable []string) (*proc.Keeper, error) {
	keeper, err := slot.StartKeeper(checkout.Root, slot.LockFile(checkout), writable)
	if locked, ok := errors.AsType[*proc.LockedError](err); ok {
		return nil, fmt.Errorf("another hench (process %d) is already running in %s\nWait for it to end, or end it with `hench stop`. A second run can start with --worktree.", locked.PID, checkout.Root)
	}
	return keeper, err
}

// Busy reports whether a live hench has a checkout.
func Busy(checkout *git.Repo) bool {
	pid, held := proc.Holder(slot.LockFile(checkout))
	return held && proc.Alive(pid)
}
