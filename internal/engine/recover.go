package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// Recovery is what was put right after a crash.
type Recovery struct{ Shelves []workspace.Shelf }

// crashedAttempt is one that a dead run had under way.
type crashedAttempt struct {
	record *journal.Record
	commit git.Hash // if it landed
}

// Recover puts right what a run that died left in the checkout, and returns nil if none did.
// It calls open for the dead run's source. It may itself be cut short at any point.
func (l *Lease) Recover(ctx context.Context, records journal.Records, open func(Origin) (Source, error)) (*Recovery, error) {
	t, err := l.readTrace()
	if t == nil {
		return nil, err
	}
	shelves, err := l.recover(ctx, t, records, open)
	if err != nil {
		return nil, fmt.Errorf("recover from a run that did not finish: %w", err)
	}
	return &Recovery{shelves}, l.settle()
}

func (l *Lease) recover(ctx context.Context, t *trace, records journal.Records, open func(Origin) (Source, error)) ([]workspace.Shelf, error) {
	landed, err := l.hasLanded(ctx, t)
	if err != nil {
		return nil, err
	}
	recoverWork := l.recoverCheckout
	if t.Pool != "" {
		recoverWork = l.recoverPool
	}
	crashed, shelves, err := recoverWork(ctx, t, landed, records)
	if err != nil || len(crashed) == 0 {
		return shelves, err
	}
	source, err := open(t.Origin)
	if err != nil {
		return nil, err
	}
	for _, c := range crashed {
		var parting ReleaseInfo
		if i := slices.IndexFunc(shelves, func(s workspace.Shelf) bool { return s.Attempt == c.record.ID }); i >= 0 {
			parting, c.record.Shelf = ReleaseInfo{Shelf: string(shelves[i].Commit), Attempt: c.record.ID}, shelves[i].ID
		}
		if err := l.closeCrashed(ctx, t, c, source); err != nil {
			return nil, err
		}
		if err := errors.Join(records.Save(c.record), source.Release(c.record.TaskID, parting)); err != nil {
			return nil, err
		}
	}
	return shelves, nil
}

// hasLanded reads the branch, which is the truth about what landed. One that has been deleted since holds nothing.
func (l *Lease) hasLanded(ctx context.Context, t *trace) (bool, error) {
	if t.Landing == "" {
		return false, nil
	}
	tip, err := l.repo.Resolve(ctx, t.Mark.Branch.Ref())
	if err != nil || tip == "" {
		return false, err
	}
	return l.repo.IsAncestor(ctx, t.Landing, tip)
}

// recoverCheckout shelves what a run that worked in the user's checkout has left there.
func (l *Lease) recoverCheckout(ctx context.Context, t *trace, landed bool, records journal.Records) ([]crashedAttempt, []workspace.Shelf, error) {
	var commit git.Hash
	if landed {
		t.Mark.Tip, commit = t.Landing, t.Landing
	}
	end := l.keeper.PreviousEnd()
	if end.IsZero() {
		end = time.Now().Add(time.Hour)
	}
	shelves, err := workspace.Recover(ctx, l.repo, t.Mark, end, crashLabel(records, t.Attempt))
	if record, loadErr := records.Load(t.Attempt); loadErr == nil {
		return []crashedAttempt{{record, commit}}, shelves, err
	}
	return nil, shelves, err // it died before an attempt had its record
}

func crashLabel(records journal.Records, attempt string) workspace.Label {
	record, err := records.Load(attempt)
	if err != nil {
		return workspace.Label{Title: "Files that a run left behind", Reason: "crash"}
	}
	return workspace.Label{Title: record.TaskTitle, Reason: "crash", Item: record.TaskID, Attempt: record.ID}
}

// closeCrashed gives an attempt that the crash cut short its outcome.
func (l *Lease) closeCrashed(ctx context.Context, t *trace, c crashedAttempt, source Source) error {
	record := c.record
	a := &Attempt{
		ID: record.ID, RunID: record.RunID, Item: core.Item{ID: record.TaskID, Title: record.TaskTitle},
		Number: record.Attempt, Started: record.StartedAt, Open: t.Open, Outcome: core.Interrupted, Shelf: record.Shelf, Branch: record.Branch,
	}
	if c.commit == "" && t.Attempt == record.ID {
		if err := source.Reopen(a); err != nil {
			return err
		}
	}
	if record.Status != journal.Running {
		return nil
	}
	record.Error = "hench ended in the middle of this attempt"
	if c.commit != "" {
		commits, err := l.repo.Log(ctx, git.Range{From: c.commit, Max: 1})
		if err != nil {
			return err
		}
		a.Outcome, a.Commit, a.Result.Summary = core.Landed, string(c.commit), commits[0].Subject()
		record.Commits, record.Error = []journal.Commit{{SHA: a.Commit, Subject: a.Result.Summary}}, ""
	}
	spent := spendingIn(journal.ReadFrom(t.Origin.Journal, 0), record)
	record.AddCall(journal.Call{Agent: record.Vendor, Model: record.Model, Usage: spent.total()})
	record.Finish(a.Outcome, spent.last)
	return source.Record(a)
}
