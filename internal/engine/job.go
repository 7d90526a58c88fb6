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

// job is what the commands pass to one another about one item. One that is about no item checks the branch.
type job struct {
	*Run
	site *site // where its command runs
	slot int

	item     core.Item
	plan     Plan
	earlier  Earlier
	reused   *journal.Record // of the work that a gate-only attempt takes up
	rounds   []journal.ReviewRound
	mustFix  []core.Finding
	steering []string

	work    workspace.Work  // in the site, or in the queue
	refusal *Refusal        // of that work
	takeUp  git.Hash        // a shelf of earlier work to start from
	shelf   workspace.Shelf // where the work last went
	entry   entry
	worker  Worker
	session string // the agent's, for going on where it stopped

	// The open attempt, or the last one:
	attempt    *Attempt
	record     *journal.Record
	mark       workspace.Mark
	sourceEnv  []string
	asked      string // what a reviewer holds the work to
	weakenings []string
	gateBase   git.Hash // if not the tip
	detected   string   // the test command that the work brings, while the run has fixed none
	message    string
	denials    sandbox.Denials
	hookBroken bool  // the last hook to refuse lacks a program, which no repair would change
	unswept    bool  // the gate has run, and no scan has looked for what it left
	untidy     error // why the checkout could not be cleared after the landing
}

func (j *job) of() core.Of { return core.Of{ID: j.item.ID} }

// env is what the agent, the hooks and the gate get on top of hench's environment.
func (j *job) env() []string {
	return slices.Concat([]string{"HENCH_RUN_ID=" + j.ID}, j.site.env, j.sourceEnv)
}

// log adds an event about the job to the journal.
func (j *job) log(e journal.Event) {
	if j.record != nil {
		e.Attempt = j.record.ID
	}
	e.Slot = j.slot
	j.Journal.Add(e)
}

func (j *job) carryOut(ctx context.Context, command core.Command) (core.Event, error) {
	done := core.Done{Of: j.of()}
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
			return core.Recalled{Of: j.of()}, nil
		case errors.Is(err, workspace.ErrOvertaken):
			return core.Overtaken{Of: j.of()}, nil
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
			j.Journal.Warn(fmt.Sprintf("%s gets no further attempt: the token budget of %d is used up (hench.tokenBudget)", c.Item.Title, j.plan.TokenBudget))
		}
		j.log(journal.Event{Kind: journal.ItemEnd, Item: c.Item, Stuck: c.Stuck, Kept: c.Kept})
		return done, j.source.Release(c.Item.ID, Parting{Shelf: string(j.shelf.Commit), Attempt: j.shelf.Attempt, Stuck: c.Stuck})
	default:
		return nil, fmt.Errorf("no way to carry out %T", command)
	}
}

// selectItem takes the source's next item, and returns its job.
func (r *Run) selectItem(ctx context.Context, c core.Select) (*job, core.Selected, error) {
	r.ahead.Lock()
	selection, err := r.source.Next(c.Skip)
	r.ahead.Unlock()
	if err != nil || selection == nil {
		return nil, core.Selected{}, err
	}
	plan, err := r.Plan(selection)
	if err != nil {
		return nil, core.Selected{}, errors.Join(err, r.source.Release(selection.Item.ID, Parting{}))
	}

	earlier := selection.Earlier
	j := &job{Run: r, item: selection.Item, plan: plan, earlier: earlier, refusal: earlier.Refusal, reused: r.earlierRecord(ctx, earlier)}
	goesOn := earlier.Shelf != "" && (earlier.Refusal != nil || earlier.GoOn)
	if goesOn || j.reused != nil {
		j.takeUp = git.Hash(earlier.Shelf)
	}
	if r.Pool == nil {
		j.site = r.home
	}
	r.Journal.Add(journal.Event{Kind: journal.ItemStart, Item: selection.Item, Remaining: selection.Remaining})
	return j, core.Selected{
		Item: &selection.Item, Repair: goesOn,
		Terms: core.Terms{Review: plan.Review() != nil, SkipGate: plan.SkipGate, Budget: plan.TokenBudget, GateOnly: j.reused != nil},
	}, nil
}

func (j *job) wait(ctx context.Context, pause core.Pause) error {
	if err := j.stepAway(); err != nil {
		return err
	}
	// Jobs that sit out the same pause make one wait.
	first := j.isNews(fmt.Sprint(pause))
	if first {
		j.log(journal.Event{Kind: journal.WaitStart, Pause: &pause})
	}
	j.Clock.SleepUntil(ctx, pause.Until)
	if first {
		j.log(journal.Event{Kind: journal.WaitEnd})
	}
	return nil
}

// stepAway leaves the user's checkout to the user for a while. After a crash from here on, any new commit is theirs.
func (j *job) stepAway() error {
	if j.Pool != nil {
		return nil
	}
	if j.site.away = true; !j.work.Changed {
		return j.site.lease.settle()
	}
	t := j.trace()
	t.Mark.Tip = ""
	return j.site.lease.leaveTrace(t)
}

// comeBack takes note of what the user has done since stepAway.
func (j *job) comeBack(ctx context.Context) error {
	if !j.site.away {
		return nil
	}
	err := j.site.ws.CatchUp(context.WithoutCancel(ctx), j.work.Changed)
	j.site.away = err != nil
	return err
}
