package journal

import "hench/internal/core"

// Review is a reviewer's verdict on an attempt's work.
type Review struct {
	Mode                   string         `json:"mode"`   // `self` or `pair`
	Vendor                 string         `json:"vendor"` // the agent that reviewed
	Model                  string         `json:"model,omitempty"`
	Summary                string         `json:"summary,omitempty"`
	Findings               []core.Finding `json:"findings,omitempty"`
	UnrepairedMustFixCount int            `json:"unrepairedMustFixCount"`  // the number of findings that must still be fixed
	InheritedFrom          string         `json:"inheritedFrom,omitempty"` // the id of an earlier attempt, if this is its review of the same work
	// OfTestChanges says that the reviewer was told of changes to the old tests.
	OfTestChanges bool `json:"ofTestChanges,omitempty"`

	Failed string `json:"failed,omitempty"` // why there is no verdict: `no-report` or `spawn-failed`
	Detail string `json:"detail,omitempty"` // the cause of that failure
	Gated  bool   `json:"gated,omitempty"`  // the missing verdict kept the work from landing
}

// Passed reports whether the reviewer gave a verdict with nothing that must be fixed.
func (r *Review) Passed() bool { return r.Failed == "" && r.UnrepairedMustFixCount == 0 }

// ReviewRound is one of the verdicts on an item's work in one run.
type ReviewRound struct {
	Round     int            `json:"round"`
	Findings  []core.Finding `json:"findings"`
	Remaining int            `json:"remaining"` // the number of findings that must be fixed
}
