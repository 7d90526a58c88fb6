package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
)

// earlierRecord returns the record of the work that may go straight to the gate, if that work still fits the branch.
func (r *Run) earlierRecord(ctx context.Context, earlier Earlier) *journal.Record {
	if earlier.GateOnly == "" {
		return nil
	}
	record, loadErr := r.Records.Load(earlier.GateOnly)
	base, err := r.Delivery.Base(ctx)
	if loadErr != nil || err != nil || record.Branch != string(base.Branch) {
		return nil
	}
	if _, fits := r.replay(ctx, git.Hash(earlier.Shelf), base.Commit); !fits {
		return nil
	}
	return record
}

// reuseWork stands in for the agent, with the work and the answer of the attempt that failed only at the gate.
func (u *slotUse) reuseWork(ctx context.Context, transcript io.Closer) (core.Worked, error) {
	r, p, tip := u.run, u.p, u.Position().Head
	a, record, earlier := &p.Attempt, p.Record, p.Reused
	if err := cmp.Or(transcript.Close(), u.snapshot(ctx)); err != nil {
		return core.Worked{}, err
	}
	a.Agent = earlier.Vendor
	a.Model = earlier.Model
	a.Weight = earlier.Weight
	a.Result = earlier.Result()
	record.Vendor = earlier.Vendor
	record.Model = earlier.Model
	record.Weight = earlier.Weight
	record.ModelSource = earlier.ModelSource
	record.SetResult(a.Result)
	record.SetUsage(core.Usage{})
	if earlier.CompletionHold != nil {
		p.hold(&earlier.CompletionHold.Hold)
	}
	// The gate covers all that has come since the work began.
	if within, _ := r.Repo.IsAncestor(ctx, git.Hash(earlier.StartHead), tip); within {
		p.GateBase = git.Hash(earlier.StartHead)
	}
	record.GateOnlyRetry = &journal.GateOnlyRetry{SourceRunID: earlier.ID, Base: string(cmp.Or(p.GateBase, tip)), Commits: []string{p.Earlier.Shelf}}
	r.log(p, journal.Event{Kind: journal.Notice, Text: "the last attempt failed only at the gate, so its work is taken up again before any agent is called"})

	worked := core.Worked{JobRef: p.job(), Changed: true}
	if review := earlier.Review; review != nil && review.Passed() && earlier.StartHead == string(tip) {
		record.Review = new(*review)
		record.Review.InheritedFrom = earlier.ID
		worked.Reviewed = true
	}
	var err error
	worked.Outcome, err = u.check(ctx)
	return worked, err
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
