package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/slot"
)

// land hands the attempt's tested candidate to the delivery, after those of its batch.
func (r *Run) land(ctx context.Context, c core.Land, p *Progress) (core.Event, error) {
	jobs := p.withBatch()
	landings := make([]Landing, len(jobs))
	proofs := make([]core.Proof, len(jobs))
	if len(jobs) > 1 {
		p.Record.TestGate.Batch = len(jobs)
	}
	for i, job := range jobs {
		proofs[i] = c.Proof
		if job != p {
			job.Record.TestGate = p.Record.TestGate
			job.Record.TestGate.Rewritten = nil
		}
		if job != p && c.Proof == core.Tested {
			proofs[i] = core.InBatch
		}
		job.Record.Evidence = job.finalEvidence()
		landings[i] = Landing{
			Attempt: job.Attempt, Work: job.Work, Candidate: job.Entry.Candidate, Message: labelled(job.Message, proofs[i], job.Record.Evidence),
			Proof: proofs[i], Evidence: job.Record.Evidence, Review: job.Record.Review,
		}
		landings[i].Attempt.Usage = job.Record.Usage()
	}

	receipts, err := r.Delivery.Deliver(ctx, landings)
	if err != nil {
		return p.notLanded(err)
	}
	for i, job := range jobs {
		r.noteLanded(job, landings[i].Message, proofs[i], receipts[i])
	}
	if r.hasPassed(p.Entry.Candidate.Commit) {
		r.notePass(p.Receipt.Commit)
	}
	if sharedMachine := r.Slots.Only == 0; c.Proof == core.Flaky && sharedMachine && r.firstTime("one gate at a time") {
		r.Journal.Warn("a gate failed and then passed when it ran alone, so gates run one at a time from here on\nTo run them side by side, have the tests choose their ports and databases by HENCH_SLOT.")
	}
	return core.Done{JobRef: p.job()}, nil
}

// notLanded returns the event for a Land that the delivery has refused.
func (p *Progress) notLanded(err error) (core.Event, error) {
	job := p
	if about, ok := errors.AsType[*ItemError](err); ok {
		jobs := p.withBatch()
		job = jobs[slices.IndexFunc(jobs, func(job *Progress) bool { return job.Item.ID == about.Item })]
	}
	job.Attempt.Detail = err.Error()
	switch {
	case errors.Is(err, ErrWithdrawn):
		return core.ItemWithdrawn{JobRef: p.job(), Item: job.Item.ID}, nil
	case errors.Is(err, ErrBranchMoved):
		return core.BranchMoved{JobRef: p.job()}, nil
	default:
		return nil, fmt.Errorf("land %q: %w", job.Item.Title, err)
	}
}

func (r *Run) noteLanded(p *Progress, message string, proof core.Proof, receipt Receipt) {
	a, record := &p.Attempt, p.Record
	subject, _, _ := strings.Cut(message, "\n")
	p.Receipt = receipt
	r.noteLandedResults(p.Entry.Candidate.Commit, receipt.Commit)
	a.Commit = string(receipt.Commit)
	a.Branch = string(receipt.Branch)
	a.Detail = ""
	record.Branch = a.Branch
	record.Commits = []journal.Commit{{SHA: a.Commit, Subject: subject}}
	record.Proof = proof
	if !record.TestGate.Ran {
		record.TestGate.SkipReason = "there was no gate, or it was switched off"
	}
	if pushed := p.Work.Pushed; pushed != "" {
		r.Journal.Warn("the agent pushed its own commits up to " + pushed.Short() + ", before the gate had passed on them")
	}
	for _, text := range slices.Concat(p.Weakenings, describeRewritten(record.TestGate.Rewritten)) {
		r.log(p, journal.Event{Kind: journal.ToCheck, Text: receipt.Commit.Short() + " " + text})
	}
	p.Work = slot.Work{}
	p.Shelf = slot.Shelf{}
	r.log(p, journal.Event{Kind: journal.Landed, Item: a.Item, Commit: a.Commit, Proof: proof, Evidence: record.Evidence, Review: record.Review, Unmet: a.Result.Unmet, Text: subject})
}

func (r *Run) push(ctx context.Context) core.Event {
	commit, err := r.Delivery.Push(ctx)
	if err != nil {
		r.Journal.Add(journal.Event{Kind: journal.PushFailed, Error: &journal.Error{Message: r.redactor.Replace(err.Error())}})
		return core.Pushed{}
	}
	r.Journal.Add(journal.Event{Kind: journal.Pushed, Commit: string(commit)})
	return core.Pushed{OK: true}
}
