package engine

import (
	"context"
	"fmt"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// Pending is shelved work that a run would have gone on with if it had not ended. The item's next run takes it up.
// Pending needs no record on disk, since the machines of a fleet have none.
type Pending struct {
	Shelf git.Hash `json:"shelf"`
	Ref   string   `json:"ref"` // the shelf's ref, which is gone once the user restores or removes the shelf

	// Finished says that the work needs no agent. Partial says that its agent was cut short.
	// With neither, the work waits for a repair.
	Finished bool     `json:"finished,omitempty"`
	Partial  bool     `json:"partial,omitempty"`
	Refusal  *Refusal `json:"refusal,omitempty"`

	// Attempt has the agent's answer, and none of the calls or the gate's runs.
	Attempt *journal.Record `json:"attempt"`
}

// Answers reports whether there is pending work, and it was made for the item's text with the given digest.
func (p *Pending) Answers(digest string) bool {
	return p != nil && p.Attempt != nil && p.Attempt.TakeUp.Asked == digest
}

// IsShelved reports whether the user has neither restored the work's shelf nor removed it.
func (p *Pending) IsShelved(ctx context.Context, repo *git.Repo) bool {
	commit, err := repo.Resolve(ctx, p.Ref)
	return err == nil && commit == p.Shelf
}

// Settles reports whether an attempt with the given outcome uses up the work that was pending before it.
func Settles(outcome core.Outcome) bool { return outcome.Counted() || outcome == core.Parked }

// pendingAfter returns the work that a closed attempt leaves to take up, without its shelf, or nil.
// Partial work is not taken up after a stop or a crash, which it may have caused, unless it includes earlier attempts' work.
func pendingAfter(record *journal.Record) *Pending {
	outcome, takeUp := record.Outcome, record.TakeUp
	pending := &Pending{Attempt: answerIn(record)}
	noVerdict := outcome == core.Interrupted || outcome == core.Rejected || outcome == core.ReviewError
	switch {
	case takeUp.Finished && noVerdict:
		pending.Finished = true
	case outcome.Repairable():
		pending.Refusal = &Refusal{By: outcome, Digest: record.Error}
	case outcome.CutShort(), outcome == core.Rejected, outcome == core.Interrupted && (takeUp.AtCap || takeUp.From != ""):
		pending.Partial = true
		pending.Refusal = takeUp.Repair
	default:
		return nil
	}
	return pending
}

// PendingOf returns the work on a shelf that a closed attempt leaves to take up, going by its record alone, or nil.
func PendingOf(record *journal.Record, shelf slot.Shelf) *Pending {
	return pendingAfter(record).on(shelf)
}

// answerIn copies the parts of a record that a later attempt needs in order to take up its work.
func answerIn(record *journal.Record) *journal.Record {
	answer := &journal.Record{
		ID: record.ID, Branch: record.Branch, StartHead: record.StartHead, TakeUp: record.TakeUp,
		Vendor: record.Vendor, Model: record.Model, Weight: record.Weight, ModelSource: record.ModelSource,
		Review: record.Review, CompletionHold: record.CompletionHold,
	}
	answer.SetResult(record.Result())
	return answer
}

// on returns a copy of the pending work that names its shelf. It returns nil if there is no work or no shelf.
func (p *Pending) on(shelf slot.Shelf) *Pending {
	if p == nil || shelf.Commit == "" {
		return nil
	}
	shelved := *p
	shelved.Shelf = shelf.Commit
	shelved.Ref = shelf.Ref
	return &shelved
}

// noteWork puts the job's work, as it now is, on the attempt's record.
func (p *Progress) noteWork() {
	takeUp := &p.Record.TakeUp
	takeUp.Tree = ""
	if p.Work.Changed {
		takeUp.Tree = string(p.Work.Tree)
	}
	takeUp.Generated = string(p.Work.Generated)
	takeUp.Messages = p.Work.Messages
}

// saveFinished writes the record of an open attempt, so that a crash does not cost what has been paid for.
func (r *Run) saveFinished(p *Progress, finished bool) error {
	takeUp := &p.Record.TakeUp
	if !finished && !takeUp.Finished {
		return nil
	}
	takeUp.Finished = finished
	takeUp.Stop = p.Attempt.Result.Stop
	if err := r.Records.Save(p.Record); err != nil {
		return fmt.Errorf("save the answer on %q: %w", p.Item.Title, err)
	}
	return nil
}
