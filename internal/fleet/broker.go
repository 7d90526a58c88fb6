// Package fleet carries out a run's commands on several machines.
//
// A broker decides which worker gets a request, and knows only ids and
// outcomes. Everything else goes through the git remote: the worker fetches the
// job's last result, carries out the request, and pushes the next result. That
// push is a compare-and-swap, so if two workers carry out the same request,
// only one has any effect. A follower turns the results into a journal and
// records in the user's clone.
//
// A task costs about five fetches and five pushes. Selections, merges and
// landings each take turns, so a run lands at most one task in the time of a
// fetch and a push, however many workers it has.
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

	// Await returns when a run has ended. Await and the methods below fail with
	// ErrUnknownRun for a run that this broker does not know.
	Await(ctx context.Context, run string) (Outcome, error)
	// Share returns the key share that a run was started with. It needs no
	// worker.
	Share(ctx context.Context, run string) (KeyShare, error)
	Running(ctx context.Context, run string) (bool, error)
	// Status says how far a run has come. If many commands are under way, each
	// call reports on the next few.
	Status(ctx context.Context, run string) (RunStatus, error)
	Tell(ctx context.Context, run string, control Control) error
	// Abort ends a run without waiting for its workers.
	Abort(ctx context.Context, run string) error

	// String says where the broker is.
	String() string
	Close()
}

// These errors say that a broker no longer drives a run.
var (
	ErrUnknownRun = errors.New("the run is not known there")
	ErrAborted    = errors.New("the run was ended without its workers")
)

// Address identifies a run, and has what a worker needs to read that run on the
// remote.
type Address struct {
	Repo, Branch, Run string
	Share             KeyShare `json:",omitempty"`
}

// RunConfig is all that a broker needs to drive a run.
type RunConfig struct {
	Address
	State core.State // its gate's command is sealed
	// MaxSlots and MaxGates limit how many of the workers' slots and gates the
	// run uses. Zero is no limit.
	MaxSlots, MaxGates int
	Alarms             []Alarm // in order
}

// Alarm halts a run at its time cap.
type Alarm struct {
	At    time.Time
	Force bool
}

// Control is a message to a run: an event for its core, or a worker's standing.
// An empty Control says that the remote has news for the run's followers.
type Control struct {
	Event Wire
	Seq   int // the request that the event is about, which may have ended since

	Standing *Standing `json:",omitempty"`
}

// RunStatus is a run at one moment.
type RunStatus struct {
	Answered   int      // how many requests have been answered
	Jobs       []int    // the jobs whose refs workers may still need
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
