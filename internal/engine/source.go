// Package engine carries out the commands of core.Step. A command takes a job's progress and returns it,
// and is the same for a serial run, a parallel run and a fleet.
package engine

import (
	"context"
	"errors"
	"io"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/git"
)

// Source gives the next piece of work and takes its outcome.
// It may be remote, so the engine never asks it about files.
// The calls for one item do not overlap, and those for different items may.
//
// For each item the engine calls Next; then, for each attempt, Assign, Inspect, perhaps Message, and Record; and last Release.
type Source interface {
	// Next takes the next item that is ready and not in skip. With none it returns nil, or a *NotYet.
	Next(ctx context.Context, skip []core.ItemID) (*Selection, error)
	// Assign says what the attempt's agent is to do.
	Assign(ctx context.Context, a Attempt) (Assignment, error)
	// Inspect says what has become of the item while the agent worked.
	Inspect(ctx context.Context, a Attempt) (Inspection, error)
	// Message returns the commit message for the attempt's work.
	Message(ctx context.Context, a Attempt) Message
	// Record takes the outcome of an attempt.
	Record(ctx context.Context, a Attempt) error
	// Release gives the item back, done or not.
	Release(ctx context.Context, id core.ItemID, how ReleaseInfo) error
}

// ErrWithdrawn says that an item was cancelled or put off while it was being worked on.
var ErrWithdrawn = errors.New("the task was withdrawn")

// NotYet says that no item is ready now, and that the source is to be asked again.
type NotYet struct{ After time.Duration }

func (*NotYet) Error() string { return "no task is ready yet" }

// Selection is the item to work on next.
type Selection struct {
	Item core.Item
	// Remaining counts the open items that the run may yet take, this one included.
	// It is 0 for a source with no end.
	Remaining int
	Saved     []byte // the item's own settings, as JSON
	Earlier   Earlier
	// FollowUp says that the item follows up on work that has been delivered.
	FollowUp bool `json:",omitempty"`
	// Move, if set, is the work that every attempt starts from.
	Move *Move `json:",omitempty"`
}

// Move is delivered work that must be rebased onto another commit.
// It is tested there, and gets an agent only after a conflict or a failure.
type Move struct {
	Work git.Hash // one commit with all the work, on its old base
	// Evidence is the work's earlier evidence, which still holds if no agent changes the work.
	Evidence *core.Evidence `json:",omitempty"`
}

// Earlier is the work that earlier runs have left of an item.
type Earlier struct {
	// Pending, if it can still be used, is taken up in place of Shelf.
	Pending *Pending `json:",omitempty"`

	Shelf string // the commit that holds the work
	// Refusal, if set, has the first attempt repair the work, if that still applies.
	Refusal *Refusal
	// GoOn has the first attempt start from the work, with nothing to repair.
	GoOn bool
	// GateOnly, if set, is the id of the attempt that made the work, and has the work tested again before an agent is called.
	GateOnly string
	// Advice says what to do if the branch turns out to hold the work already.
	Advice string
}

// Assignment is what a source asks of the agent.
type Assignment struct {
	Prompt string
	Asked  string // what a reviewer holds the work to
	Digest string // a hash of the item's text, by which a later run can tell that the text has not changed
	Schema agent.Schema
	Env    []string // KEY=value for the agent, the hooks and the gate
	// Number, unless it is 0, replaces the attempt's.
	Number int
	// Output, if set, takes a copy of the agent's raw output. The engine closes it.
	Output io.WriteCloser
}

// Inspection is what a source found after the agent ended.
type Inspection struct {
	// Hold is the agent's request, made through a tool, to complete the item.
	Hold *core.Hold
	// Outcome, if set, overrules the agent's success, for the reason in Detail.
	Outcome core.Outcome
	Detail  string
	// Split says that the agent has split the item into subtasks, so the attempt needs no other change.
	Split bool
	// Learned says that an agent which changed nothing reports a learning that the source lacks.
	Learned bool
}

// ReleaseInfo is how a run left an item.
type ReleaseInfo struct {
	Shelf   string   // the commit that holds the work that the run left, if any
	Attempt string   // the id of the attempt that made that work
	Pending *Pending // set if the next run is to take that work up
	Stuck   bool
	// Forgiven says that the item's failures were the branch's own, and are not to count against it.
	Forgiven bool
}
