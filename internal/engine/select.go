package engine

import (
	"context"
	"errors"
	"fmt"

	"hench/internal/core"
	"hench/internal/journal"
)

// selectItem takes the source's next item, and starts its progress.
func (r *Run) selectItem(ctx context.Context, c core.Select, p *Progress) (core.Event, error) {
	selection, err := r.Source.Next(ctx, c.Skip)
	if notYet, ok := errors.AsType[*NotYet](err); ok {
		return core.Selected{AskAgain: notYet.After}, nil
	}
	if err != nil || selection == nil {
		return core.Selected{}, err
	}
	ctx = context.WithoutCancel(ctx) // the run holds the item now, and must release it
	plan, err := r.Plan(*selection)
	for _, warning := range plan.Warnings {
		r.Journal.Warn(warning)
	}
	if err != nil {
		return nil, errors.Join(err, r.Source.Release(ctx, selection.Item.ID, ReleaseInfo{}))
	}

	selection.Item.Title = r.Secrets.Replace(selection.Item.Title)
	*p = Progress{Selection: *selection, TokenBudget: plan.TokenBudget}
	selected := r.takeUpEarlier(ctx, p)
	selected.Item = &selection.Item
	selected.Options.FollowUp = selection.FollowUp
	selected.Options.Review = plan.Review() != nil && !plan.Review().OnCall
	selected.Options.SkipGate = plan.SkipGate
	selected.Options.Budget = plan.TokenBudget
	r.Journal.Add(journal.Event{Kind: journal.ItemStart, Item: selection.Item, Remaining: selection.Remaining})
	return selected, nil
}

// release gives the item back to its source.
func (r *Run) release(ctx context.Context, c core.Release, p *Progress) (err error) {
	if c.OverBudget {
		r.Journal.Warn(fmt.Sprintf("%s gets no further attempt: the token budget of %d is used up (hench.tokenBudget)", p.Item.Title, p.TokenBudget))
	}
	if c.Kept {
		err = r.leaveInSlot(ctx, p)
	}
	how := ReleaseInfo{Shelf: string(p.Shelf.Commit), Attempt: p.Shelf.Attempt, Stuck: c.Stuck, Forgiven: c.Forgiven}
	end := journal.Event{Kind: journal.ItemEnd, Item: p.Item, Stuck: c.Stuck, Kept: c.Kept}
	// Work that has failed again and again is a poor place to start.
	givenUp := c.Stuck || c.Forgiven
	if pending := p.Pending.on(p.Shelf); pending != nil && p.Discarded && (pending.Finished || !givenUp) {
		how.Pending = pending
		end.Shelf = p.Shelf.ID
	}
	// The source goes first: until the journal has the item's end, recovery will release it.
	err = errors.Join(err, r.Source.Release(ctx, p.Item.ID, how))
	r.log(p, end)
	return err
}

// leaveInSlot makes failed work the uncommitted changes of the checkout that the user has lent.
func (r *Run) leaveInSlot(ctx context.Context, p *Progress) error {
	base, err := r.Delivery.Base(ctx, p.Item.ID)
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
