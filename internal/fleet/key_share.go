package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/atomicfile"
)

// sharePath is the file that keeps the broker's share of the key until the run
// is collected. A broker forgets a run some time after its end.
func (f *Follower) sharePath() string { return filepath.Join(f.Dir, f.Spec.Start.RunID+".share") }

func (f *Follower) keepShare(share KeyShare) error {
	err := os.MkdirAll(f.Dir, 0o777)
	if err == nil {
		err = atomicfile.Write(f.sharePath(), []byte(share), 0o600)
	}
	if err != nil {
		return fmt.Errorf("save the broker's part of the run's key: %w", err)
	}
	return nil
}

// Unlock gets the key with which the follower reads its run on the remote. The
// spec stays locked if neither this clone nor the broker has the key's share.
func (f *Follower) Unlock(ctx context.Context) error {
	if !f.Spec.locked() {
		return nil
	}
	if kept, err := os.ReadFile(f.sharePath()); err == nil {
		return f.Spec.unlock(KeyShare(kept))
	}
	var share KeyShare
	err := f.ask(ctx, func(ctx context.Context) (err error) {
		share, err = f.Broker.Share(ctx, f.Spec.Start.RunID)
		return err
	})
	if errors.Is(err, ErrUnknownRun) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("ask %s for its part of the run's key: %w", f.Broker, err)
	}
	if err := f.Spec.unlock(share); err != nil {
		return err
	}
	return f.keepShare(share)
}
