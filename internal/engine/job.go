package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/sandbox"
	"hench/internal/workspace"
)

// Progress is what the commands pass to one another about one item.
// It is plain data that names no checkout, so that a fleet can take it from one machine to the next.
type Progress struct {
	Selection
	TokenBudget int64
	Slot        int
	Reused      *journal.Record // of the work that a gate-only attempt takes up
	Rounds      []journal.ReviewRound
	MustFix     []core.Finding
	Notes       []string // the user's

	Work    workspace.Work  // in the site, or parked
	Refusal *Refusal        // of that work
	TakeUp  git.Hash        // a shelf of earlier work to start from
	Shelf   workspace.Shelf // where the work last went
	Entry   Entry

	// The open attempt, or the last one:
	Attempt    *Attempt
	Record     *journal.Record
	SourceEnv  []string
	Asked      string // what a reviewer holds the work to
	Weakenings []string
	GateBase   git.Hash // if not the tip
	Detected   string   // the test command that the work brings, while the run has fixed none
	Message    string
}

// job is an item's progress, and what this machine holds for it. One that is about no item checks the branch.
type job struct {
	*Run
	Progress
	site *site // where its command runs

	plan    Plan
	worker  Worker
	session string // the agent's, for going on where it stopped

	mark       workspace.Mark
	denials    sandbox.Denials
	hookBroken bool  // the last hook to refuse lacks a program, which no repair would change
	unswept    bool  // the gate has run, and no scan has looked for what it left
	untidy     error // why the checkout could not be cleared after the landing
}

func (j *job) of() core.JobRef { return core.JobRef{ID: j.Item.ID} }

// env is what the agent, the hooks and the gate get on top of hench's environment.
func (j *job) env() []string {
	return slices.Concat([]string{"HENCH_RUN_ID=" + j.ID}, j.site.env, j.SourceEnv)
}

// log adds an event about the job to the journal.
func (j *job) log(e journal.Event) {
	if j.Record != nil {
		e.Attempt = j.Record.ID
	}
	e.Slot = j.Slot
	if j.errand != nil {
		e.Worker = j.errand.Machine
	}
	j.Journal.Add(e)
}

func (j *job) carryOut(ctx context.Context, command core.Command) (core.Event, error) {
	done := core.Done{JobRef: j.of()}
	switch command.(type) {
	case core.Test, core.Land, core.Record, core.Release:
	default:
		if err := j.writeTree(ctx); err != nil {
			return nil, err
		}
	}
	switch c := command.(type) {
	case core.Probe:
		return j.probe(ctx, c)
	case core.Wait:
		return done, j.wait(ctx, c.Pause)
	case core.Work:
		return j.attemptWork(ctx, c)
	case core.Review:
		return j.review(ctx, c)
	case core.Join:
		return done, j.join(ctx)
	case core.Merge:
		return j.merge(ctx, git.Hash(c.Onto))
	case core.Test:
		return j.test(ctx, c)
	case core.Measure:
		return j.measure(ctx)
	case core.Land:
		switch err := j.land(ctx, c.Proof); {
		case errors.Is(err, ErrWithdrawn):
			return core.ItemWithdrawn{JobRef: j.of()}, nil
		case errors.Is(err, workspace.ErrOvertaken):
			return core.BranchMoved{JobRef: j.of()}, nil
		default:
			return done, err
		}
	case core.Shelve:
		return done, j.shelve(ctx, c.Keep, c.Why)
	case core.Record:
		if c.Outcome == core.Landed { // here, so that the next landing need not wait for it
			j.untidy = errors.Join(j.untidy, j.leaveQueue(ctx))
		}
		return done, j.closeAttempt(c.Outcome)
	case core.Release:
		if c.OverBudget {
			j.Journal.Warn(fmt.Sprintf("%s gets no further attempt: the token budget of %d is used up (hench.tokenBudget)", j.Item.Title, j.TokenBudget))
		}
		j.log(journal.Event{Kind: journal.ItemEnd, Item: j.Item, Stuck: c.Stuck, Kept: c.Kept})
		return done, j.source.Release(j.Item.ID, ReleaseInfo{Shelf: string(j.Shelf.Commit), Attempt: j.Shelf.Attempt, Stuck: c.Stuck})
	default:
		return nil, fmt.Errorf("no way to carry out %T", command)
	}
}
