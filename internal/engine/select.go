package engine

import (
	"context"
	"errors"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
)

// selectItem takes the source's next item, and returns its job.
func (r *Run) selectItem(ctx context.Context, c core.Select) (*job, core.Selected, error) {
	r.ahead.Lock()
	selection, err := r.source.Next(c.Skip)
	r.ahead.Unlock()
	if err != nil || selection == nil {
		return nil, core.Selected{}, err
	}
	plan, err := r.Plan(selection)
	if err != nil {
		return nil, core.Selected{}, errors.Join(err, r.source.Release(selection.Item.ID, ReleaseInfo{}))
	}

	earlier := selection.Earlier
	j := &job{Run: r, plan: plan, Progress: Progress{Selection: *selection, TokenBudget: plan.TokenBudget, Refusal: earlier.Refusal, Reused: r.earlierRecord(ctx, earlier)}}
	goesOn := earlier.Shelf != "" && (earlier.Refusal != nil || earlier.GoOn)
	if goesOn || j.Reused != nil {
		j.TakeUp = git.Hash(earlier.Shelf)
	}
	if r.Pool == nil {
		j.site = r.home
	}
	r.Journal.Add(journal.Event{Kind: journal.ItemStart, Item: selection.Item, Remaining: selection.Remaining})
	return j, core.Selected{
		Item: &selection.Item, Repair: goesOn,
		Options: core.ItemOptions{Review: plan.Review() != nil, SkipGate: plan.SkipGate, Budget: plan.TokenBudget, GateOnly: j.Reused != nil},
	}, nil
}
