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
	commit, err := r.commit(ctx, message, subject)
	if err != nil {
		a.Detail = err.Error()
		return errors.Join(err, r.Source.Reopen(a))
	}

	a.Commit, a.Detail = string(commit), ""
	record.Commits, record.Proof = []journal.Commit{{SHA: a.Commit, Subject: subject}}, proof
	if !record.TestGate.Ran {
		record.TestGate.SkipReason = "the run had no gate"
	}
	if pushed := r.job.work.Pushed; pushed != "" {
		r.Journal.Warn("the agent pushed its own commits up to " + pushed.Short() + ", so they stay as they are and the completion has a commit of its own")
	}
	r.job.work = workspace.Work{}
	r.Journal.Add(journal.Event{Kind: journal.Landed, Item: a.Item, Commit: a.Commit, Proof: proof, Text: subject})
	r.postCommit(ctx)
	return nil
}

func (r *Run) commit(ctx context.Context, message, subject string) (git.Hash, error) {
	paths, err := r.Source.Complete(r.job.attempt)
	if err != nil {
		return "", err
	}
	landing, err := r.Workspace.Commit(ctx, r.job.work, paths, message, r.config.Sign)
	if err != nil {
		return "", err
	}
	// The trace names the commit first, so that recovery can tell it from one of the agent's.
	if err := r.Lease.traceLanding(landing.Commit); err != nil {
		return "", err
	}
	return landing.Commit, r.Workspace.Advance(ctx, landing, subject)
}

// postCommit runs that hook. As in git, it cannot undo the landing.
func (r *Run) postCommit(ctx context.Context) {
	if !r.hasHook("post-commit") {
		return
	}
	if refusal := r.hook(ctx, "post-commit"); refusal != "" {
		r.Journal.Warn(refusal)
	}
	if _, err := r.sweep(ctx, workspace.Work{}, "the post-commit hook"); err != nil {
		r.Journal.Warn(err.Error())
	}
}
