package core

import "time"

// Message is what a command and its answer have in common: the job that they are about, if any.
type Message interface{ Job() ItemID }

// JobRef names the job of a command or an event. It is empty for one that is about the run.
type JobRef struct{ ID ItemID }

// Job implements Message.
func (o JobRef) Job() ItemID { return o.ID }

// Command is something that Step asks its driver to do. A job has one under way at a time.
// Each one but Cancel and End is answered by one event: the one named in its comment, or CommandFailed.
type Command = Message

// The commands.
type (
	// Select takes the next ready item that is not in Skip: Selected.
	Select struct {
		JobRef
		Skip []ItemID
	}
	// Probe runs the gate on the branch as it stands: Probed.
	Probe struct {
		JobRef
		Gate Gate
	}
	// Wait lets a pause pass: Done.
	Wait struct {
		JobRef
		Pause Pause
	}
	// Work opens an attempt, and runs the agent, the hooks and the snapshot: Worked.
	Work struct {
		JobRef
		Number, Slot             int
		Agent                    int // the agent's index in State.Agents
		Gate                     Gate
		Repair, Resume, GateOnly bool
	}
	// Examine runs tests on the old and the new code, for the evidence on the attempt's work: Examined.
	Examine struct {
		JobRef
		Gated bool // the gate has let the work land
	}
	// Review has the attempt's work reviewed: Reviewed.
	Review struct {
		JobRef
		Again bool
	}
	// Join puts the attempt's work in the queue, and frees its slot: Done.
	Join struct{ JobRef }
	// Merge puts the attempt's work on top of a candidate, or of the branch if Onto is empty: Merged.
	Merge struct {
		JobRef
		Onto string
	}
	// Test runs the gate on the attempt's candidate, in one of the gates' slots: Judged.
	Test struct {
		JobRef
		Gate Gate
		Slot int
		// Batch lists the other jobs whose work the candidate holds untested, in order.
		Batch []ItemID `json:",omitempty"`
		// Rerun says that tests have failed on the work already. Flaked says that a pass will be labelled as flaky.
		Rerun  bool
		Flaked bool `json:",omitempty"`
		// LastAttempt says that a failure would leave the item stuck.
		LastAttempt bool        `json:",omitempty"`
		Branch      BranchCheck `json:",omitempty"`
		// Patience is how long the gate may run before the driver sends GateIsSlow. With 0 it sends none.
		Patience time.Duration `json:",omitempty"`
	}
	// Measure scores the attempt's candidate, or with no job the branch: Measured.
	Measure struct{ JobRef }
	// Land commits the attempt's work: Done, ItemWithdrawn or BranchMoved.
	Land struct {
		JobRef
		Proof Proof
		Batch []ItemID `json:",omitempty"` // the jobs that land ahead of this one, in the same move of the branch
	}
	// Shelve saves the job's work, and discards it unless Keep is set: Done.
	Shelve struct {
		JobRef
		Keep bool
		Why  Outcome // how the last attempt ended
	}
	// Record closes the attempt: Done.
	Record struct {
		JobRef
		Outcome   Outcome
		AtCap     bool `json:",omitempty"` // a cap on time, tokens or cost has cut the attempt short
		Overtaken bool `json:",omitempty"` // as in Attempt
	}
	// Release gives the item back to its source: Done.
	Release struct {
		JobRef
		Stuck      bool
		Forgiven   bool `json:",omitempty"` // the item failed only as the branch itself does
		Kept       bool // the item's failed work stays in the checkout
		OverBudget bool // the item's token budget is used up, though its last attempt ended otherwise
	}
	// Push publishes the branch, beside whatever else is under way: Pushed.
	Push struct{ JobRef }
	// Cancel cuts short a job's command.
	// With no job, it cuts short the Push or the Select that a field names, or else the Probe or Measure of the branch.
	Cancel struct {
		JobRef
		Push   bool
		Select bool `json:",omitempty"`
	}
	// End is the last command of a run.
	End struct {
		JobRef
		Ending Ending
	}
)

// Event is something that has happened.
type Event = Message

