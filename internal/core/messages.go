package core

import "time"

// Command is something that Step asks its driver to do.
// Each one but Cancel and End is answered by one event: the one named in its comment, or Broke.
type Command interface{ command() }

// The commands.
type (
	// Select takes the next ready item that is not in Skip: Selected.
	Select struct{ Skip []ItemID }
	// Probe runs the gate on the branch as it stands: Probed.
	Probe struct{ Gate Gate }
	// Wait lets a pause pass: Woke.
	Wait struct{ Pause Pause }
	// Work opens an attempt, and runs the agent, the hooks and the snapshot: Worked.
	Work struct {
		Item           Item
		Number         int
		Agent          int // its place in State.Agents
		Gate           Gate
		Repair, Resume bool
		GateOnly       bool
	}
	// Review has the attempt's work reviewed: Reviewed.
	Review struct{ Again bool }
	// Test runs the gate on the attempt's work: Judged.
	Test struct {
		Gate  Gate
		Rerun bool
	}
	// Land commits the attempt's work: Done, or Recalled.
	Land struct{ Proof Proof }
	// Shelve saves the work in the checkout, and takes it out unless Keep is set: Done.
	Shelve struct {
		Keep bool
		Why  Outcome // of the last attempt
	}
	// Record closes the attempt: Done.
	Record struct{ Outcome Outcome }
	// Release gives the item back to its source: Done.
	Release struct {
		Item  Item
		Stuck bool
		Kept  bool // its failed work stays in the checkout
	}
	// Push publishes the branch, beside whatever else is under way: Pushed.
	Push struct{}
	// Cancel cuts short the Probe, Wait, Work, Review or Test under way, or with Push set, the push.
	Cancel struct{ Push bool }
	// End is the last command of a run.
	End struct{ Ending Ending }
)

func (Select) command()  {}
func (Probe) command()   {}
func (Wait) command()    {}
func (Work) command()    {}
func (Review) command()  {}
func (Test) command()    {}
func (Land) command()    {}
func (Shelve) command()  {}
func (Record) command()  {}
func (Release) command() {}
func (Push) command()    {}
func (Cancel) command()  {}
func (End) command()     {}

// Event is something that has happened.
type Event interface{ event() }

// The events.
type (
	// Started begins a run.
	Started struct{}
	// Selected holds the next item, or nil when none is ready.
	Selected struct {
		Item   *Item
		Terms  Terms
		Repair bool // it comes with refused work from an earlier run
	}
	// Probed is the gate's verdict on the branch.
	Probed struct{ Verdict Verdict }
	// Woke ends a wait.
	Woke struct{}
	// Worked ends the agent's part of an attempt.
	Worked struct {
		Outcome    Outcome // empty when the work is ready for the gate
		Changed    bool    // the checkout differs from the branch
		Stop       bool
		Tokens     Tokens
		Reviewed   bool      // an earlier review stands
		DoneBefore bool      // for NoChange: the branch holds an earlier attempt's work
		Reset      time.Time // for Limited; zero when unknown
		Overage    *Limit
	}
	// Reviewed ends a review.
	Reviewed struct {
		Outcome Outcome // empty for a pass
		Tokens  Tokens
		Reset   time.Time
	}
	// Judged is the gate's verdict on an attempt's work.
	Judged struct{ Verdict Verdict }
	// Done says that a command with no result has been carried out.
	Done struct{}
	// Recalled says that the source has taken back the item that was to land.
	Recalled struct{}
	// Pushed ends a push.
	Pushed struct{ OK bool }
	// Broke says that the command under way could not be carried out.
	Broke struct{}

	// Spending is the running total of the agent call under way.
	Spending struct{ Tokens Tokens }
	// Halt asks the run to end: after the attempt under way, or with Force at once.
	Halt struct {
		Ending Ending
		Force  bool
	}
)

func (Started) event()  {}
func (Selected) event() {}
func (Probed) event()   {}
func (Woke) event()     {}
func (Worked) event()   {}
func (Reviewed) event() {}
func (Judged) event()   {}
func (Recalled) event() {}
func (Done) event()     {}
func (Pushed) event()   {}
func (Broke) event()    {}
func (Spending) event() {}
func (Halt) event()     {}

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
