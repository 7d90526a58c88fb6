package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
)

// timeCapGrace is how long the attempt under way may go on past the run's time cap.
const timeCapGrace = 2 * time.Minute

// Drive carries out the core's commands until it ends the run, and returns its last state.
// The error is that of the first command that could not be carried out.
func (r *Run) Drive(ctx context.Context, state core.State, halts <-chan core.Halt) (core.State, error) {
	r.redactor = agent.NewRedactor(os.Environ())
	r.events = make(chan core.Event)
	r.reported, r.setup = map[string]bool{}, r.Workspace.Repo.Setup()
	timeUp, stopAlarms := r.setAlarms()
	defer stopAlarms()
	r.Journal.Add(journal.Event{Kind: journal.LoopStart})

	var failure error
	failures := make(chan error)
	cancel, cancelPush := func() {}, func() {}
	var event core.Event = core.Started{}
	for {
		var commands []core.Command
		state.Now = r.Clock.Now().Round(0) // waits follow the wall clock
		state, commands = core.Step(state, event)
		for _, command := range commands {
			switch c := command.(type) {
			case core.End:
				// After a failure the trace stays, and the next command checks that all was put right.
				if failure != nil {
					return state, r.explainFailure(failure)
				}
				return state, r.Lease.settle()
			case core.Cancel:
				if c.Push {
					cancelPush()
				} else {
					cancel()
				}
			case core.Push:
				branch, tip := r.Workspace.Branch(), r.Workspace.Tip()
				cancelPush = r.spawn(ctx, failures, func(ctx context.Context) (core.Event, error) { return r.push(ctx, branch, tip), nil })
			default:
				cancel = r.spawn(ctx, failures, func(ctx context.Context) (core.Event, error) { return r.carryOut(ctx, c) })
			}
		}

		if err := r.Journal.Err(); err != nil && failure == nil {
			failure, event = fmt.Errorf("write the journal: %w", err), core.Halt{Ending: core.Broken, Force: true}
			continue
		}
		select {
		case event = <-r.events:
		case event = <-halts:
		case event = <-timeUp:
		case err := <-failures:
			if event = (core.Broke{}); failure == nil {
				failure = err
			} else {
				r.Journal.Warn(err.Error())
			}
		}
	}
}

// spawn runs a command beside the driver, and returns the way to cancel it.
func (r *Run) spawn(ctx context.Context, failures chan<- error, command func(context.Context) (core.Event, error)) context.CancelFunc {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		if event, err := command(ctx); err != nil {
			failures <- err
		} else {
			r.events <- event
		}
	}()
	return cancel
}

func (r *Run) carryOut(ctx context.Context, command core.Command) (core.Event, error) {
	switch c := command.(type) {
	case core.Select:
		return r.selectItem(ctx, c)
	case core.Probe:
		return r.probe(ctx, c)
	case core.Wait:
		return core.Woke{}, r.wait(ctx, c.Pause)
	case core.Work:
		return r.work(ctx, c)
	case core.Review:
		return r.review(ctx, c)
	case core.Test:
		return r.test(ctx, c)
	case core.Land:
		err := r.land(ctx, c.Proof)
		if errors.Is(err, ErrWithdrawn) {
			return core.Recalled{}, nil
		}
		return core.Done{}, err
	case core.Shelve:
		return core.Done{}, r.shelve(ctx, c.Keep, c.Why)
	case core.Record:
		return core.Done{}, r.closeAttempt(c.Outcome)
	case core.Release:
		return core.Done{}, r.release(c)
	default:
		return nil, fmt.Errorf("no way to carry out %T", command)
	}
}

func (r *Run) setAlarms() (<-chan core.Halt, func()) {
	if r.Limits.Run == 0 {
		return nil, func() {}
	}
	alarms := make(chan core.Halt, 2)
	grace := min(timeCapGrace, max(r.Limits.Run/10, 2*time.Second))
	stopSoft := r.Clock.AfterFunc(r.Limits.Run, func() { alarms <- core.Halt{Ending: core.TimeCap} })
	stopHard := r.Clock.AfterFunc(r.Limits.Run+grace, func() { alarms <- core.Halt{Ending: core.TimeCap, Force: true} })
	return alarms, func() { stopSoft(); stopHard() }
}

func (r *Run) selectItem(ctx context.Context, c core.Select) (core.Event, error) {
	selection, err := r.Source.Next(c.Skip)
	if err != nil || selection == nil {
		return core.Selected{}, err
	}
	plan, err := r.Plan(selection)
	if err != nil {
		return nil, errors.Join(err, r.Source.Release(selection.Item.ID, Parting{}))
	}
	earlier := selection.Earlier
	r.job = job{plan: plan, earlier: earlier, refusal: earlier.Refusal, source: r.earlierRecord(ctx, earlier)}
	if earlier.Refusal != nil || r.job.source != nil {
		r.job.takeUp = git.Hash(earlier.Shelf)
	}
	r.Journal.Add(journal.Event{Kind: journal.ItemStart, Item: selection.Item, Remaining: selection.Remaining})
	return core.Selected{
		Item: &selection.Item, Repair: earlier.Refusal != nil,
		Terms: core.Terms{Review: plan.Review != nil, SkipGate: plan.SkipGate, Budget: plan.TokenBudget, GateOnly: r.job.source != nil},
	}, nil
}

func (r *Run) release(c core.Release) error {
	r.Journal.Add(journal.Event{Kind: journal.ItemEnd, Item: c.Item, Stuck: c.Stuck, Kept: c.Kept})
	return r.Source.Release(c.Item.ID, Parting{Shelf: string(r.job.shelf.Commit), Attempt: r.job.shelf.Attempt, Stuck: c.Stuck})
}

func (r *Run) wait(ctx context.Context, pause core.Pause) error {
	// Nothing of the run's moves the branch during a wait, so after a crash any new commit is the user's.
	var err error
	if r.job.work.Changed {
		t := r.trace()
		t.Mark.Tip = ""
		err = r.Lease.leaveTrace(t)
	} else {
		err = r.Lease.settle()
	}
	if err != nil {
		return err
	}
	r.Journal.Add(journal.Event{Kind: journal.WaitStart, Pause: &pause})
	r.Clock.SleepUntil(ctx, pause.Until)
	r.Journal.Add(journal.Event{Kind: journal.WaitEnd})
	return r.Workspace.CatchUp(context.WithoutCancel(ctx), r.job.work.Changed)
}

func (r *Run) push(ctx context.Context, branch git.Branch, commit git.Hash) core.Event {
	if err := r.Lease.push(ctx, branch, commit); err != nil {
		r.Journal.Add(journal.Event{Kind: journal.PushFailed, Error: &journal.Error{Message: r.redactor.Replace(err.Error())}})
		return core.Pushed{}
	}
	r.Journal.Add(journal.Event{Kind: journal.Pushed, Commit: string(commit)})
	return core.Pushed{OK: true}
}
