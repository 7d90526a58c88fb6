package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// takeUpEarlier readies a new job with the work that earlier runs have left, and says how its first attempt begins.
func (r *Run) takeUpEarlier(ctx context.Context, p *Progress) core.Selected {
	earlier := &p.Earlier
	pending := earlier.Pending
	earlier.Pending = nil
	if p.Reused = r.earlierRecord(ctx, p); p.Reused != nil {
		p.TakeUp = git.Hash(earlier.Shelf)
		return core.Selected{Options: core.ItemOptions{GateOnly: true}}
	}
	if usable, fits := r.checkPending(ctx, p, pending); usable {
		earlier.Pending = pending
		earlier.Shelf = string(pending.Shelf)
		p.TakeUp = pending.Shelf
		p.Reused = pending.Attempt
		p.Refusal = pending.Refusal
		if pending.Finished && fits {
			return core.Selected{Options: core.ItemOptions{GateOnly: true, Unjudged: true}}
		}
		r.Journal.Add(journal.Event{Kind: journal.Notice, Text: "the agent goes on from an earlier run's work on " + p.Item.Title})
		return core.Selected{Repair: true, Resume: pending.Partial}
	}
	if p.Move != nil {
		return r.beginMove(ctx, p)
	}
	p.Refusal = earlier.Refusal
	goesOn := earlier.Shelf != "" && (earlier.Refusal != nil || earlier.GoOn)
	if goesOn {
		p.TakeUp = git.Hash(earlier.Shelf)
	}
	return core.Selected{Repair: goesOn}
}

// earlierRecord returns the record of the work that may go straight to the gate, if that work still fits the branch.
func (r *Run) earlierRecord(ctx context.Context, p *Progress) *journal.Record {
	earlier := p.Earlier
	if earlier.GateOnly == "" {
		return nil
	}
	record, loadErr := r.Records.Load(earlier.GateOnly)
	base, err := r.Delivery.Base(ctx, p.Item.ID)
	if loadErr != nil || err != nil || record.Branch != string(base.Branch) {
		return nil
	}
	if _, fits := r.replay(ctx, git.Hash(earlier.Shelf), base.Commit); !fits {
		return nil
	}
	return answerIn(record)
}

// checkPending reports whether pending work is still hench's to take up on this branch, and whether it merges with no conflict.
func (r *Run) checkPending(ctx context.Context, p *Progress, pending *Pending) (usable, fits bool) {
	if pending == nil {
		return false, false
	}
	base, baseErr := r.Delivery.Base(ctx, p.Item.ID)
	work, err := slot.WorkIn(ctx, r.Repo, pending.Shelf)
	if baseErr != nil || err != nil {
		return false, false
	}
	if pending.Attempt.Branch != string(base.Branch) {
		if follows, _ := r.Repo.IsAncestor(ctx, work.Base, base.Commit); !follows {
			return false, false
		}
	}
	merged, conflicts, err := slot.Merge(ctx, r.Repo, work, base.Commit, "Earlier work")
	if err != nil {
		return false, false
	}
	fits = len(conflicts) == 0
	if committed := fits && merged.Tree == base.Tree; committed {
		return pending.Finished, true // the user has committed the work, which only needs testing to complete the item
	}
	// A fleet's worker has no shelves. It is given only work that was still shelved when the run was launched.
	return r.Machine != "" || pending.IsShelved(ctx, r.Repo), fits
}

// loadEarlier makes an earlier run's shelf the job's work, with the messages, conflicts and generated files of its attempt.
func (r *Run) loadEarlier(ctx context.Context, shelf git.Hash, p *Progress) (err error) {
	if p.Work, err = slot.WorkIn(ctx, r.Repo, shelf); err != nil {
		return fmt.Errorf("read the earlier work on %q: %w", p.Item.Title, err)
	}
	takeUp := p.Reused.TakeUp
	p.Work.Messages = takeUp.Messages
	p.Entry.Conflicts = takeUp.Conflicts
	if generated := git.Hash(takeUp.Generated); generated != "" {
		if _, err := r.Repo.TreeOf(ctx, generated); err == nil { // no ref holds the commit, so git may have pruned it
			p.Work.Generated = generated
		}
	}
	return nil
}

