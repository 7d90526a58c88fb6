package core

import "time"

// State is all that Step remembers between events. It is plain data, and Step never changes the one that it is given.
// A fleet's history holds it as JSON, so a field that is renamed keeps its stored name in a tag.
type State struct {
	Policy Policy
	Now    time.Time    // the driver sets it before each event
	Agents []AgentState // in order of preference; at least one
	Gate   Gate
	Jobs   []Job // the items that the run holds, oldest first
	Push   PushState

	// Queue lists the jobs whose work waits to land, in order.
	Queue []ItemID
	// Tip is the candidate that landed last. It is empty when the queue starts from the branch itself.
	Tip  string
	Pace Pace `json:",omitzero"`
	// BranchFails says that the gate now fails on the branch alone, so that no queued work can be judged.
	BranchFails bool `json:",omitempty"`

	Selecting bool // a Select is under way
	// NothingReady says that the last Select found no item, and that the source has not changed since.
	NothingReady bool `json:"Starved"`
	// ChangedMeanwhile says that the source has changed during the Select that is under way.
	ChangedMeanwhile bool `json:"Stirred"`
	// Watching says that the source is to be asked again, so that the run goes on though nothing is ready.
	Watching        bool `json:",omitempty"`
	SelectCancelled bool `json:",omitempty"`

	Checking RunningCommand // the probe or the first measurement of the branch
	Measured bool           // the metric has its baseline

	Taken       []ItemID // the items that are not to be selected again
	Items       int      // how many have been selected
	Calls       int      // counted attempts
	Used        Usage    // what the calls that have ended have used
	Stuck       int      // items that got stuck
	StuckStreak int      // items that got stuck since the last landing
	Fruitless   int      // withdrawals, and steps with no gain, since the last landing
	Waited      time.Duration
	WaitedUntil time.Time // the end of the latest wait, so that waits that overlap are counted once

	// StuckAlike is how many of the latest stuck items in a row have failed in the same way. StuckFailure is that way.
	StuckAlike   int       `json:",omitempty"`
	StuckFailure FailureID `json:",omitempty"`

	Held   bool   // the user has paused the run
	Ending Ending // set once the run is winding down
	Cause  string // the first cause that a Halt gave
	Spent  bool   // a cap allows no further call, and cuts short the calls under way
	Forced bool   // all attempts under way are cut short
	Ended  bool
}

// Gate is what a run knows of its test command.
type Gate struct {
	Mode    GateMode
	Command string // under GateAuto, an empty command is detected anew each time

	Red     bool `json:",omitempty"` // the gate fails on the branch as it stands
	HookRed bool `json:",omitempty"` // the pre-commit hook fails on the branch
	Probed  bool `json:",omitempty"` // the gate has been run on the branch
	Suspect bool `json:",omitempty"` // since the last probe, failed work may have spoiled what git does not hold
	Doubted bool `json:",omitempty"` // the gate has just failed once on a branch where it had passed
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
	Block Pause // the provider serves no call until this pause has passed
	// Withheld is the longest pause for a reserve or for overage, which still holds when a longer Block is lifted.
	Withheld Pause `json:",omitzero"`
	Refusals int   // waits in a row after which the provider still refused
}

// RunningCommand is a command under way.
type RunningCommand struct {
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
	Examining Activity = "examining"
	Reviewing Activity = "reviewing"
	Joining   Activity = "joining"
	Merging   Activity = "merging"
	Gating    Activity = "gating"
	Batched   Activity = "batched" // the job is in a batch, whose last entry has the command
	Measuring Activity = "measuring"
	Landing   Activity = "landing"
	Shelving  Activity = "shelving"
	Recording Activity = "recording"
	Releasing Activity = "releasing"
	Pushing   Activity = "pushing"
)

