package proc

import (
	"context"
	"time"
)

const (
	// grace is how long a process has between being asked to end and being killed.
	grace = 2 * time.Second
	// killWait is how long a killed process is waited for.
	// A process that is stuck in the kernel, or belongs to another user, may never exit.
	killWait = 5 * time.Second
	// finishWait is how long a command with [Command.Finish] may go on without hench.
	finishWait = 5 * time.Second
	// keeperWait is the longest that a keeper may take to finish, terminate and kill its processes.
	keeperWait = finishWait + grace + killWait + 3*time.Second
)

// An executor starts a program and returns once it has exited,
// ending it early if the context is cancelled. Its errors are those of [Runner].
type executor func(ctx context.Context, prog program, files stdio) error

// supervise does what every runner shares: it resolves the command,
// carries its input and output, and turns its deadlines into a cancellation.
func supervise(ctx context.Context, cmd Command, execute executor) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	prog, err := resolve(cmd)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if cmd.Timeout > 0 {
		defer AfterFunc(cmd.Timeout, func() { cancel(ErrTimeout) }).Stop()
	}
	var pipes streams
	if cmd.IdleTimeout > 0 {
		idle := AfterFunc(cmd.IdleTimeout, func() { cancel(ErrIdle) })
		defer idle.Stop()
		pipes.onOutput = idle.Reset
	}

	defer pipes.close()
	files, err := pipes.open(cmd)
	if err != nil {
		return prog.startError(err)
	}
	return execute(ctx, prog, files)
}

// afterCancel calls f when ctx is cancelled.
// The returned function stops watching ctx, waits for f if that has begun, and reports whether f was called.
func afterCancel(ctx context.Context, f func()) (stopWatching func() (called bool)) {
	done := make(chan struct{})
	withdraw := context.AfterFunc(ctx, func() {
		defer close(done)
		f()
	})
	return func() bool {
		if withdraw() {
			return false
		}
		<-done
		return true
	}
}

func exitError(code int) error {
	if code == 0 {
		return nil
	}
	return &ExitError{Code: code}
}
