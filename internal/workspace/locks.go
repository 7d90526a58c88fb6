package workspace

import (
	"context"
	"errors"
	"os"
	"time"

	"hench/internal/git"
)

// staleLockAge is how long a lock of git's may stand before it counts as left by a killed process.
const staleLockAge = 3 * time.Second

// pastLocks runs step, and once more if git fails: an editor's `git status` holds
// the index for a moment, and a process that was killed leaves its lock for good.
func (w *Workspace) pastLocks(ctx context.Context, step func() error) error {
	err := step()
	if _, fromGit := errors.AsType[*git.Error](err); !fromGit || ctx.Err() != nil {
		return err
	}
	for _, lock := range w.Repo.LockFiles(w.mark.Branch) {
		for deadline := time.Now().Add(staleLockAge); ; time.Sleep(20 * time.Millisecond) {
			info, err := os.Lstat(lock)
			if err != nil {
				break
			}
			if time.Since(info.ModTime()) > staleLockAge || time.Now().After(deadline) {
				_ = os.Remove(lock) // if it stays, the step's error names it
				break
			}
		}
	}
	return step()
}
