package engine

import (
	"context"
	"errors"
	"fmt"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
)

// selectItem takes the source's next item, and starts its progress.
func (r *Run) selectItem(ctx context.Context, c core.Select, p *Progress) (core.Event, error) {
	selection, err := r.Source.Next(ctx, c.Skip)
	if err != nil || selection == nil {
		return core.Selected{}, err
	}
	plan, err := r.Plan(*selection)
	for _, warning := range plan.Warnings {
		r.Journal.Warn(warning)
	}
	if err != nil {
		return nil, errors.Join(err, r.Source.Release(ctx, selection.Item.ID, ReleaseInfo{}))
	}

	selection.Item.Title = r.Secrets.Replace(selection.Item.Title)
	earlier := selection.Earlier
	*p = Progress{Selection: *selection, TokenBudget: plan.TokenBudget, Refusal: earlier.Refusal, Reused: r.earlierRecord(ctx, earlier)}
	goesOn := earlier.Shelf != "" && (earlier.Refusal != nil || earlier.GoOn)
	if goesOn || p.Reused != nil {
		p.TakeUp = git.Hash(earlier.Shelf)
	}
	r.Journal.Add(journal.Event{Kind: journal.ItemStart, Item: selection.Item, Remaining: selection.Remaining})
	return core.Selected{
		Item: &selection.Item, Repair: goesOn,
		Options: core.ItemOptions{Review: plan.Review() != nil && !plan.Review().OnCall, SkipGate: plan.SkipGate, Budget: plan.TokenBudget, GateOnly: p.Reused != nil},
	}, nil
}

// release gives the item back to its source.
func (r *Run) release(ctx context.Context, c core.Release, p *Progress) (err error) {
	if c.OverBudget {
		r.Journal.Warn(fmt.Sprintf("%s gets no further attempt: the token budget of %d is used up (hench.tokenBudget)", p.Item.Title, p.TokenBudget))
	}
	if c.Kept {
		err = r.leaveInSlot(ctx, p)
	}
	r.log(p, journal.Event{Kind: journal.ItemEnd, Item: p.Item, Stuck: c.Stuck, Kept: c.Kept})
	return errors.Join(err, r.Source.Release(ctx, p.Item.ID, ReleaseInfo{Shelf: string(p.Shelf.Commit), Attempt: p.Shelf.Attempt, Stuck: c.Stuck, Forgiven: c.Forgiven}))
}

// leaveInSlot makes failed work the uncommitted changes of the checkout that the user has lent.
func (r *Run) leaveInSlot(ctx context.Context, p *Progress) error {
	base, err := r.Delivery.Base(ctx)
	if err != nil {
		return err
	}
	at, err := r.startingPoint(ctx, base, p)
	if err != nil {
		return err
	}
	use, err := r.take(ctx, r.Slots.forAgent(1), p)
	if err != nil {
		return err
	}
	defer use.done()
	if err := use.checkOut(ctx, at); err != nil {
		return fmt.Errorf("leave the work on %q in the checkout: %w", p.Item.Title, err)
	}
	use.Keep()
	return r.unpark(ctx, p)
}
