package engine

import (
	"context"
	"errors"
	"strings"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// land puts the attempt's work on the branch, in one commit with its completion.
func (r *Run) land(ctx context.Context, proof core.Proof) error {
	a, record := r.job.attempt, r.job.record
	message := labelled(r.job.message, proof)
	subject, _, _ := strings.Cut(message, "\n")
	commit, leftovers, err := r.Workspace.Land(ctx, workspace.Landing{
		Work: r.job.work, Message: message, Sign: r.config.Sign, Rescan: r.job.unswept,
		Complete: func() ([]string, error) { return r.Source.Complete(a) },
		// The trace names the commit first, so that recovery can tell it from one of the agent's.
		Announce: func(commit git.Hash) error {
			t := r.trace()
			t.Landing = commit
			return r.Lease.leaveTrace(t)
		},
	})
	if err != nil {
		a.Detail = err.Error()
		return errors.Join(err, r.Source.Reopen(a))
	}

	a.Commit, a.Detail = string(commit), ""
	record.Commits, record.Proof = []journal.Commit{{SHA: a.Commit, Subject: subject}}, proof
	if !record.TestGate.Ran {
		record.TestGate.SkipReason = "there was no gate, or it was switched off"
	}
	if pushed := r.job.work.Pushed; pushed != "" {
		r.Journal.Warn("the agent pushed its own commits up to " + pushed.Short() + ", so they stay as they are and the completion has a commit of its own")
	}
	for _, text := range r.job.weakenings {
		r.Journal.Add(journal.Event{Kind: journal.ToCheck, Text: commit.Short() + " " + text})
	}
	r.job.work, r.job.shelf = workspace.Work{}, workspace.Shelf{}
	r.Journal.Add(journal.Event{Kind: journal.Landed, Item: a.Item, Commit: a.Commit, Proof: proof, Text: subject})

	// As in git, nothing from here on can undo the landing.
	if leftovers {
		r.tidy(ctx, "the gate")
	}
	if r.hasHook("post-commit") {
		if refusal := r.hook(ctx, "post-commit"); refusal != "" {
			r.Journal.Warn(refusal)
		}
		r.tidy(ctx, "the post-commit hook")
	}
	return nil
}

// tidy sweeps a checkout that holds no work. A failure ends the run, once the landing has been counted.
func (r *Run) tidy(ctx context.Context, culprit string) {
	if _, err := r.sweep(ctx, workspace.Work{}, culprit); err != nil {
		r.untidy = err
	} else {
		t := r.trace()
		t.Landing = r.Workspace.Tip() // a hook may have amended the commit
		r.untidy = r.Lease.leaveTrace(t)
	}
}
