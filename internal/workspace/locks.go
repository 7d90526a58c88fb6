package workspace

import (
	"context"
	"errors"
	"time"

	"hench/internal/git"
)

// lockPatience is how long hench waits for a lock of git's. It never removes one, since its holder may be waiting in an editor.
const lockPatience = 3 * time.Second

// pastLocks runs step, and again if git fails: an editor's `git status` holds the index for a moment.
func (w *Workspace) pastLocks(ctx context.Context, step func() error) error {
	err := step()
	if _, fromGit := errors.AsType[*git.Error](err); !fromGit || ctx.Err() != nil {
		return err
	}
	return w.patiently(step)
}
