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

// land hands the attempt's tested candidate to the delivery.
func (r *Run) land(ctx context.Context, c core.Land, p *Progress) (core.Event, error) {
	a, record := &p.Attempt, p.Record
	record.Evidence = p.finalEvidence()
	message := labelled(p.Message, c.Proof, record.Evidence)
	receipt, err := r.Delivery.Deliver(ctx, Landing{Attempt: *a, Work: p.Work, Candidate: p.Entry.Candidate, Message: message})
	if err != nil {
		a.Detail = err.Error()
	}
	switch {
	case errors.Is(err, ErrWithdrawn):
		return core.ItemWithdrawn{JobRef: p.job()}, nil
	case errors.Is(err, ErrBranchMoved):
		return core.BranchMoved{JobRef: p.job()}, nil
	case err != nil:
		return nil, fmt.Errorf("land %q: %w", p.Item.Title, err)
	}

	subject, _, _ := strings.Cut(message, "\n")
	p.Receipt = receipt
	r.noteLandedResults(p.Entry.Candidate.Commit, receipt.Commit)
	a.Commit = string(receipt.Commit)
	a.Branch = string(receipt.Branch)
	a.Detail = ""
	record.Branch = a.Branch
	record.Commits = []journal.Commit{{SHA: a.Commit, Subject: subject}}
	record.Proof = c.Proof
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
	r.log(p, journal.Event{Kind: journal.Landed, Item: a.Item, Commit: a.Commit, Proof: c.Proof, Evidence: record.Evidence, Review: record.Review, Unmet: a.Result.Unmet, Text: subject})
	if sharedMachine := r.Slots.Only == 0; c.Proof == core.Flaky && sharedMachine && r.firstTime("one gate at a time") {
		r.Journal.Warn("a gate failed and then passed when it ran alone, so gates run one at a time from here on\nTo run them side by side, have the tests choose their ports and databases by HENCH_SLOT.")
	}
	return core.Done{JobRef: p.job()}, nil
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
