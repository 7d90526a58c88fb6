package proc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// ErrKeeperGone says that a keeper was closed or killed, and runs nothing more.
var ErrKeeperGone = errors.New("the keeper process has ended")

// ErrCannotConfine says that confinement was asked for where [CanConfine] is false.
var ErrCannotConfine = errors.New("confining writes needs Linux 5.19 or later with Landlock switched on")

// KeeperOptions configures [StartKeeper].
type KeeperOptions struct {
	// Lock is a file to hold until the last process is gone; empty for no lock.
	// It and its folder are made when missing.
	Lock string

	// Writable, unless nil, confines the keeper and all that it starts: they can write only at
	// and below these absolute paths, and to the usual devices. Missing paths are passed over.
	// See also [CanConfineSignals].
	Writable []string

	// Env is given to every command, under its own [Command.Env].
	Env []string
}

// Keeper runs commands one at a time through a process that outlives hench
// just long enough to end them. When Run returns, the command's descendants are gone:
// all of them on Linux, and those in its process group on other Unix systems.
type Keeper struct {
	process     *keeperProcess
	previousEnd time.Time
	env         []string
	writable    []string      // nil if the keeper is not confined
	turn        chan struct{} // full while a command runs
	close       func() error
}

// StartKeeper takes the lock and starts a keeper. The program must call [ServeIfKeeper].
//
// If a live hench holds the lock, the error is a *LockedError.
// If a dead one's keeper does, StartKeeper waits for it to finish.
func StartKeeper(opts KeeperOptions) (*Keeper, error) {
	k := &Keeper{env: opts.Env, writable: opts.Writable, turn: make(chan struct{}, 1)}
	var held *lock
	var err error
	if opts.Lock != "" {
		if held, k.previousEnd, err = acquireLock(opts.Lock); err != nil {
			return nil, err
		}
	}
	start := func() (err error) {
		k.process, err = startKeeperProcess(held)
		return err
	}
	if opts.Writable == nil {
		err = start()
	} else {
		err = confined(opts.Writable, start)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the keeper: %w", err), held.release())
	}
	k.close = sync.OnceValue(func() error { return errors.Join(k.process.stop(), held.release()) })
	return k, nil
}

// Run implements [Runner], and may also fail with [ErrKeeperGone].
// A command's deadlines do not count the wait for earlier commands.
func (k *Keeper) Run(ctx context.Context, cmd Command) error {
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
		cmd.Env = slices.Concat(k.env, cmd.Env)
		cmd.Hidden = hideable(cmd.Hidden, k.writable)
		return supervise(ctx, cmd, k.process.execute)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// PreviousEnd returns the latest time at which a process of the lock's previous holder can have been alive.
// It is zero if there was no such holder.
func (k *Keeper) PreviousEnd() time.Time { return k.previousEnd }

// Close ends the command that is running, if any, and releases the lock. See also [Command.Finish].
// It may be called more than once.
func (k *Keeper) Close() error { return k.close() }