// Job is the run's progress on an item that it holds.
type Job struct {
	Item    Item
	Options ItemOptions `json:"Terms"`
	RunningCommand
	Slot int   // the number of the job's slot, from 1; 0 while the job has none
	Live Usage // what the call under way has used
	// Share is the dollars that are set aside for the call under way, where there is a cap on cost.
	Share float64 `json:",omitempty"`

	Failures int     // counted attempts that failed, those of earlier runs included
	Errors   int     // agent errors in a row
	Losses   int     // attempts whose worker was lost
	Rounds   int     // repairs that a reviewer has asked for
	Fresh    int64   // tokens toward the item's budget
	Pause    Pause   // what must pass before the job's next call
	Last     Outcome // how the job's last attempt ended
	// Learned counts the steps that only learned something, since the last that passed the gate.
	Learned int `json:",omitempty"`
	// Failure is the way in which the last attempt failed, once that has been recorded.
	Failure FailureID `json:",omitempty"`
	// AsAtStart says that the last attempt failed only as the branch itself does.
	AsAtStart bool `json:",omitempty"`
	// Refusals lists the refusals that the job has met since a model last answered it.
	Refusals []RefusalID `json:",omitempty"`
	Done     bool        // the item needs no further attempt
	Hopeless bool        // the item gets no further attempt in this run

	Dirty  bool // the job has work that has neither landed nor been discarded
	Saved  bool // the shelf holds the job's work as it is now
	Repair bool // a check refused the job's work, and the next attempt starts from it
	Resume bool // a wait cut the job's work short, and the next attempt goes on with it

	// GateFailure is the Signature of the last failure of the gate that has counted against the job.
	GateFailure string `json:",omitempty"`

	Contested []string // the files in which the job's work last conflicted with what had landed
	Overtakes int      `json:",omitempty"` // how many of the job's attempts were Overtaken

	Attempt Attempt
}

// Attempt is the try under way. It is open from the agent's start until it has been recorded.
type Attempt struct {
	Open     bool
	Agent    int // the agent's index in State.Agents
	GateOnly bool
	Stop     bool    // the agent says that the stop condition is met
	Cut      Outcome // why the attempt's call is being cut short

	// ExamineDue says that the evidence needs an Examine, and ReviewCalled that it needs a Review.
	// AfterGate has both wait until the gate has passed.
	ExamineDue   bool `json:",omitempty"`
	ReviewCalled bool `json:",omitempty"`
	AfterGate    bool `json:",omitempty"`

	Reviewed bool
	Reviews  int  // calls of the reviewer that gave no verdict
	Stalled  bool // the reviewer's last call met a limit or a refusal

	// Suspect says that failed tests point at the work.
	// Later entries are merged without it until it is at the head of the queue.
	Suspect bool `json:",omitempty"`
	// Excused counts the failures of the gate that the branch had too, and that no other job can have caused.
	Excused int `json:",omitempty"`
	// NeedsQuiet says that the next gate waits until no agent is at work.
	NeedsQuiet bool `json:",omitempty"`

	// Overtaken says that the attempt resolved a conflict, and then conflicted with work that had landed meanwhile.
	// Such an attempt is not counted as a failure.
	Overtaken bool `json:",omitempty"`

	Entry    Entry
	GateRuns int     // runs of the gate that failed
	Flaked   bool    `json:",omitempty"` // a whole gate has failed on the candidate, with nothing else untested in it
	Proof    Proof   // set once the gate lets the work land
	Passed   string  `json:",omitempty"` // the command that the work has passed with no failure at all
	Better   bool    // the metric lets the work land
	OnTarget bool    // the work meets the metric's target
	Outcome  Outcome // set once the attempt is decided
}

// Entry is an attempt's place in the queue.
type Entry struct {
	Queued bool
	Solo   bool `json:",omitempty"` // the work is being tested alone, and has yet to join the queue
	// Merged says that the work has been merged onto Onto. Candidate is the result, and is empty after a conflict.
	Merged          bool
	Onto, Candidate string
	Conflicts       []string
	GateSlot        int      // set while the entry's gate runs
	Verdict         *Verdict // a verdict counts once the entries ahead have landed

	// Batch lists the entries ahead that are tested and landed together with this one.
	Batch []ItemID `json:",omitempty"`
	// Shared says that another gate ran beside the entry's latest gate.
	// Crowded says that a gate, an agent or other tests did.
	Shared, Crowded bool        `json:",omitempty"`
	Failure         Failure     `json:",omitzero"`  // set if the verdict is a failure
	Check           BranchCheck `json:",omitempty"` // for the run that follows a failure
}

// PushState tracks the pushes that run beside the work.
type PushState struct {
	RunningCommand
	Due     bool // a commit has landed since the last push began
	Failed  bool // the last push failed
	Retried bool // the extra try at the run's end has been made
}
