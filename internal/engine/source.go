// Package engine carries out the commands of core.Step in a git checkout.
package engine

import (
	"errors"

	"hench/internal/core"
)

// Source gives the next piece of work and takes its outcome. Calls do not overlap.
//
// For each item the engine calls Next, then for each attempt Assign, Inspect,
// perhaps Message and Complete, and Record; and at last Release.
type Source interface {
	// Paths lists the files and folders that the source keeps in the checkout,
	// from the repo's root, with slashes. Changes there are never an attempt's work
	// and are never rolled back; they go into the next commit.
	Paths() []string

	// Next takes the next item that is ready and not in skip, or returns nil.
	Next(skip []core.ItemID) (*Selection, error)
	// Assign says what the attempt's agent is to do.
	Assign(a *Attempt) (Assignment, error)
	// Inspect is called once the agent has ended, however it did.
	// It undoes what the agent may not do to the source's files.
	Inspect(a *Attempt) (Inspection, error)
	// Message returns the commit message for the attempt's work.
	Message(a *Attempt) Message
	// Complete marks the item done in the source's files, just before the commit,
	// and returns the paths that it wrote or removed, from the repo's root.
	// It fails with ErrWithdrawn if the item is no longer wanted.
	Complete(a *Attempt) ([]string, error)
	// Reopen undoes Complete, and any completion that the agent wrote itself, for work
	// that did not land. After a crash it is called by the next run, with only Item, Started and Open set.
	Reopen(a *Attempt) error
	// Record takes the outcome of an attempt.
	Record(a *Attempt) error
	// Release gives the item back, done or not.
	Release(id core.ItemID, how ReleaseInfo) error
}

// ErrWithdrawn says that an item was cancelled or put off while it was being worked on.
var ErrWithdrawn = errors.New("the task was withdrawn")

// ReleaseInfo is how a run left an item.
type ReleaseInfo struct {
	Shelf   string // the commit that holds the work that it left, if any
	Attempt string // the id of the attempt that made that
	Stuck   bool
}

// Selection is the item to work on next.
type Selection struct {
	Item core.Item
	// Remaining counts the open items that the run may yet take, this one included.
	// It is 0 for a source with no end.
	Remaining int
	Saved     []byte // its own settings, as JSON
	Earlier   Earlier
}

// Earlier is the work that earlier runs have left of an item.
type Earlier struct {
	Shelf string // the commit that holds it
	// Refusal, if set, has the first attempt repair that work, if it still applies.
	Refusal *Refusal
	// GoOn has it start from that work with nothing to repair.
	GoOn bool
	// GateOnly, if set, is the id of the attempt that made it, and has it tested again before an agent is called.
	GateOnly string
	// Advice says what to do if the branch turns out to hold it already.
	Advice string
}
