package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// Recovery is what was put right after a crash.
type Recovery struct {
	Landed  bool
	subject string // of what landed
	Shelves []workspace.Shelf
}

// Recover puts right what a run that died left in the checkout, and returns nil if none did.
// It calls open for the dead run's source. It may itself be cut short at any point.
func (l *Lease) Recover(ctx context.Context, records journal.Records, open func(Origin) (Source, error)) (*Recovery, error) {
	t, err := l.readTrace()
	if t == nil {
		return nil, err
	}
	recovery, err := l.recover(ctx, t, records, open)
	if err != nil {
		return nil, fmt.Errorf("recover from a run that did not finish: %w", err)
	}
	return recovery, l.settle()
}

func (l *Lease) recover(ctx context.Context, t *trace, records journal.Records, open func(Origin) (Source, error)) (*Recovery, error) {
	recovery := &Recovery{}
	if t.Landing != "" {
		// The branch is the truth about what landed. One that has been deleted since holds nothing.
		if tip, err := l.repo.Resolve(ctx, t.Mark.Branch.Ref()); err != nil {
			return nil, err
		} else if tip != "" {
			if recovery.Landed, err = l.repo.IsAncestor(ctx, t.Landing, tip); err != nil {
				return nil, err
			}
		}
	}
	if recovery.Landed {
		commits, err := l.repo.Log(ctx, git.Range{From: t.Landing, Max: 1})
		if err != nil {
			return nil, err
		}
		t.Mark.Tip, recovery.subject = t.Landing, commits[0].Subject()
	}

	label := workspace.Label{Title: "Files that a run left behind", Reason: "crash"}
	record, err := records.Load(t.Attempt)
	if err == nil {
		label.Title, label.Item, label.Attempt = record.TaskTitle, record.TaskID, record.ID
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	end := l.keeper.PreviousEnd()
	if end.IsZero() {
		end = time.Now().Add(time.Hour)
	}
	if recovery.Shelves, err = workspace.Recover(ctx, l.repo, t.Mark, end, label); err != nil || record == nil {
		return recovery, err
	}

	source, err := open(t.Origin)
	if err != nil {
		return nil, err
	}
	if err := closeCrashed(t, record, recovery, source); err != nil {
		return nil, err
	}
	if err := records.Save(record); err != nil {
		return nil, err
	}
	var parting Parting
	if len(recovery.Shelves) > 0 {
		parting = Parting{Shelf: string(recovery.Shelves[0].Commit), Attempt: record.ID}
	}
	return recovery, source.Release(record.TaskID, parting)
}

// closeCrashed gives the attempt that the crash cut short its outcome, and the usage that its journal shows.
func closeCrashed(t *trace, record *journal.Record, recovery *Recovery, source Source) error {
	a := &Attempt{
		ID: record.ID, RunID: record.RunID, Item: core.Item{ID: record.TaskID, Title: record.TaskTitle},
		Number: record.Attempt, Started: record.StartedAt, Open: t.Open, Outcome: core.Interrupted,
	}
	if !recovery.Landed {
		if err := source.Reopen(a); err != nil {
			return err
		}
	}
	if len(recovery.Shelves) > 0 {
		a.Shelf, record.Shelf = recovery.Shelves[0].ID, recovery.Shelves[0].ID
	}
	if record.Status != journal.Running {
		return nil
	}
	if recovery.Landed {
		a.Outcome, a.Commit = core.Landed, string(t.Landing)
		record.Commits, a.Result.Summary = []journal.Commit{{SHA: a.Commit, Subject: recovery.subject}}, recovery.subject
	} else {
		record.Error = "hench ended in the middle of this attempt"
	}

	// A call is unknown until it reports, and a lower bound until it ends.
	var ended, running core.Usage
	last, within := record.StartedAt, false
	for e := range journal.ReadFrom(t.Origin.Journal, 0) {
		if e.Kind == journal.AttemptStart {
			within = e.Attempt == record.ID
		}
		switch {
		case !within:
			continue
		case e.Kind == journal.AgentStart:
			running = core.Usage{TokensPartial: true, CostPartial: true}
		case e.Kind == journal.Spending:
			running.Tokens, running.CostUSD = e.Usage.Tokens, e.Usage.CostUSD
		case e.Usage != nil:
			ended, running = ended.Plus(*e.Usage), core.Usage{}
		}
		last = e.Time
	}
	record.AddCall(journal.Call{Agent: record.Vendor, Model: record.Model, Usage: ended.Plus(running)})
	record.Finish(a.Outcome, last)
	return source.Record(a)
}
