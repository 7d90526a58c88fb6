package engine

import (
	"context"
	"errors"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/slot"
)

// shelve puts the job's work on the shelf, and discards it from the job unless the next attempt is to go on with it.
func (r *Run) shelve(ctx context.Context, c core.Shelve, p *Progress) error {
	if pushed := p.Work.Pushed; pushed != "" && !c.Keep {
		r.Journal.Warn("the agent pushed " + pushed.Short() + ", which has not landed; it is still on the remote")
	}
	if p.Work.Changed && (p.Work.Commit == "" || p.Work.Commit != p.Shelved) {
		if err := r.putOnShelf(ctx, c.Why, p); err != nil {
			return err
		}
	}
	if c.Keep {
		return nil
	}
	err := slot.SaveGenerated(ctx, r.Repo, p.Work, p.Attempt.ID)
	if p.Work.Generated != "" {
		r.tellOfSaved(p)
	}
	p.Discarded = p.Work.Changed
	p.Work = slot.Work{}
	p.Failure = GateFailure{}
	p.MustFix = nil
	p.Rounds = nil
	return errors.Join(err, r.unpark(ctx, p))
}

func (r *Run) putOnShelf(ctx context.Context, why core.Outcome, p *Progress) error {
	shelf, err := slot.Shelve(ctx, r.Repo, p.Work, p.label(string(why)))
	if err != nil {
		return err
	}
	p.Shelved = p.Work.Commit
	r.reportShelf(p, shelf, why)
	p.Shelf = shelf
	p.Attempt.Shelf = shelf.ID
	if p.Record == nil {
		return nil
	}
	p.Record.Shelf = shelf.ID
	if p.Record.Status == journal.Running {
		return nil
	}
	return r.Records.Save(p.Record)
}

func (r *Run) reportShelf(p *Progress, shelf slot.Shelf, why core.Outcome) {
	if r.OnShelf != nil {
		r.OnShelf(shelf)
	}
	event := Shelved(shelf)
	event.Outcome = why
	r.log(p, event)
}

// Shelved returns the event that tells of a shelf.
func Shelved(shelf slot.Shelf) journal.Event {
	text := shelf.Reason
	if shelf.Submodule != "" {
		text += "; it is on the shelf of the submodule " + shelf.Submodule
	}
	return journal.Event{Kind: journal.Shelved, Item: core.Item{ID: shelf.Item, Title: shelf.Title}, Shelf: shelf.ID, Text: text}
}
