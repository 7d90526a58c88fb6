package core

import "time"

// Policy holds the rules of a run. A nil cap is no cap.
type Policy struct {
	MaxAttempts int // failed attempts after which an item is stuck
	MaxStuck    int // stuck items in a row that end the run

	ReviewRounds int // repairs that an item's review may ask for
	// Steps says that items are steps toward one objective. Where a task would be left, a step is dropped and tried afresh.
	Steps bool

	MaxItems  *int   // items taken
	MaxCalls  *int   // counted attempts
	MaxTokens *int64 // of all four kinds

	// Backoff is the pause after an agent error. It doubles with each one in a row, up to MaxBackoff.
	Backoff, MaxBackoff time.Duration
	// WaitBudget bounds the sum of all waits for the provider.
	WaitBudget time.Duration

	// Standby says that the last of the agents takes over for one attempt, not until a reset.
	Standby bool

	KeepFailed bool // leave failed work in the checkout and end there, rather than shelve it
	Push       bool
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

// State is all that Step remembers between events. It is plain data, and Step never changes the one it is given.
type State struct {
	Policy Policy
	Now    time.Time    // the driver sets it before each event
	Agents []AgentState // in order of preference; at least one
	Gate   Gate

	Doing Activity // the command under way, apart from a push
	Job   Job      // zero when no item is held
	Pause Pause    // a back-off that must pass before the next agent call
	Push  PushState

	Taken       []ItemID // never selected again
	Calls       int      // counted attempts
	Tokens      int64    // of the calls that have ended
	Stuck       int
	StuckStreak int
	Withdrawals int // since the last landing
	Waited      time.Duration

	Ending Ending // set once the run is winding down
	Forced bool   // the attempt under way is cut short too
}

// AgentState is whether an agent's provider will serve it.
type AgentState struct {
	Block    Pause // zero when it will
	Refusals int   // calls in a row that it did not
}

// Activity is a kind of command.
type Activity string

// The activities.
const (
	Idle      Activity = ""
	Selecting Activity = "selecting"
	Probing   Activity = "probing"
	Waiting   Activity = "waiting"
	Working   Activity = "working"
	Reviewing Activity = "reviewing"
	Gating    Activity = "gating"
	Landing   Activity = "landing"
	Shelving  Activity = "shelving"
	Recording Activity = "recording"
	Releasing Activity = "releasing"
	Ended     Activity = "ended"
)

// Job is the run's progress on the item that it holds.
type Job struct {
	Item     Item
	Terms    Terms
	Spent    int64   // toward its budget
	Rounds   int     // repairs that its review has asked for
	Hopeless bool    // it gets no further attempt in this run
	Failures int     // counted attempts that failed, those of earlier runs included
	Errors   int     // agent errors in a row
	Done     bool    // it needs no further attempt
	Last     Outcome // of its last attempt

	Dirty  bool // the checkout holds its work
	Saved  bool // and the shelf holds that work as it is now
	Repair bool // a check refused that work, and the next attempt starts from it
	Resume bool // a wait cut that work short, and the next attempt goes on with it

	Attempt Attempt
}

// Terms are how one item is to be treated.
type Terms struct {
	Review, SkipGate bool
	Budget           int64 // tokens other than cache reads; 0 is no limit
	GateOnly         bool  // its first attempt calls no agent, and tests an earlier one's work
}

// Attempt is the try under way. It is open from the agent's start until it has been recorded.
type Attempt struct {
	Open       bool
	Agent      int  // its place in State.Agents
	Stop       bool // the agent says that the stop condition is met
	GateOnly   bool
	OverBudget bool
	Reviewed   bool
	Reviews    int     // calls of the reviewer that gave no verdict
	Stalled    bool    // the last of those met a limit
	GateRuns   int     // those that failed
	Proof      Proof   // set once the work may land
	Outcome    Outcome // set once it is decided
}

// PushState tracks the pushes that run beside the work.
type PushState struct {
	Running bool
	Due     bool // a commit has landed since the last push began
	Failed  bool // the last push failed
	Retried bool // the extra try at the run's end has been made
}

// Ending is why a run ended.
type Ending string

// The endings.
const (
	NothingReady  Ending = "nothing-ready"
	ItemCap       Ending = "item-cap"
	CallCap       Ending = "call-cap"
	TokenCap      Ending = "token-cap"
	TimeCap       Ending = "time-cap"
	StopCondition Ending = "stop-condition"

	TooManyStuck   Ending = "too-many-failures"
	NoProgress     Ending = "no-progress"     // item after item was withdrawn
	GateStaysRed   Ending = "gate-stays-red"  // it failed at the start, and an item could not make it pass
	GateTurnedRed  Ending = "gate-turned-red" // it no longer passes on the branch
	WorkKept       Ending = "work-kept"       // failed work was left in the checkout
	PermanentError Ending = "permanent-error"
	OutOfWait      Ending = "wait-budget"
	OverageUnknown Ending = "overage" // extra usage is being billed, with no reset in sight
	Broken         Ending = "error"   // a command of hench's own failed

	GateCannotStart Ending = "gate-cannot-start"

	Interrupt Ending = "interrupt"
	Terminate Ending = "terminate"
)

// GaveUp reports whether the run ended short of what was asked, for a reason other than a signal.
func (e Ending) GaveUp() bool { return e.weight() == 2 }

// weight ranks endings: when several hold, the heaviest is the one reported.
func (e Ending) weight() int {
	switch e {
	case "":
		return 0
	case NothingReady, ItemCap, CallCap, TokenCap, TimeCap, StopCondition:
		return 1
	case Interrupt:
		return 3
	case Terminate:
		return 4
	default:
		return 2
	}
}
