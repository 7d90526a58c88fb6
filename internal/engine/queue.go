package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// queuedReason labels the shelf that holds work while it is in the queue, so that a crash cannot lose it.
const queuedReason = "was in the merge queue"

// WaitingBranch starts the name of a branch that takes the work when the user's checkout cannot.
const WaitingBranch = "hench/waiting-"

// Entry is a job's work outside its slot.
type Entry struct {
	Shelf     workspace.Shelf // zero while the work is in a slot
	Candidate workspace.Candidate
	Conflicts []string // that the agent has been asked to resolve
}

// join puts the attempt's work in the queue.
func (j *job) join(ctx context.Context) (err error) {
	if j.site != nil { // in a fleet it has left its slot already
		err = j.park(ctx)
	}
	if j.Entry.Shelf.Ref != "" {
		j.log(journal.Event{Kind: journal.Queued, Item: j.Item})
		j.Slot = 0
	}
	return err
}

// park takes the work out of its slot, and keeps it on the shelf.
func (j *job) park(ctx context.Context) error {
	shelf, err := workspace.Park(ctx, j.site.ws.Repo, j.Work, j.label(queuedReason))
	if err != nil {
		return err
	}
	j.Entry, j.Work.Commit = Entry{Shelf: shelf}, shelf.Commit
	err = j.vacate()
	j.site = nil
	return err
}

// leaveQueue drops the shelf that held the work, which is now elsewhere.
func (j *job) leaveQueue(ctx context.Context) error {
	shelf := j.Entry.Shelf
	j.Entry.Shelf = workspace.Shelf{}
	if shelf.Ref == "" || j.errand != nil { // a fleet has its own refs for that
		return nil
	}
	return j.Workspace.Repo.DeleteRef(ctx, shelf.Ref)
}

// merge puts the work on top of another entry's candidate, or of the branch.
func (j *job) merge(ctx context.Context, onto git.Hash) (_ core.Event, err error) {
	if onto == "" {
		if onto, err = j.tip(ctx); err != nil {
			return nil, err
		}
	}
	candidate, conflicts, err := workspace.Merge(ctx, j.Workspace.Repo, j.Work, onto)
	j.Entry.Candidate, j.GateBase = candidate, onto
	j.Record.TestGate, j.Attempt.Detail = journal.TestGate{}, ""
	if len(conflicts) > 0 {
		j.refuse(core.Conflict, conflictDigest(conflicts))
		return core.Merged{JobRef: j.of(), Conflicts: conflicts}, err
	}
	j.Pool.trees.Store(candidate.Commit, candidate.Tree)
	return core.Merged{JobRef: j.of(), Candidate: string(candidate.Commit)}, err
}

// testCandidate runs a command on the entry's candidate, in one of the gates' worktrees.
func (j *job) testCandidate(ctx context.Context, slot int, command string, run *journal.GateRun) (core.Verdict, error) {
	tree := j.Entry.Candidate.Tree
	if _, passed := j.Pool.passed.Load(tree); passed {
		run.Command, run.Passed = j.withBase(command), true
		return core.Verdict{Passed: true}, nil
	}
	defer func() { j.site = nil }()
	run.Command = j.withBase(command)
	err := j.enter(ctx, j.Pool.Slots+slot, j.Entry.Candidate.Commit)
	if setup, failed := errors.AsType[*SetupError](err); failed { // the work may have broken the lockfile
		run.Digest = setup.Digest
		return core.Verdict{}, nil
	}
	run.Cancelled = ctx.Err() != nil
	if run.Cancelled || err != nil {
		return core.Verdict{Cancelled: run.Cancelled}, ignoreCancel(ctx, err)
	}
	verdict, err := j.runGate(ctx, run)
	if verdict.Passed && !run.Rerun {
		j.Pool.passed.Store(tree, true)
	}
	j.auditConfinement()
	return verdict, err
}

// ignoreCancel passes an error on, unless it only says that the command was cut short.
func ignoreCancel(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// landEntry moves the branch, and the checkout that it is in, to the entry's candidate with its completion.
// The caller holds the trunk.
func (j *job) landEntry(ctx context.Context, landing workspace.Landing) (git.Hash, error) {
	announce := func(commit git.Hash) error {
		t := trace{Origin: j.Origin, Pool: j.Pool.Dir, Attempt: j.Attempt.ID, Landing: commit}
		t.Mark.Branch = j.trunk.ws.Branch()
		if j.trunk == j.home {
			t.Moving = &j.Entry.Candidate
		}
		return j.Lease.leaveTrace(t)
	}
	landing.Announce = announce
	commit, err := j.trunk.ws.LandCandidate(ctx, j.Entry.Candidate, landing)
	if blocked, ok := errors.AsType[*workspace.InTheWayError](err); ok && j.trunk == j.home {
		if err = j.divert(ctx, blocked); err == nil {
			commit, err = j.trunk.ws.LandCandidate(ctx, j.Entry.Candidate, landing)
		}
	}
	j.Pool.trees.Store(j.trunk.ws.Tip(), j.trunk.ws.TipTree())
	// Whatever the user does to these files from here on, recovery must leave alone.
	t := trace{Origin: j.Origin, Pool: j.Pool.Dir, Attempt: j.Attempt.ID, Landing: commit}
	t.Mark.Branch = j.trunk.ws.Branch()
	if traceErr := j.Lease.leaveTrace(t); traceErr != nil && err == nil {
		j.untidy = traceErr
	}
	return commit, err
}

// divert has the rest of the run land on a branch of its own, since the user's checkout cannot take the work.
func (j *job) divert(ctx context.Context, why error) error {
	s, err := j.Pool.make(ctx, j.Run, "landing")
	if err != nil {
		return err
	}
	from := j.home.ws.Branch()
	branch := git.Branch(fmt.Sprintf("%s%.8s", WaitingBranch, j.ID))
	if err := s.ws.TakeOver(ctx, j.home.ws, branch); err != nil {
		return err
	}
	unlock := j.source.lock()
	err = j.Pool.Rehome(filepath.Clean(s.dir))
	unlock()
	if err == nil {
		j.mu.Lock()
		j.trunk = s
		j.mu.Unlock()
		j.Journal.Add(journal.Event{Kind: journal.Diverted, ToBranch: string(branch), Text: fmt.Sprintf(
			"%v, so the work waits on the branch %s\nTo take it, commit or stash your changes on %s, and then: git merge %[2]s", why, branch, from)})
	}
	return err
}
