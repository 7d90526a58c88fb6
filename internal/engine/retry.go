package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// earlierRecord returns the record of the work that may go straight to the gate, if that work still fits the branch.
func (r *Run) earlierRecord(ctx context.Context, earlier Earlier) *journal.Record {
	if earlier.GateOnly == "" {
		return nil
	}
	record, err := r.Records.Load(earlier.GateOnly)
	if err != nil || record.Branch != string(r.trunk.ws.Branch()) || r.trunk.ws.Fit(ctx, git.Hash(earlier.Shelf)) == workspace.Conflicts {
		return nil
	}
	return record
}

// reuseWork stands in for the agent, with the work and the answer of the attempt that failed only at the gate.
func (j *job) reuseWork(ctx context.Context, transcript io.Closer) (core.Event, error) {
	a, record, source := j.Attempt, j.Record, j.Reused
	if err := cmp.Or(transcript.Close(), j.snapshot(context.WithoutCancel(ctx))); err != nil {
		return nil, err
	}
	a.Agent, a.Model, a.Weight, a.Result = source.Vendor, source.Model, source.Weight, source.Result()
	record.Vendor, record.Model, record.Weight, record.ModelSource = source.Vendor, source.Model, source.Weight, source.ModelSource
	record.SetResult(a.Result)
	record.SetUsage(core.Usage{})
	if source.CompletionHold != nil {
		j.hold(&source.CompletionHold.Hold)
	}
	// The gate covers all that has come since the work began.
	if within, _ := j.site.ws.Repo.IsAncestor(ctx, git.Hash(source.StartHead), j.site.ws.Tip()); within {
		j.GateBase = git.Hash(source.StartHead)
	}
	record.GateOnlyRetry = &journal.GateOnlyRetry{SourceRunID: source.ID, Base: string(j.base()), Commits: []string{j.Earlier.Shelf}}
	j.log(journal.Event{Kind: journal.Notice, Text: "the last attempt failed only at the gate, so its work is taken up again before any agent is called"})

	worked := core.Worked{JobRef: j.of(), Changed: true}
	if review := source.Review; review != nil && review.Passed() && source.StartHead == string(j.site.ws.Tip()) {
		review.InheritedFrom, record.Review, worked.Reviewed = source.ID, review, true
	}
	var err error
	worked.Outcome, err = j.vet(ctx)
	return worked, err
}

// explainNoChange says why an attempt that changed nothing has failed, and reports whether
// the branch holds the item's work already, so that asking for edits would be in vain.
func (j *job) explainNoChange(ctx context.Context) (doneBefore bool) {
	a, earlier := j.Attempt, j.Earlier
	a.Detail = "the agent reported success and changed nothing"
	for _, left := range j.Record.LeftOut[:min(len(j.Record.LeftOut), 5)] {
		a.Detail += fmt.Sprintf("; %s cannot be committed (%s)", left.Path, left.Why)
	}
	if earlier.Advice == "" || j.site.ws.Fit(ctx, git.Hash(earlier.Shelf)) != workspace.Included {
		return false
	}
	a.Detail, a.DoneBefore = a.Detail+". "+earlier.Advice, true
	j.Record.Diagnostics.Notes = append(j.Record.Diagnostics.Notes, "read_only_refusal_suppressed")
	j.Journal.Warn(earlier.Advice)
	return true
}
