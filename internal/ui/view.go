package ui

import (
	"slices"

	"hench/internal/journal"
)

// View shows the reading of a run as its summary.
type View struct{ journal.Reading }

// NewView returns the view of a run that has not begun.
func NewView() *View {
	v := &View{journal.Reading{Detail: journal.AllResults}}
	// As JSON, these lists are never null.
	v.Commits = []journal.Landing{}
	v.Stuck = []journal.StuckItem{}
	v.Shelves = []journal.ShelvedWork{}
	return v
}

// CostBasis qualifies a run's cost where a subscription pays, and is empty otherwise.
func CostBasis(run *journal.Reading) string {
	switch {
	case run.Usage().CostUSD == 0 || !run.HasSubscription():
		return ""
	case slices.ContainsFunc(run.Accounts, func(p journal.Payer) bool { return !p.Subscription }):
		return " (in part a list-price equivalent)"
	default:
		return " (list-price equivalent)"
	}
}
