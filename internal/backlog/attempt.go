package backlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/agent"
	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/engine"
)

// Assign implements engine.Source.
func (s *Source) Assign(a *engine.Attempt) (engine.Assignment, error) {
	l, err := s.lease(a.Item.ID)
	if err != nil {
		return engine.Assignment{}, err
	}
	if !s.opts.DryRun {
		if err := s.startAttempt(l, a.Resumed); err != nil {
			return engine.Assignment{}, err
		}
	}
	input, err := s.briefInput(l.task, a)
	if err != nil {
		return engine.Assignment{}, err
	}
	return engine.Assignment{
		Prompt: brief.Task(input),
		Schema: agent.Schema{Conventional: conventionOf(a.Subjects).conventional},
		Env:    []string{"HENCH_TASK_ID=" + string(a.Item.ID)},
	}, nil
}

func (s *Source) startAttempt(l *lease, resumed bool) (err error) {
	switch {
	case !l.assigned: // Next has just made the claim
	case resumed:
		err = s.backlog.Claims.Renew(l.task.ID)
	default:
		l.hold = nil
		err = s.backlog.Claims.Take(l.task.ID) // a renewal that drops the last attempt's hold
	}
	if err != nil {
		return fmt.Errorf("renew claim on task %q: %w", l.task.ID, err)
	}
	l.assigned = true
	if l.checkpoint, err = s.backlog.Store.Checkpoint(); err != nil {
		return fmt.Errorf("remember the backlog: %w", err)
	}
	return nil
}

// Inspect implements engine.Source.
func (s *Source) Inspect(a *engine.Attempt) (engine.Inspection, error) {
	id, repaired := a.Item.ID, false
	l, err := s.lease(id)
	if err != nil {
		return engine.Inspection{}, err
	}
	if l.checkpoint != nil {
		repairs, err := l.checkpoint.Repair(id)
		repaired = len(repairs) > 0
		for _, repair := range repairs {
			s.warn(repair)
		}
		if err != nil {
			return engine.Inspection{}, fmt.Errorf("check the backlog after the agent: %w", err)
		}
	}
	if err := s.reread(l); err != nil {
		return engine.Inspection{}, err
	}
	claims, err := s.backlog.Claims.Live()
	if err != nil {
		return engine.Inspection{}, fmt.Errorf("read claims: %w", err)
	}
	if claim := claims[id]; claim.Mine {
		l.hold = claim.Hold
	}
	if l.task.Status == Completed { // by a tool that knows no claims, such as an old Rex
		l.hold, err = cmp.Or(l.hold, &core.Hold{}), s.Reopen(a)
	}
	return engine.Inspection{Hold: l.hold, Repaired: repaired}, err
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
	t := l.task
	if t.hasOpenChild() {
		s.warn(fmt.Sprintf("%q has gained subtasks, and stays open until they are done", t.Title))
		return nil, nil
	}

	hold := *cmp.Or(l.hold, &core.Hold{})
	change := Change{Status: new(Completed), ResolutionType: new(resolution(hold)), Started: a.Started}
	if hold.ResolutionDetail != "" {
		change.ResolutionDetail = &hold.ResolutionDetail
	}
	edit, err := s.backlog.Store.Update(t.ID, change)
	if errors.Is(err, ErrNoTask) {
		s.warn(fmt.Sprintf("%q is no longer in the backlog; its work lands all the same", t.Title))
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("complete task %q: %w", t.ID, err)
	}
	// The log may be tracked, so it is written before the commit and not in Record.
	return s.fromRepoRoot(edit.Paths), s.backlog.log("task_completed", t.ID, a.Result.Summary)
}

// resolution is the type that a hold asks for, unless the tool that made it gave none that Rex knows.
func resolution(hold core.Hold) string {
	if slices.Contains(Resolutions(), hold.ResolutionType) {
		return hold.ResolutionType
	}
	return "code-change"
}

// Reopen implements engine.Source.
func (s *Source) Reopen(a *engine.Attempt) error {
	if s.opts.DryRun {
		return nil
	}
	x, err := s.backlog.load(false)
	if err != nil {
		return err
	}
	n := x.byID[a.Item.ID]
	if n == nil || n.duplicate || n.status != Completed {
		return nil
	}
	change := Change{Status: new(Pending), ResolutionType: new(""), ResolutionDetail: new("")}
	if _, err := s.backlog.Store.Update(n.ID, change); err != nil {
		return fmt.Errorf("reopen task %q: %w", n.ID, err)
	}
	return s.backlog.log("status_reset", n.ID, "completed → pending: its work has not landed")
}

// Record implements engine.Source.
func (s *Source) Record(a *engine.Attempt) error {
	b, id := s.backlog, a.Item.ID
	switch {
	case s.opts.DryRun:
		return nil
	case a.Outcome == core.Landed:
		return b.Ledger.clear(id)
	case !a.Outcome.Failed():
		return nil
	}

	err := b.Ledger.fail(id, PastAttempt{
		Record: a.ID, Outcome: a.Outcome, Summary: a.Result.Summary,
		Learnings: a.Result.Learnings, Detail: a.Detail, Shelf: a.Shelf,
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
