// Package proc is the only package that starts processes.
// Each one has a deadline and dies with hench.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Command describes one process. It never has a controlling terminal.
type Command struct {
	Args  []string // Args[0] is looked up on PATH unless it holds a separator
	Dir   string
	Env   []string // KEY=value, laid over hench's own environment
	Unset []string // names taken out of that environment

	Stdin io.Reader // nil is the null device; the pipe is closed at the reader's end
	// Stdout and Stderr are discarded when nil. When both are the same writer,
	// they share one pipe and keep their order. Neither is written after Run returns.
	Stdout, Stderr io.Writer

	Timeout     time.Duration // for the whole command; 0 leaves that to the context
	IdleTimeout time.Duration // for a stretch with no output; 0 is no limit

	// Finish marks a short command that must not be interrupted.
	// A [Keeper] that is closed, or whose hench dies, keeps the lock and gives the command a few seconds to end.
	// Its deadlines and its context still end it. [Direct] leaves it running when hench dies, so it must end by itself.
	Finish bool

	// Hidden is an absolute folder whose files the command and its descendants can list, but
	// neither read nor execute, except at and below the absolute paths in Visible.
	//
	// Only a confined [Keeper] hides a folder, and only one outside its writable paths.
	// Hiding also denies files that are made later in the folder's parents, which would break a writable folder.
	Hidden  string
	Visible []string
}

// Runner runs a command to its end.
//
// The error is nil for exit code 0, and otherwise a *StartError, an *ExitError,
// ErrTimeout, ErrIdle, or the cause of the context's cancellation.
type Runner interface {
	Run(ctx context.Context, cmd Command) error
}

// The deadlines that can end a command.
var (
	ErrTimeout = errors.New("ran out of time")
	ErrIdle    = errors.New("printed nothing for too long")
)

// StartError says that a program could not be started.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Error() string { return fmt.Sprintf("start %q: %v", e.Program, e.Err) }
func (e *StartError) Unwrap() error { return e.Err }

// ExitError is an exit code other than 0. Death by a signal is 128 plus its number.
type ExitError struct{ Code int }

func (e *ExitError) Error() string { return fmt.Sprintf("exited with code %d", e.Code) }
