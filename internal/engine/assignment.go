package engine

import (
	"io"
	"time"

	"hench/internal/agent"
	"hench/internal/brief"
	"hench/internal/core"
)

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
