package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// WriteOff answers a Work or a Review whose worker was lost, going by the events that the worker had sent.
func (r *Run) WriteOff(command core.Command, p Progress, events []journal.Event, branch git.Branch, why string) (Progress, core.Event) {
	lost := *r
	_, reviewing := command.(core.Review)
	if i := slices.IndexFunc(events, func(e journal.Event) bool { return e.Kind == journal.AttemptStart }); i >= 0 {
		start := events[i]
		lost.Machine = start.Worker
		p.Slot = start.Slot
		p.Attempt = Attempt{ID: start.Attempt, RunID: r.ID, Item: p.Item, Number: start.Number, Started: start.Time, Branch: string(branch)}
		p.Record = lost.newRecord(p.Attempt)
	} else if !reviewing {
		return p, core.Untaken{JobRef: p.job()}
	}

	spent := journal.SpendingOf(slices.Values(events), p.Record.ID)
	if spent.Agent != "" {
		p.Record.Vendor = cmp.Or(p.Record.Vendor, spent.Agent)
		p.Record.AddCall(journal.Call{Agent: spent.Agent, Review: reviewing, Usage: spent.Total()})
	}
	if spent.Running != (core.Usage{}) {
		lost.log(&p, journal.Event{Kind: journal.AgentError, Usage: &spent.Running, Error: &journal.Error{Message: why}})
	}
	p.Attempt.Detail = why
	if reviewing {
		return p, core.Reviewed{JobRef: p.job(), Outcome: core.Unavailable, Usage: spent.Total()}
	}
	return p, core.Worked{JobRef: p.job(), Outcome: core.Lost, Changed: p.Work.Changed, Usage: spent.Total()}
}

// Crashed is an attempt that a dead run had under way.
type Crashed struct {
	Record  *journal.Record
	Journal string     // the path of the run's journal
	Landed  git.Commit // zero if the attempt's work is not on the branch
	Shelf   slot.Shelf // zero if the attempt left no work
}

// Close gives the attempt its outcome and its bill, unless it has them, and releases its item. It may be called again.
// It reports whether the next run takes up the attempt's work.
func (c Crashed) Close(ctx context.Context, source Source, records journal.Records) (pending bool, err error) {
	record := c.Record
	var how ReleaseInfo
	if c.Shelf.ID != "" {
		how = ReleaseInfo{Shelf: string(c.Shelf.Commit), Attempt: record.ID}
		record.Shelf = c.Shelf.ID
	}
	if record.Status == journal.Running {
		if err := source.Record(ctx, c.finish()); err != nil {
			return false, fmt.Errorf("close the attempt at %q: %w", record.TaskTitle, err)
		}
	}
	how.Pending = PendingOf(record, c.Shelf)
	return how.Pending != nil, errors.Join(source.Release(ctx, record.TaskID, how), records.Save(record))
}

func (c Crashed) finish() Attempt {
	record := c.Record
	a := Attempt{
		ID: record.ID, RunID: record.RunID, Item: core.Item{ID: record.TaskID, Title: record.TaskTitle},
		Number: record.Attempt, Started: record.StartedAt, Outcome: core.Interrupted, Shelf: record.Shelf, Branch: record.Branch,
	}
	record.Error = "hench ended in the middle of this attempt"
	if c.Landed.Hash != "" {
		a.Outcome = core.Landed
		a.Commit = string(c.Landed.Hash)
		a.Result.Summary = c.Landed.Subject()
		record.Commits = []journal.Commit{{SHA: a.Commit, Subject: a.Result.Summary}}
		record.Error = ""
	}
	spent := journal.SpendingOf(journal.ReadFrom(c.Journal, 0), record.ID)
	// The record has the calls that had ended when it was last saved.
	if len(record.Calls) == 0 || record.Usage() != spent.Total() {
		record.Calls = nil
		record.AddCall(journal.Call{Agent: record.Vendor, Model: record.Model, Usage: spent.Total()})
	}
	a.Usage = spent.Total()
	record.Finish(a.Outcome, cmp.Or(spent.Heard, record.StartedAt))
	return a
}
