// Package fleet carries out a run's commands on several machines.
//
// A broker decides which machine gets a command, and knows only ids and outcomes. All else goes through
// the git remote: a machine fetches the job's last result, carries out the command, and pushes the next.
// That push is a compare-and-swap, so of two machines with the same command, only one has any effect.
package fleet

import (
	"context"
	"errors"
	"time"

	"hench/internal/core"
)

// Broker keeps runs going, and hands their commands to workers.
type Broker interface {
	// Serve gives a worker commands until the context ends, and then waits for those under way.
	Serve(ctx context.Context, w *Worker) error
	Roster(ctx context.Context, repo string) (Roster, error)
	Start(ctx context.Context, config RunConfig) error

	// Await returns when a run has ended. It and the methods below fail with ErrUnknownRun for one that never began here.
	Await(ctx context.Context, run string) (Outcome, error)
	// Share returns the one that a run was started with. It needs no worker.
	Share(ctx context.Context, run string) (KeyShare, error)
	Running(ctx context.Context, run string) (bool, error)
	// Status tells how far a run has come. Of many commands under way, each call reports on a few in turn.
	Status(ctx context.Context, run string) (RunStatus, error)
	Tell(ctx context.Context, run string, control Control) error
	// Abort ends a run with no word from its workers.
	Abort(ctx context.Context, run string) error

	// String says where the broker is.
	String() string
	Close()
}

// The ways in which a run can be out of a broker's hands.
var (
	ErrUnknownRun = errors.New("the run is not known there")
	ErrAborted    = errors.New("the run was ended without its workers")
)

// Address says which run something is about, and lets a worker read that run on the remote.
type Address struct {
	Repo, Branch, Run string
	Share             KeyShare `json:",omitempty"`
}

// RunConfig is all that a broker needs to drive a run.
type RunConfig struct {
	Address
	State core.State // its gate's command is sealed
	// MaxSlots and MaxGates bound what the workers offer, unless they are 0.
	MaxSlots, MaxGates int
	Alarms             []Alarm // in order
}

// Alarm halts a run at its time cap.
type Alarm struct {
	At    time.Time
	Force bool
}

// Control is a word to a run: an event for its core, or a worker's standing.
// An empty one says that the remote has news for its followers.
type Control struct {
	Event Wire
	Seq   int // of the command that an event is about, which may have ended since

	Standing *Standing `json:",omitempty"`
}

// RunStatus is a run at one moment.
type RunStatus struct {
	Answered   int      // commands
	Jobs       []int    // those whose refs workers may yet need
	Heartbeats []Sealed `json:"Lives"`   // from Execution.Live
	Errors     []string `json:"Excuses"` // from Execution.ErrorText, for commands that keep failing
	Held       bool     // the run is paused
	Standings  Standings
}

// Outcome is how a run ended.
type Outcome struct {
	State   core.State
	Failure string // the error for the first command that left no result

	Standings Standings
}
