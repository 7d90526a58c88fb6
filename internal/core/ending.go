package core

// Ending is why a run ended.
type Ending string

// The endings.
const (
	NothingReady   Ending = "nothing-ready" // no task is ready
	ItemCap        Ending = "item-cap"      // the run has taken as many tasks as it was asked to
	CallCap        Ending = "call-cap"      // the run has made as many attempts as --max-iterations allows
	TokenCap       Ending = "token-cap"
	CostCap        Ending = "cost-cap"
	TimeCap        Ending = "time-cap"
	ReserveReached Ending = "reserve"        // a usage window is down to its reserve, and will not reset soon enough
	StopCondition  Ending = "stop-condition" // the agent says that a goal's stop condition holds
	TargetMet      Ending = "target-met"     // a goal's metric has reached its target
	QuestionOpen   Ending = "question"       // a goal cannot go on without the user's answer
	Stopped        Ending = "stopped"        // the user gave `hench stop`
	// FixDelivered says that the gate fails on the branch, and that a pull request with the fix waits to be merged.
	FixDelivered Ending = "mend-delivered"

	TooManyStuck   Ending = "too-many-failures" // too many tasks got stuck, or too many steps failed in a row
	NoProgress     Ending = "no-progress"       // item after item was withdrawn, or step after step gained nothing
	GateStaysRed   Ending = "gate-stays-red"    // the gate failed at the start, and an item could not make it pass
	HookStaysRed   Ending = "hook-stays-red"    // the pre-commit hook failed at the start, and an item could not make it pass
	GateTurnedRed  Ending = "gate-turned-red"   // the gate no longer passes on the branch
	WorkKept       Ending = "work-kept"         // failed work was left in the checkout
	PermanentError Ending = "permanent-error"   // the agent met an error that waiting does not cure, such as an expired login
	RefusedAgain   Ending = "refused"           // call after call failed before the model had said anything
	NoWorker       Ending = "no-worker"         // every worker of a fleet is set aside
	OutOfWait      Ending = "wait-budget"       // the waits for limits and outages would pass --max-rate-limit-wait
	OverageUnknown Ending = "overage"           // extra usage is being billed, with no reset in sight
	CostUnknown    Ending = "cost-unknown"      // a call's cost is unknown, so the cap on cost cannot hold
	Broken         Ending = "error"             // a command of hench's own failed

	GateCannotStart Ending = "gate-cannot-start"
	RedStartRefused Ending = "red-start" // the user would not pay for work on a branch that fails

	Interrupt Ending = "interrupt" // the user pressed Ctrl+C
	Terminate Ending = "terminate" // the run got SIGTERM
)

// GaveUp reports whether the run ended short of what was asked, for a reason other than a signal.
func (e Ending) GaveUp() bool { return e.rank() == rankGaveUp }

// cutsCalls reports whether the ending is a cap that does not wait for the calls under way.
func (e Ending) cutsCalls() bool { return e == TimeCap || e == TokenCap || e == CostCap }

// The ranks of endings. When several endings apply, the run reports the one of the highest rank.
const (
	rankNone = iota
	rankAsAsked
	rankGaveUp
	rankInterrupt
	rankTerminate
)

func (e Ending) rank() int {
	switch e {
	case "":
		return rankNone
	case NothingReady, ItemCap, CallCap, TokenCap, CostCap, TimeCap, ReserveReached, StopCondition, TargetMet, QuestionOpen, Stopped, FixDelivered:
		return rankAsAsked
	case Interrupt:
		return rankInterrupt
	case Terminate:
		return rankTerminate
	default:
		return rankGaveUp
	}
}

func (s *State) end(ending Ending) {
	if ending == CostUnknown && (s.Spent || s.Forced) {
		return // no further call will start, and the run has its reason
	}
	if ending.rank() > s.Ending.rank() {
		s.Ending = ending
	}
}

// checkCaps ends the run at a cap. A cap on tokens or cost also cuts short the calls under way.
func (s *State) checkCaps() {
	used := s.Used
	for i := range s.Jobs {
		used = used.Plus(s.Jobs[i].Live)
	}
	tokens, cost := reached(used.Tokens.Total(), s.Policy.MaxTokens), reached(used.CostUSD, s.Policy.MaxCost)
	s.Spent = s.Spent || tokens || cost
	switch {
	case reached(s.Calls, s.Policy.MaxCalls):
		s.end(CallCap)
	case tokens:
		s.end(TokenCap)
	case cost:
		s.end(CostCap)
	case len(s.Jobs) > 0 || s.Selecting:
	case reached(s.Items, s.Policy.MaxItems):
		s.end(ItemCap)
	case s.NothingReady && !s.Watching:
		s.end(NothingReady)
	}
}

// isForcedByUser reports whether the user has forced the run to end, so that not even a push may delay it.
func (s *State) isForcedByUser() bool {
	return s.Forced && (s.Ending == Interrupt || s.Ending == Terminate || s.Ending == Stopped)
}
