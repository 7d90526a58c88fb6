package core

import "time"

// Message is what a command and its answer have in common: the job that they are about, if any.
type Message interface{ Job() ItemID }

// Of names the job of a command or an event. It is empty for one that is about the run.
type Of struct{ ID ItemID }

// Job implements Message.
func (o Of) Job() ItemID { return o.ID }

// Command is something that Step asks its driver to do. A job has one under way at a time.
// Each one but Cancel and End is answered by one event: the one named in its comment, or Broke.
type Command = Message

// The commands.
type (
	// Select takes the next ready item that is not in Skip: Selected.
	Select struct {
		Of
		Skip []ItemID
	}
	// Probe runs the gate on the branch as it stands: Probed.
	Probe struct {
		Of
		Gate Gate
	}
	// Wait lets a pause pass: Done.
	Wait struct {
		Of
		Pause Pause
	}
	// Work opens an attempt, and runs the agent, the hooks and the snapshot: Worked.
	Work struct {
		Of
		Number, Slot             int
		Agent                    int // its place in State.Agents
		Gate                     Gate
		Repair, Resume, GateOnly bool
	}
	// Review has the attempt's work reviewed: Reviewed.
	Review struct {
		Of
		Again bool
	}
	// Join takes the attempt's work out of its slot, for the queue: Done.
	Join struct{ Of }
	// Merge puts that work on top of a candidate, or of the branch if Onto is empty: Merged.
	Merge struct {
		Of
		Onto string
	}
	// Test runs the gate on the attempt's work, or on its candidate in one of the gates' slots: Judged.
	Test struct {
		Of
		Gate  Gate
		Slot  int
		Rerun bool
	}
	// Measure scores the attempt's work, or with no job the branch: Measured.
	Measure struct{ Of }
	// Land commits the attempt's work: Done, Recalled or Overtaken.
	Land struct {
		Of
		Proof Proof
	}
	// Shelve saves the job's work, and discards it unless Keep is set: Done.
	Shelve struct {
		Of
		Keep bool
		Why  Outcome // of the last attempt
	}
	// Record closes the attempt: Done.
	Record struct {
		Of
		Outcome Outcome
	}
	// Release gives the item back to its source: Done.
	Release struct {
		Of
		Stuck      bool
		Kept       bool // its failed work stays in the checkout
		OverBudget bool // it is stuck for that, though its last attempt ended otherwise
	}
	// Push publishes the branch, beside whatever else is under way: Pushed.
	Push struct{ Of }
	// Cancel cuts short a job's command; with no job, the Probe or Measure; with Push set, the push.
	Cancel struct {
		Of
		Push bool
	}
	// End is the last command of a run.
	End struct {
		Of
		Ending Ending
	}
)

// Event is something that has happened.
type Event = Message

// The events.
type (
	// Stirred begins a run, and later says that the source may have more that is ready.
	Stirred struct{ Of }
	// Selected holds the next item, or nil when none is ready.
	Selected struct {
		Of
		Item   *Item
		Terms  Terms
		Repair bool // it comes with work from an earlier run
		Failed bool // the source could not be read
	}
	// Probed is the gate's verdict on the branch.
	Probed struct {
		Of
		Verdict Verdict
	}
	// Worked ends the agent's part of an attempt.
	Worked struct {
		Of
		Outcome    Outcome // empty when the work is ready for the gate
		Changed    bool    // the job has work
		Stop       bool
		Reviewed   bool // an earlier review stands
		DoneBefore bool // for NoChange: the branch holds an earlier attempt's work
		Usage      Usage
		Reset      time.Time // for Limited; zero when unknown
		Overage    *Limit
		Windows    []Window
	}
	// Reviewed ends a review.
	Reviewed struct {
		Of
		Outcome Outcome // empty for a pass
		Usage   Usage
		Reset   time.Time
	}
	// Merged holds the candidate, which is empty after a conflict.
	Merged struct {
		Of
		Candidate string
		Conflicts []string // the files, if there is no candidate
	}
	// Judged is the gate's verdict on an attempt's work.
	Judged struct {
		Of
		Verdict Verdict
	}
	// Measured is the metric's verdict.
	Measured struct {
		Of
		Better, OnTarget, Cancelled bool
	}
	// Done says that a command with no result has been carried out.
	Done struct{ Of }
	// Recalled says that the source has taken back the item that was to land.
	Recalled struct{ Of }
	// Overtaken says that someone else has moved the branch since the candidate was made.
	Overtaken struct{ Of }
	// Untaken says that no worker of a fleet has started on a Work or a Review, which may be asked for again.
	Untaken struct{ Of }
	// Pushed ends a push.
	Pushed struct {
		Of
		OK bool
	}
	// Broke says that a command could not be carried out.
	Broke struct{ Of }

	// Spending is the running total of a job's call.
	Spending struct {
		Of
		Usage Usage
	}
	// Paused stops new attempts from starting, or lets them again.
	Paused struct {
		Of
		On bool
	}
	// Halt asks the run to end: after the attempts under way, or with Force at once.
	Halt struct {
		Of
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
	// For a failure of an attempt's work, at most one of these:
	Rerun bool // it may be a flake
	Skip  bool // the user wants the work all the same
	Abort bool // the user wants no repair
}
