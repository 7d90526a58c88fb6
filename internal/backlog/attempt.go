package backlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/engine"
)

// TasksVariable names the task file to the hench commands that an agent runs. It is empty for a Rex store.
const TasksVariable = "HENCH_TASKS"

// Assign implements engine.Source.
func (s *Source) Assign(a *engine.Attempt) (engine.Assignment, error) {
	l, err := s.lease(a.Item.ID)
	if err != nil {
		return engine.Assignment{}, err
	}
	if !s.opts.DryRun {
		if err := s.startAttempt(l, a.Resumed || a.Repair != nil && a.Repair.By == core.NeedsFixes); err != nil {
			return engine.Assignment{}, err
		}
	}
	if !s.opts.Parallel {
		if a.Open, err = s.openItems(l); err != nil {
			return engine.Assignment{}, err
		}
	}
	input, err := s.briefInput(l.task, a)
	if err != nil {
		return engine.Assignment{}, err
	}
	return engine.Assignment{
		Prompt: brief.Task(input), Asked: brief.Asked(input),
		Schema: agent.Schema{Task: true, Question: true, Conventional: conventionOf(a.Subjects).conventional},
		Env:    []string{"HENCH_TASK_ID=" + string(a.Item.ID), TasksVariable + "=" + input.TaskFile},
	}, nil
}

func (s *Source) startAttempt(l *lease, resumed bool) (err error) {
	switch {
	case !l.assigned: // Next has just made the claim
	case resumed:
		err = s.backlog.Claims.Renew(l.task.ID)
	default:
		l.hold, l.ticked = nil, false
		err = s.backlog.Claims.Take(l.task.ID) // a renewal that drops the last attempt's hold
	}
	if err != nil {
		return fmt.Errorf("renew claim on task %q: %w", l.task.ID, err)
	}
	l.assigned, l.before = true, l.task
	if s.opts.Parallel { // what changes in the store meanwhile is the user's doing, or another task's
		return nil
	}
	if l.checkpoint, err = s.backlog.Store.Checkpoint(); err != nil {
		return fmt.Errorf("remember the backlog: %w", err)
	}
	return nil
}

// Inspect implements engine.Source.
func (s *Source) Inspect(a *engine.Attempt) (engine.Inspection, error) {
	id := a.Item.ID
	l, err := s.lease(id)
	if err != nil {
		return engine.Inspection{}, err
	}
	found, err := s.check(l)
	if err != nil {
		return found, err
	}
	claims, err := s.backlog.Claims.Live()
	if err != nil {
		return engine.Inspection{}, fmt.Errorf("read claims: %w", err)
	}
	if claim := claims[id]; claim.Mine {
		l.hold = claim.Hold
	}
	if l.ticked {
		l.hold = cmp.Or(l.hold, &core.Hold{})
	}
	if l.task.Status == Completed { // by a tool that knows no claims, such as an old Rex
		l.hold, err = cmp.Or(l.hold, &core.Hold{}), s.Reopen(a)
	}
	found.Hold = l.hold
	return found, err
}

// check undoes what was done to the store by hand and may not be, and says what tools have made of the task.
func (s *Source) check(l *lease) (found engine.Inspection, err error) {
	if l.checkpoint != nil {
		repairs, err := l.checkpoint.Repair(l.task.ID)
		for _, repair := range repairs {
			s.warn(repair)
		}
		if ticks, ok := l.checkpoint.(TickCheckpoint); ok && ticks.Ticked() {
			l.ticked = true
		}
		found.Repaired = len(repairs) > 0 || l.ticked
		if err != nil {
			return found, fmt.Errorf("check the backlog after the agent: %w", err)
		}
	}
	x, err := s.backlog.loadAfter(l.checkpoint)
	if err != nil {
		return found, err
	}
	n := x.byID[l.task.ID]
	if n == nil {
		return engine.Inspection{Outcome: core.Withdrawn, Detail: "the task was deleted"}, nil
	}
	l.task, found.Split = n.Task, n.hasOpenChild()
	switch t := n.Task; {
	case t.Status == Failing && (l.before.Status != Failing || l.before.FailureReason != t.FailureReason):
		found.Outcome, found.Detail = core.GaveUp, strings.TrimSpace("the task was marked as failing. "+t.FailureReason)
	case !t.Status.workable() && t.Status != Completed:
		found.Outcome, found.Detail = core.Withdrawn, "the task was marked as "+string(t.Status)
	}
	return found, nil
}