// The events.
type (
	// SourceChanged begins a run, and later says that the source may have more that is ready.
	SourceChanged struct{ JobRef }
	// Selected holds the next item, or nil when none is ready.
	Selected struct {
		JobRef
		Item    *Item
		Options ItemOptions `json:"Terms"`
		Repair  bool        // the item comes with work from an earlier run
		Resume  bool        `json:",omitempty"` // the earlier run's work was cut short
		Failed  bool        // the source could not be read
		// AskAgain is how long to wait before the source may have an item, when it has none now.
		// The driver then sends SourceChanged.
		AskAgain time.Duration `json:",omitempty"`
	}
	// Probed is the gate's verdict on the branch.
	Probed struct {
		JobRef
		Verdict Verdict
		// HookFails says that the pre-commit hook fails with no changes.
		// Declined says that the user will not pay for work while the hook or the gate fails.
		HookFails bool `json:",omitempty"`
		Declined  bool `json:",omitempty"`
	}
	// Worked ends the agent's part of an attempt.
	Worked struct {
		JobRef
		Outcome    Outcome // empty when the work is ready for the gate
		Changed    bool    // the job has work
		Stop       bool
		Reviewed   bool // an earlier review stands
		DoneBefore bool // for NoChange: the branch holds an earlier attempt's work
		Learned    bool `json:",omitempty"` // for NoChange: the agent reports something that its source did not know
		Examine    bool `json:",omitempty"` // reading the work has not settled its evidence
		AsAtStart  bool `json:",omitempty"` // for HookFailed: the hook fails in the same way with no changes
		Usage      Usage
		Reset      time.Time // for Limited; zero when unknown
		Refusal    RefusalID `json:",omitempty"` // for AgentError and TimedOut
		Overage    *Limit
		Windows    []Window
	}
	// Examined says what the evidence calls for.
	Examined struct {
		JobRef
		Outcome Outcome // empty when the work goes on
		Review  bool    // the work needs a review, even if it has had one or its item asks for none
		Again   bool    // the work is to be examined again
		// AfterGate puts off the review or the second examination until the gate has passed, since the work may well be broken.
		AfterGate bool
		// Suspect says that tests which the work touches have failed.
		Suspect bool `json:",omitempty"`
	}
	// Reviewed ends a review.
	Reviewed struct {
		JobRef
		Outcome Outcome // empty for a pass
		Usage   Usage
		Reset   time.Time
		Refusal RefusalID `json:",omitempty"` // for ReviewError
	}
	// Merged holds the candidate, which is empty after a conflict.
	Merged struct {
		JobRef
		Candidate string
		Conflicts []string // the files that conflict, if there is no candidate
	}
	// Judged is the gate's verdict on an attempt's work.
	Judged struct {
		JobRef
		Verdict Verdict
	}
	// Measured is the metric's verdict.
	Measured struct {
		JobRef
		Better, OnTarget, Cancelled bool
	}
	// Done says that a command has been carried out.
	Done struct {
		JobRef
		Failure FailureID `json:",omitempty"` // for the Record of an attempt that failed
	}
	// ItemWithdrawn says that the source has taken back the item that was to land, or one of its batch.
	ItemWithdrawn struct {
		JobRef
		Item ItemID `json:",omitempty"` // empty for the job's own
	}
	// BranchMoved says that someone else has moved the branch since the candidate was made.
	BranchMoved struct{ JobRef }
	// Untaken says that no worker of a fleet has started on a Work or a Review, which may be asked for again.
	Untaken struct{ JobRef }
	// Pushed ends a push.
	Pushed struct {
		JobRef
		OK bool
	}
	// CommandFailed says that a command could not be carried out.
	CommandFailed struct{ JobRef }

	// Spending is the running total of a job's call.
	Spending struct {
		JobRef
		Usage Usage
	}
	// GateIsSlow says that a job's gate has used up its Patience.
	GateIsSlow struct {
		JobRef
		After time.Duration
	}
	// Paused stops new attempts from starting, or lets them again.
	Paused struct {
		JobRef
		On bool
	}
	// Halt asks the run to end: after the attempts under way, or with Force at once.
	Halt struct {
		JobRef
		Ending Ending
		Force  bool
		Cause  string
	}
)

// Verdict is the result of one run of the gate.
type Verdict struct {
	Command     string // empty when there was none to run
	Passed      bool
	TimedOut    bool
	CannotStart bool
	Cancelled   bool
	// For a pass:
	Duration      time.Duration `json:",omitempty"` // set only if the whole gate ran
	RanNoTest     bool          `json:",omitempty"`
	KnownFailures bool          `json:",omitempty"` // the gate has failed, but only where it fails on the branch
	Rewritten     string        `json:",omitempty"` // the candidate with the gate's own changes, which is what has passed
	// AsAtStart says that the work fails in no way that the branch does not.
	AsAtStart bool `json:",omitempty"`
	// For a failure:
	Signature string `json:",omitempty"` // equal for failures with the same output; empty for one with no output
	Narrow    bool   `json:",omitempty"` // only some tests were run
	Busy      bool   `json:",omitempty"` // the output says that a port or a lock was taken
	Suspect   ItemID `json:",omitempty"` // the job of a batch that the output points at
	// CheckBranch says that the failure's cause may lie outside the work.
	// BranchFails says that a check of the branch has shown that it does.
	CheckBranch, BranchFails bool `json:",omitempty"`
	// For a failure of an attempt's work, at most one of these:
	Rerun bool // the failure may be a flake
	Skip  bool // the user wants the work all the same
	Abort bool // the user wants no repair
}
