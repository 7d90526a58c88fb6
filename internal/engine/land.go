package engine

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// land puts the attempt's work on the branch, in one commit with its completion.
func (j *job) land(ctx context.Context, proof core.Proof) error {
	a, record := j.Attempt, j.Record
	message := labelled(j.Message, proof)
	subject, _, _ := strings.Cut(message, "\n")
	hold := sync.OnceFunc(j.ahead.Lock)
	landing := workspace.Landing{
		Work: j.Work, Message: message, Sign: j.config.Sign, Rescan: j.unswept,
		Complete: func() ([]string, error) {
			hold()
			return j.source.Complete(a)
		},
		// The trace names the commit first, so that recovery can tell it from one of the agent's.
		Announce: func(commit git.Hash) error {
			t := j.trace()
			t.Landing = commit
			return j.site.lease.leaveTrace(t)
		},
	}
	j.trunkMu.Lock()
	defer j.trunkMu.Unlock()
	var commit git.Hash
	var leftovers bool
	var err error
	if j.Pool != nil {
		commit, err = j.landEntry(ctx, landing)
	} else {
		commit, leftovers, err = j.site.ws.Land(ctx, landing)
	}
	hold()
	if err != nil {
		a.Detail, err = err.Error(), cmp.Or(j.source.Reopen(a), err)
	}
	j.ahead.Unlock()
	if err != nil {
		return err
	}

	a.Commit, a.Detail, a.Branch = string(commit), "", j.branch()
	record.Branch = a.Branch
	record.Commits, record.Proof = []journal.Commit{{SHA: a.Commit, Subject: subject}}, proof
	if !record.TestGate.Ran {
		record.TestGate.SkipReason = "there was no gate, or it was switched off"
	}
	if pushed := j.Work.Pushed; pushed != "" && j.Pool == nil {
		j.Journal.Warn("the agent pushed its own commits up to " + pushed.Short() + ", so they stay as they are and the completion has a commit of its own")
	}
	for _, text := range j.Weakenings {
		j.log(journal.Event{Kind: journal.ToCheck, Text: commit.Short() + " " + text})
	}
	j.Work, j.Shelf = workspace.Work{}, workspace.Shelf{}
	j.log(journal.Event{Kind: journal.Landed, Item: a.Item, Commit: a.Commit, Proof: proof, Text: subject})

	// As in git, nothing from here on can undo the landing.
	if j.errand != nil {
		return nil // it has yet to be pushed, so no hook is told of it
	}
	if j.Pool != nil {
		if proof == core.Flaky && j.isNews("one gate at a time") {
			j.Journal.Warn("a gate failed and then passed when it ran alone, so gates run one at a time from here on\nTo run them side by side, have the tests choose their ports and databases by HENCH_SLOT.")
		}
		j.site = j.trunk
		j.postCommit(ctx)
		j.site = nil
		return nil
	}
	if leftovers {
		j.tidy(ctx, "the gate")
	}
	if j.postCommit(ctx) {
		j.tidy(ctx, "the post-commit hook")
	}
	return nil
}

// postCommit runs that hook, and reports whether there is one.
func (j *job) postCommit(ctx context.Context) bool {
	if refusal := j.hook(ctx, "post-commit"); refusal != "" {
		j.Journal.Warn(refusal)
	}
	return j.hasHook("post-commit")
}

// tidy sweeps a checkout that holds no work. A failure ends the run, once the landing has been counted.
func (j *job) tidy(ctx context.Context, culprit string) {
	if _, err := j.sweep(ctx, workspace.Work{}, culprit); err != nil {
		j.untidy = err
	} else {
		t := j.trace()
		t.Landing = j.site.ws.Tip() // a hook may have amended the commit
		j.untidy = j.site.lease.leaveTrace(t)
	}
}

// branch is the one that work lands on.
func (r *Run) branch() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(cmp.Or(r.Branch, r.trunk.ws.Branch()))
}

func (r *Run) push(ctx context.Context) core.Event {
	r.trunkMu.Lock()
	branch, commit := r.trunk.ws.Branch(), r.trunk.ws.Landed()
	r.trunkMu.Unlock()
	if err := r.Lease.push(ctx, branch, commit); err != nil {
		r.Journal.Add(journal.Event{Kind: journal.PushFailed, Error: &journal.Error{Message: r.redactor.Replace(err.Error())}})
		return core.Pushed{}
	}
	r.Journal.Add(journal.Event{Kind: journal.Pushed, Commit: string(commit)})
	return core.Pushed{OK: true}
}
