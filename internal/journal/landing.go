package journal

import (
	"time"

	"hench/internal/core"
)

// Landing is a commit that a run made.
type Landing struct {
	Hash    string      `json:"hash"`
	Subject string      `json:"subject"`
	Item    core.ItemID `json:"taskId"`
	Labels
	// FollowUp says that the commit was added to a pull request that was
	// already open.
	FollowUp bool      `json:"followUp,omitempty"`
	Attempt  string    `json:"-"`
	Time     time.Time `json:"-"`
}

// Labels say how far a commit's work was shown to be done.
type Labels struct {
	Proof    core.Proof     `json:"proof"`
	Evidence *core.Evidence `json:"evidence,omitempty"` // empty for work that had no gate
	// Unmet lists the criteria that the agent says are not met.
	Unmet    []string `json:"unmetCriteria,omitempty"`
	Reviewed bool     `json:"reviewed"` // a reviewer passed the work
}

// Word is the word of the evidence, or empty if there is none.
func (l Labels) Word() core.EvidenceWord { return valueOf(l.Evidence).Word }

// UnreviewedTests reports whether the work changed the old tests, and no reviewer passed that.
func (l Labels) UnreviewedTests() bool { return l.Word() == core.ChangedTests && !l.Reviewed }

// Doubt is a reason to read a commit.
type Doubt int

// The doubts, from the most serious to the least.
const (
	DoubtUnreviewedTests Doubt = iota
	DoubtUnmetCriteria
	DoubtGate // the gate tested nothing, or has known failures
	DoubtChangedTests
	DoubtUnchecked
	DoubtNoNewTest
	DoubtNone // no doubt is known, which does not make the work correct
)

// NeedsUser reports whether only the user can settle the doubt.
func (d Doubt) NeedsUser() bool { return d <= DoubtUnmetCriteria }

// Doubt returns the most serious doubt that the labels raise.
func (l Labels) Doubt() Doubt {
	switch {
	case l.UnreviewedTests():
		return DoubtUnreviewedTests
	case len(l.Unmet) > 0:
		return DoubtUnmetCriteria
	case l.Proof != core.Tested && l.Proof != core.Flaky && l.Proof != core.InBatch:
		return DoubtGate
	case l.Word() == core.ChangedTests:
		return DoubtChangedTests
	case l.Word() == core.Unchecked:
		return DoubtUnchecked
	case l.Word() == core.NoNewTest:
		return DoubtNoNewTest
	default:
		return DoubtNone
	}
}
