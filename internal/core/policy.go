package core

import "time"

// Policy holds the rules of a run. A nil cap is no cap.
type Policy struct {
	// Slots is how many items may be worked on at once, and GateJobs how many gates may run. Both are at least 1.
	Slots, GateJobs int
	// Serial says that an item is selected only when the last one has been released, so that each builds on the one before.
	Serial bool `json:",omitempty"`
	// Fleet says that the slots are on several machines, which share neither logins nor ports.
	// Each machine then waits out its own limits.
	Fleet bool

	MaxAttempts  int // failed attempts after which an item is stuck
	MaxStuck     int // stuck items in a row that end the run
	ReviewRounds int // repairs that an item's review may ask for
	// Steps says that items are steps toward one objective. Where a task would be left, a step is dropped and tried afresh.
	Steps bool
	// Metric says that work lands only if it improves a score. MaxNoGain attempts in a row that do not end the run.
	Metric    bool
	MaxNoGain *int

	MaxItems  *int   // items taken
	MaxCalls  *int   // counted attempts
	MaxTokens *int64 // of all four kinds
	MaxCost   *float64
	Reserve   float64 // the share of a usage window to leave unused

	// Backoff is the pause after an agent error. It doubles with each one in a row, up to MaxBackoff.
	Backoff, MaxBackoff time.Duration
	// WaitBudget bounds the time in which anything waits for a provider.
	WaitBudget time.Duration
	// FallbackModel says that the last of the agents takes over for one attempt, not until a reset.
	FallbackModel bool `json:"Standby"`

	// AllowKnownFailures lets work land while the gate fails on the branch, if it fails in no new way.
	AllowKnownFailures bool `json:",omitempty"`

	KeepFailed bool // leave failed work in the checkout and end there, rather than shelve it
	Push       bool
}

// ItemOptions are how one item is to be treated.
type ItemOptions struct {
	Review, SkipGate bool
	Budget           int64 // tokens other than cache reads; 0 is no limit
	GateOnly         bool  // its first attempt calls no agent, and tests an earlier one's work
}

func reached[N int | int64 | float64](n N, limit *N) bool { return limit != nil && n >= *limit }

// Allowance is what a call needs to know of the run's caps.
type Allowance struct {
	Dollars   float64 // that are left, with nothing taken off for the calls under way; 0 is no cap
	Reserving bool
}

// Allowance returns what the next call may spend.
func (s *State) Allowance() Allowance {
	const leastDollars = 1e-6 // stands for a cap that is all but spent
	a := Allowance{Reserving: s.Policy.Reserve > 0}
	if limit := s.Policy.MaxCost; limit != nil {
		a.Dollars = max(*limit-s.Used.CostUSD, leastDollars)
	}
	return a
}

// Grace is how long the attempts under way may go on past a time cap of some length.
func Grace(length time.Duration) time.Duration {
	return min(2*time.Minute, max(length/10, 2*time.Second))
}