// reuseWork takes the place of the agent's call, with the work and the answer of an earlier run's attempt.
func (u *slotUse) reuseWork(ctx context.Context, assignment Assignment, transcript io.Closer) (core.Worked, error) {
	r, p, tip := u.run, u.p, u.Position().Head
	a, record, earlier := &p.Attempt, p.Record, p.Reused
	err := transcript.Close()
	if assignment.Output != nil {
		err = errors.Join(err, assignment.Output.Close())
	}
	if err := cmp.Or(err, u.snapshot(ctx)); err != nil {
		return core.Worked{}, err
	}
	// The gate's {base} goes back to where the work began, so that a gate which tests only changes covers the work.
	if a.GateRetry || !p.Work.Changed {
		if within, _ := r.Repo.IsAncestor(ctx, git.Hash(earlier.StartHead), tip); within {
			p.GateBase = git.Hash(earlier.StartHead)
		}
	}
	record.GateOnlyRetry = &journal.GateOnlyRetry{SourceRunID: earlier.ID, Base: string(cmp.Or(p.GateBase, tip)), Commits: []string{p.Earlier.Shelf}}
	notice := "an earlier run's finished work is taken up, with no agent called"
	if a.GateRetry {
		notice = "the last attempt failed only at the gate, so its work is taken up again before any agent is called"
	}
	r.log(p, journal.Event{Kind: journal.Notice, Text: notice})

	worked := core.Worked{JobRef: p.job(), Changed: true, Stop: a.Result.Stop, Reviewed: record.Review != nil}
	if conflict := p.Refusal; conflict != nil { // the work conflicts with what has landed since the item was selected
		p.refuse(conflict.By, conflict.Digest)
		worked.Outcome = conflict.By
		return worked, nil
	}
	if err := r.saveFinished(p, true); err != nil {
		return worked, err
	}
	worked.Outcome, err = u.check(ctx)
	return worked, err
}

// takeAnswer gives the open attempt the agent and the answer of an earlier attempt, but not its usage.
// It runs before the record is first written, so that recovery after any crash finds the work finished.
func (p *Progress) takeAnswer(earlier *journal.Record) {
	a, record := &p.Attempt, p.Record
	a.Agent = earlier.Vendor
	a.Model = earlier.Model
	a.Weight = earlier.Weight
	a.Result = earlier.Result()
	a.Result.Stop = earlier.TakeUp.Stop
	record.Vendor = earlier.Vendor
	record.Model = earlier.Model
	record.Weight = earlier.Weight
	record.ModelSource = earlier.ModelSource
	record.SetResult(a.Result)
	record.SetUsage(core.Usage{})
	if earlier.CompletionHold != nil {
		p.hold(&earlier.CompletionHold.Hold)
	}
	if p.Refusal != nil {
		return
	}
	record.TakeUp.Finished = true
	record.TakeUp.Stop = a.Result.Stop
	record.TakeUp.Messages = p.Work.Messages
	// A review that has passed survives a clean merge, as it does in the queue.
	// After a failed gate, it survives only if the branch has not moved.
	if review := earlier.Review; review != nil && review.Passed() && (!a.GateRetry || earlier.StartHead == record.StartHead) {
		record.Review = new(*review)
		record.Review.InheritedFrom = earlier.ID
	}
}

// explainNoChange says why an attempt that changed nothing has failed, and reports whether
// the branch holds the item's work already, so that asking for edits would be in vain.
func (u *slotUse) explainNoChange(ctx context.Context) (doneBefore bool) {
	p, at := u.p, u.Position()
	a, earlier := &p.Attempt, p.Earlier
	a.Detail = "the agent reported success and changed nothing"
	for _, left := range p.Record.LeftOut[:min(len(p.Record.LeftOut), 5)] {
		a.Detail += fmt.Sprintf("; %s cannot be committed (%s)", left.Path, left.Why)
	}
	if earlier.Advice == "" {
		return false
	}
	if tree, fits := u.run.replay(ctx, git.Hash(earlier.Shelf), at.Head); !fits || tree != at.HeadTree {
		return false
	}
	a.Detail += ". " + earlier.Advice
	a.DoneBefore = true
	p.Record.Diagnostics.Notes = append(p.Record.Diagnostics.Notes, "read_only_refusal_suppressed")
	u.run.Journal.Warn(earlier.Advice)
	return true
}
