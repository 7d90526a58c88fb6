// Package engine carries out the commands of core.Step in a git checkout.
package engine

import (
	"errors"
	"io"
	"time"

	"hench/internal/agent"
	"hench/internal/brief"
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
	Release(id core.ItemID, how Parting) error
}

// ErrWithdrawn says that an item was cancelled or put off while it was being worked on.
var ErrWithdrawn = errors.New("the task was withdrawn")

// Parting is how a run left an item.
type Parting struct {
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

// Attempt is one try at one item. The engine fills it in as the attempt goes on.
type Attempt struct {
	ID      string // names its record
	RunID   string
	Item    core.Item
	Number  int // 1 for the item's first, unless Assign changes it; one that is not counted does not use up its number
	Started time.Time
	Agent   string

	// Gate is the command that will judge the work, or empty for none.
	Gate string
	// GateAdvises says that the gate has yet to pass, and that until then work lands without it.
	GateAdvises bool
	// StartFailure is the gate's digest for the commit that the attempt starts from, if it fails there.
	StartFailure string
	// Repair is set when the checkout holds an earlier attempt's work that a check refused.
	Repair *Refusal
	// Resumed says that the checkout holds this attempt's own partial work, from before a wait.
	Resumed bool

	Branch   string // that the work is for
	Steering []string
	Metric   string
	// GateOnly says that no agent is called.
	GateOnly bool
	// Context is text for the brief from the item's own settings.
	Context string

	// Open is set by Assign: the items that were not done then. It outlives a crash, for Reopen.
	Open []core.ItemID

	// From the agent's end on:
	Model, Weight string
	Hold          *core.Hold
	Result        core.Result
	// Subjects holds the repo's recent commit subjects, newest first.
	Subjects []string

	// For Record:
	Outcome    core.Outcome
	Detail     string // why it failed: the digest, or the error's text
	Score      string // in words
	DoneBefore bool   // it changed nothing, and the branch holds an earlier attempt's work
	Commit     string // what landed
	Shelf      string // where its work went, if it was shelved at once
}

// Checks is what the attempt's prompt must say of the gate and the checkout.
func (a *Attempt) Checks() brief.Checks {
	checks := brief.Checks{Gate: a.Gate, Advises: a.GateAdvises, StartFailure: a.StartFailure, Resumed: a.Resumed, Steering: a.Steering, Metric: a.Metric}
	if a.Repair != nil {
		checks.RefusedBy, checks.Digest = a.Repair.By, a.Repair.Digest
	}
	return checks
}

// Refusal is a check's verdict against some work.
type Refusal struct {
	By     core.Outcome `json:"by"` // the outcome that it gave
	Digest string       `json:"digest"`
}

// Assignment is what a source asks of the agent.
type Assignment struct {
	Prompt string
	Asked  string // what a reviewer holds the work to
	Schema agent.Schema
	Env    []string // KEY=value for the agent, the hooks and the gate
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
	// Split says that the item has gained parts, which is all that an attempt need do.
	Split bool
	// Repaired says that the source has changed its files.
	Repaired bool
}

// Message is a commit message. The engine adds the agent's own messages and its labels.
type Message struct {
	Subject  string // one line
	Body     string
	Trailers []string // "Key: value"
	// StatusSubject replaces Subject in a commit that holds nothing but the completion,
	// which follows work that the agent has already pushed.
	StatusSubject string
}
