package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/slot"
)

// Reversal is landed work that is to be taken back.
type Reversal struct {
	Commit  git.Commit
	Kept    []string // the paths at which the commit's changes stay
	Message Message
	Gate    string // empty leaves the result untested
}

// Revert takes back a commit's work, in a commit of its own, if the gate passes without that work.
func (r *Run) Revert(ctx context.Context, v Reversal) (git.Hash, error) {
	steady := context.WithoutCancel(ctx)
	work, err := slot.Inverse(steady, r.Repo, v.Commit, v.Kept)
	if err != nil {
		return "", err
	}
	proof := core.Tested
	if v.Gate == "" {
		proof = core.Untested
	}
	message := labelled(v.Message.text(nil, false), proof, nil)
	for {
		base, err := r.Delivery.Base(steady)
		if err != nil {
			return "", err
		}
		candidate, conflicts, err := slot.Merge(steady, r.Repo, work, base.Commit, message)
		if err != nil {
			return "", err
		}
		if len(conflicts) > 0 {
			return "", fmt.Errorf("later commits have changed the same lines, in %s\nUndo those first, or resolve it by hand: git revert %s",
				clip(strings.Join(conflicts, ", "), 400), v.Commit.Hash.Short())
		}
		if v.Gate != "" {
			if err := r.testReversal(ctx, base, candidate, v.Gate); err != nil {
				return "", err
			}
		}
		receipt, err := r.Delivery.Deliver(steady, Landing{Work: work, Candidate: candidate, Message: message})
		if !errors.Is(err, ErrBranchMoved) {
			return receipt.Commit, err
		}
	}
}

func (r *Run) testReversal(ctx context.Context, base Base, candidate slot.Candidate, command string) error {
	p := &Progress{Attempt: Attempt{Branch: string(base.Branch)}, Entry: Entry{Candidate: candidate}}
	run := journal.GateRun{Command: WithBase(command, candidate.Onto)}
	verdict, err := r.testCandidate(ctx, 1, p, &run)
	switch {
	case err != nil || verdict.Passed:
		return err
	case verdict.Cancelled:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("the gate fails without this work, so nothing has changed:\n%s\nUndo first the tasks that build on it, or give --skip-test-gate.", run.Digest)
	}
}
