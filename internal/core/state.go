package core

import "time"

// State is all that Step remembers between events. It is plain data, and Step never changes the one it is given.
type State struct {
	Policy Policy
	Now    time.Time    // the driver sets it before each event
	Agents []AgentState // in order of preference; at least one
	Gate   Gate
	Jobs   []Job // the items that the run holds, oldest first
	Push   PushState

	// Queue lists the jobs whose work waits to land, in order. Tip stands for the branch:
	// it is the candidate that landed last, or empty for the branch as it is.
	Queue []ItemID
	Tip   string

	Selecting bool
	Starved   bool // the source had nothing ready, and nothing has happened since to change that
	Stirred   bool // something has, during the selection under way
	Checking  Task // the probe or the first measurement, on the branch as it stands
	Measured  bool // the metric has its baseline

	Taken       []ItemID // not selected again
	Items       int
	Calls       int   // counted attempts
	Used        Usage // by the calls that have ended
	Stuck       int
	StuckStreak int
	Fruitless   int // withdrawals, and steps with no gain, since the last landing
	Waited      time.Duration
	WaitedUntil time.Time // waits that overlap are counted once

	Held   bool   // the user has paused the run
	Ending Ending // set once the run is winding down
	Cause  string // of the first Halt that gave one
	Spent  bool   // a cap allows no further call, and cuts short those under way
	Forced bool   // all attempts under way are cut short
	Ended  bool
}

// Gate is what a run knows of its test command.
type Gate struct {
	Mode    GateMode
	Command string // under GateAuto, empty means detect one each time

	Red     bool `json:",omitempty"` // it fails on the branch as it stands
	Probed  bool `json:",omitempty"` // it has been run on the branch
	Suspect bool `json:",omitempty"` // since then, failed work may have spoiled what git does not hold
	Doubted bool `json:",omitempty"` // it has just failed once on a branch where it passed
}

// GateMode says what a gate's failure means.
type GateMode string

// The modes of a gate.
const (
	GateAuto    GateMode = "auto" // work lands untested until the first pass, which makes it binding
	GateBinding GateMode = "binding"
)

// AgentState is whether an agent's provider will serve it.
type AgentState struct {
	Block    Pause // it will not until this has passed
	Refusals int   // waits in a row after which it did not
}

// Task is a command under way.
type Task struct {
	Doing     Activity
	Cancelled bool
}

// Activity is a kind of command.
type Activity string

// The activities.
const (
	Idle      Activity = ""
	Probing   Activity = "probing"
	Waiting   Activity = "waiting"
	Working   Activity = "working"
	Reviewing Activity = "reviewing"
	Joining   Activity = "joining"
	Merging   Activity = "merging"
	Gating    Activity = "gating"
	Measuring Activity = "measuring"
	Landing   Activity = "landing"
	Shelving  Activity = "shelving"
	Recording Activity = "recording"
	Releasing Activity = "releasing"
	Pushing   Activity = "pushing"
)

// Job is the run's progress on an item that it holds.
type Job struct {
	Item  Item
	Terms Terms
	Task
	Slot int   // from 1; 0 while it has none
	Live Usage // of the call under way

	Failures int     // counted attempts that failed, those of earlier runs included
	Errors   int     // agent errors in a row
	Losses   int     // attempts whose worker was lost
	Rounds   int     // repairs that its review has asked for
	Fresh    int64   // tokens toward its budget
	Pause    Pause   // what must pass before its next call
	Last     Outcome // of its last attempt
	Done     bool    // it needs no further attempt
	Hopeless bool    // it gets none in this run

	Dirty  bool // it has work that has neither landed nor been discarded
	Saved  bool // and the shelf holds that work as it is now
	Repair bool // a check refused that work, and the next attempt starts from it
	Resume bool // a wait cut that work short, and the next attempt goes on with it

	Contested []string // the files in which its work last conflicted with what had landed

	Attempt Attempt
}

// Attempt is the try under way. It is open from the agent's start until it has been recorded.
type Attempt struct {
	Open     bool
	Agent    int // its place in State.Agents
	GateOnly bool
	Stop     bool    // the agent says that the stop condition is met
	Cut      Outcome // why its call is being cut short

	Reviewed bool
	Reviews  int  // calls of the reviewer that gave no verdict
	Stalled  bool // the last of those met a limit

	Entry    Entry
	GateRuns int     // those that failed
	Proof    Proof   // set once the gate lets the work land
	Better   bool    // and so does the metric
	Outcome  Outcome // set once it is decided
}

// Entry is an attempt's place in the queue.
type Entry struct {
	Queued bool
	// Merged says that the work has been put on top of Onto, which gave Candidate, or a conflict if that is empty.
	Merged          bool
	Onto, Candidate string
	Conflicts       []string
	GateSlot        int      // while its gate runs
	Verdict         *Verdict // it counts once all ahead have landed
}

// PushState tracks the pushes that run beside the work.
type PushState struct {
	Task
	Due     bool // a commit has landed since the last push began
	Failed  bool // the last push failed
	Retried bool // the extra try at the run's end has been made
}