// Complete implements engine.Source. A task that has gained open subtasks stays open, and completes with them.
func (s *Source) Complete(a *engine.Attempt) ([]string, error) {
	if s.opts.DryRun {
		return nil, nil
	}
	l, err := s.lease(a.Item.ID)
	if err != nil {
		return nil, err
	}
	// The gate has run the agent's code, and taken its time.
	if found, err := s.check(l); err != nil {
		return nil, err
	} else if found.Outcome != "" {
		return nil, fmt.Errorf("%w: %s", engine.ErrWithdrawn, found.Detail)
	}
	t := l.task
	if t.hasOpenChild() {
		s.warn(fmt.Sprintf("%q has gained subtasks, and stays open until they are done", t.Title))
		return nil, nil
	}

	hold := *cmp.Or(l.hold, a.Hold, &core.Hold{})
	change := Change{Status: new(Completed), ResolutionType: new(resolution(hold)), Started: a.Started}
	if hold.ResolutionDetail != "" {
		change.ResolutionDetail = &hold.ResolutionDetail
	}
	edit, err := s.backlog.Store.Update(t.ID, change)
	if err != nil {
		return nil, fmt.Errorf("complete task %q: %w", t.ID, err)
	}
	if edit.Advice != "" {
		s.warn(edit.Advice)
	}
	// The log may be tracked, so it is written before the commit and not in Record.
	return FromRepoRoot(s.opts.Prefix, edit.Paths), s.backlog.log("task_completed", t.ID, a.Result.Summary)
}

// resolution is the type that a hold asks for, unless the tool that made it gave none that Rex knows.
func resolution(hold core.Hold) string {
	if slices.Contains(Resolutions(), hold.ResolutionType) {
		return hold.ResolutionType
	}
	return "code-change"
}

// Record implements engine.Source.
func (s *Source) Record(a *engine.Attempt) (err error) {
	switch {
	case s.opts.DryRun:
		return nil
	case a.Outcome == core.Landed:
		return s.backlog.Ledger.clear(a.Item.ID)
	case a.Outcome == core.Parked:
		err = s.park(a)
	case a.Outcome == core.Declined:
		err = s.decline(a)
	case a.Outcome.Failed():
		err = s.recordFailure(a)
	default:
		return nil
	}
	if l := s.leases[a.Item.ID]; err == nil && l != nil && s.backlog.index.contents.File != nil {
		err = s.backlog.Ledger.name(l.task)
	}
	return err
}

func (s *Source) recordFailure(a *engine.Attempt) error {
	b, id := s.backlog, a.Item.ID
	var text string
	if l := s.leases[id]; l != nil {
		text = l.task.digest()
	}
	err := b.Ledger.fail(id, PastAttempt{
		Text: text, Record: a.ID, Outcome: a.Outcome, Summary: a.Result.Summary,
		Learnings: a.Result.Learnings, Detail: a.Detail, Shelf: a.Shelf, GateOnly: a.GateOnly, DoneBefore: a.DoneBefore,
	})
	if err != nil {
		return err
	}
	if l := s.leases[id]; l != nil && l.hold != nil {
		detail := fmt.Sprintf("%s: %s %s", a.Outcome, resolution(*l.hold), l.hold.ResolutionDetail)
		if err := b.log("completion_not_applied", id, strings.TrimSpace(detail)); err != nil {
			return err
		}
	}
	event := "task_failed"
	if a.Outcome == core.NoChange {
		event = "completion_rejected"
	}
	return b.log(event, id, strings.TrimSpace(fmt.Sprintf("%s in run %s. %s", a.Outcome, a.ID, cmp.Or(a.Detail, a.Result.Summary))))
}
