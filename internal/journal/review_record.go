package journal

import "hench/internal/core"

// Review is a reviewer's verdict on an attempt's work.
type Review struct {
	Mode                   string         `json:"mode"`
	Vendor                 string         `json:"vendor"`
	Model                  string         `json:"model,omitempty"`
	Summary                string         `json:"summary,omitempty"`
	Findings               []core.Finding `json:"findings,omitempty"`
	UnrepairedMustFixCount int            `json:"unrepairedMustFixCount"`
	InheritedFrom          string         `json:"inheritedFrom,omitempty"`
	// OfTestChanges says that the reviewer was told of changes to the old tests.
	OfTestChanges bool `json:"ofTestChanges,omitempty"`

	// Failed says why there is no verdict. Gated says that the missing verdict
	// kept the work from landing.
	Failed string `json:"failed,omitempty"`
	Detail string `json:"detail,omitempty"`
	Gated  bool   `json:"gated,omitempty"`
}

// Passed reports whether the reviewer gave a verdict with nothing that must be fixed.
func (r *Review) Passed() bool { return r.Failed == "" && r.UnrepairedMustFixCount == 0 }

// ReviewRound is one of the verdicts on an item's work in one run.
type ReviewRound struct {
	Round     int            `json:"round"`
	Findings  []core.Finding `json:"findings"`
	Remaining int            `json:"remaining"` // the findings that must be fixed
}
