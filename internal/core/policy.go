package core

import (
	"cmp"
	"time"
)

// LookAhead is the usual Policy.LookAhead.
// It leaves room for one batch under test and one that is forming behind it.
const LookAhead = 2

// Policy holds the rules of a run. A nil cap is no cap.
type Policy struct {
	// Slots is how many items may be worked on at once, and GateJobs how many gates may run. Both are at least 1.
	Slots, GateJobs int
	// LookAhead is how many items for each slot may wait for the gate before no further one is taken. 0 is no limit.
	LookAhead int `json:",omitempty"`
	// GateEach gives each commit a gate of its own, even where gates slow each other.
	GateEach bool `json:",omitempty"`
	// Serial says that an item is selected only when the last one has been released, so that each builds on the one before.
	Serial bool `json:",omitempty"`
	// Fleet says that the slots are on several machines, which share neither logins nor ports.
	// Each machine then waits out its own limits.
	Fleet bool
	// Separate says that each item's work is tested and delivered by itself, as a pull request is, and that the branch does not move.
	// The source does not offer a released item again until there is more to do for it.
	Separate bool `json:",omitempty"`

	MaxAttempts  int // failed attempts after which an item is stuck
	MaxStuck     int // stuck items in a row that end the run
	ReviewRounds int // repairs that an item's review may ask for
	// MaxStuckAlike is how many stuck items in a row end the run if they have all failed in the same way. 0 is no limit.
	MaxStuckAlike int `json:",omitempty"`
	// Steps says that the items are steps toward one objective.
	// Where a task would be given up as hopeless, a step is dropped and tried afresh.
	Steps bool
	// MaxLearned is how many steps in a row may learn something and change nothing. A further one counts as a failure.
	MaxLearned int `json:",omitempty"`
	// Metric says that work lands only if it improves a score.
	// MaxNoGain is how many attempts in a row without an improvement end the run.
	Metric    bool
	MaxNoGain *int

	MaxItems  *int   // items taken
	MaxCalls  *int   // counted attempts
	MaxTokens *int64 // tokens of all four kinds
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
	GateOnly         bool  // the item's first attempt calls no agent, and tests earlier work
	// Unjudged says that the earlier work of a GateOnly item has had no verdict, so the attempt counts like any other.
	Unjudged bool `json:",omitempty"`
	// FollowUp says that the item follows up on delivered work, and so does not count toward Policy.MaxItems.
	FollowUp bool `json:",omitempty"`
}

func reached[N int | int64 | float64](n N, limit *N) bool { return limit != nil && n >= *limit }

// leastDollars is the allowance when the cap on cost is all but spent, since 0 would mean no cap.
const leastDollars = 1e-6

// Allowance is what the calls need to know of the run's caps.
type Allowance struct {
	Dollars float64 // what is left of the cap, not counting the calls under way; 0 is no cap
	// Shares holds the part of Dollars that is set aside for each call under way.
	Shares    map[ItemID]float64 `json:",omitempty"`
	Reserving bool
}

// Share returns the dollars that an item's call may spend. 0 is no cap.
func (a Allowance) Share(id ItemID) float64 { return cmp.Or(a.Shares[id], a.Dollars) }

// Allowance returns what the calls may spend.
func (s *State) Allowance() Allowance {
	a := Allowance{Reserving: s.Policy.Reserve > 0}
	if limit := s.Policy.MaxCost; limit != nil {
		a.Dollars = max(*limit-s.Used.CostUSD, leastDollars)
		a.Shares = map[ItemID]float64{}
		for _, job := range s.Jobs {
			if job.isCalling() {
				a.Shares[job.Item.ID] = job.Share
			}
		}
	}
	return a
}

func (j *Job) isCalling() bool {
	return j.Doing == Reviewing || j.Doing == Working && !j.Attempt.GateOnly
}

// takeShare sets aside dollars for a job's next call, and reports false while other calls hold all that is left.
// With shares, the calls under way cannot pass the cap together, even if each tells its cost only at its end.
func (s *State) takeShare(job *Job) bool {
	if s.Policy.MaxCost == nil {
		return true
	}
	free := *s.Policy.MaxCost - s.Used.CostUSD
	calls := 0
	for _, other := range s.Jobs {
		if other.isCalling() {
			free -= max(other.Share, other.Live.CostUSD)
			calls++
		}
	}
	if calls > 0 && free < leastDollars {
		return false
	}
	callers := s.Policy.Slots
	if s.NothingReady { // keep one further share, for an item that becomes ready meanwhile
		callers = min(callers, len(s.Jobs)+1)
	}
	job.Share = max(free/float64(max(callers-calls, 1)), leastDollars)
	return true
}

// Grace is how long the attempts under way may go on past a time cap of some length.
func Grace(length time.Duration) time.Duration {
	return min(2*time.Minute, max(length/10, 2*time.Second))
}
