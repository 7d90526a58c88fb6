package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"hench/internal/agent"
	"hench/internal/brief"
	"hench/internal/commitmsg"
	"hench/internal/core"
	"hench/internal/engine"
)

// TaskVariable is the environment variable that holds the id of an agent's own task.
const TaskVariable = "HENCH_TASK_ID"

// TasksVariable is the environment variable that names the task file for an agent's hench commands.
// It is empty for a Rex store.
const TasksVariable = "HENCH_TASKS"

// Assign implements engine.Source.
func (s *Source) Assign(_ context.Context, a engine.Attempt) (engine.Assignment, error) {
	return s.AssignWith(a, brief.FromForge{})
}

// AssignWith is Assign with text from a forge added to the brief.
func (s *Source) AssignWith(a engine.Attempt, fromForge brief.FromForge) (engine.Assignment, error) {
	l, err := s.lease(a.Item.ID)
	if err != nil {
		return engine.Assignment{}, err
	}
	t := l.task
	if n := s.backlog.index.byID[t.ID]; n != nil {
		t = n.Task
		l.refresh(t)
	}
	if !s.opts.DryRun {
		continues := a.Resumed || a.Repair != nil && a.Repair.By == core.NeedsFixes
		if err := s.startAttempt(l, continues); err != nil {
			return engine.Assignment{}, err
		}
	}
	input, err := s.briefInput(t, a)
	if err != nil {
		return engine.Assignment{}, err
	}
	input.FromForge = fromForge
	return engine.Assignment{
		Prompt: brief.Task(input), Asked: brief.Asked(input), Digest: l.task.digest(),
		Schema: agent.Schema{Task: true, Question: true, Subject: true, Conventional: commitmsg.ConventionOf(a.Subjects).Conventional},
		Env:    []string{TaskVariable + "=" + string(a.Item.ID), TasksVariable + "=" + input.TaskFile},
	}, nil
}

func (s *Source) startAttempt(l *lease, resumed bool) (err error) {
	switch {
	case !l.assigned: // Next has just made the claim
	case resumed:
		err = s.backlog.Claims.Renew(l.task.ID)
	default:
		l.hold = nil
		err = s.backlog.Claims.Take(l.task.ID) // this renews the claim, and drops the last attempt's request to complete
	}
	if err != nil {
		return fmt.Errorf("renew claim on task %q: %w", l.task.ID, err)
	}
	l.assigned = true
	l.before = l.task
	if store, ok := s.backlog.Store.(IDKeeper); ok {
		if err := store.KeepIDs(); err != nil {
			return fmt.Errorf("remember the backlog's ids: %w", err)
		}
	}
	return nil
}

// Inspect implements engine.Source.
func (s *Source) Inspect(_ context.Context, a engine.Attempt) (engine.Inspection, error) {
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
		return engine.Inspection{}, err
	}
	if claim := claims[id]; claim.Mine {
		l.hold = claim.Hold
	}
	found.Hold = l.hold
	return found, nil
}

// check reads the task again, to find whether the user or the agent has withdrawn, failed or split it.
func (s *Source) check(l *lease) (found engine.Inspection, err error) {
	x, err := s.backlog.load(false)
	if err != nil {
		return found, err
	}
	n := x.byID[l.task.ID]
	if n == nil {
		if x.contents.File.IsIssues() {
			return engine.Inspection{Outcome: core.Withdrawn, Detail: "the issue was closed, or has lost its label"}, nil
		}
		return engine.Inspection{Outcome: core.Withdrawn, Detail: "the task was deleted"}, nil
	}
	l.refresh(n.Task)
	found.Split = n.hasOpenChild()
	t := n.Task
	failedMeanwhile := t.Status == Failing && (l.before.Status != Failing || l.before.FailureReason != t.FailureReason)
	switch {
	case failedMeanwhile:
		found.Outcome = core.GaveUp
		found.Detail = strings.TrimSpace("the task was marked as failing. " + t.FailureReason)
	case !t.Status.Workable():
		found.Outcome = core.Withdrawn
		found.Detail = "the task was marked as " + string(t.Status)
	}
	return found, nil
}

// Record implements engine.Source.
func (s *Source) Record(_ context.Context, a engine.Attempt) (err error) {
	switch {
	case s.opts.DryRun:
		return nil
	case a.Outcome == core.Landed:
		return s.backlog.Ledger.clear(a.Item.ID)
	case engine.Settles(a.Outcome):
		err = s.backlog.Ledger.dropPending(a.Item.ID)
	}
	if s.opts.PullRequests {
		err = errors.Join(err, s.backlog.Ledger.spend(a.Item.ID, a.Usage))
	}
	switch {
	case err != nil:
		return err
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
		err = s.backlog.Ledger.setTitle(l.task)
	}
	return err
}

func (s *Source) recordFailure(a engine.Attempt) error {
	b, id := s.backlog, a.Item.ID
	var text string
	if l := s.leases[id]; l != nil {
		text = l.task.digest()
	}
	err := b.Ledger.addFailure(id, PastAttempt{
		Text: text, Record: a.ID, Outcome: a.Outcome, Summary: a.Result.Summary,
		Learnings: a.Result.Learnings, Detail: a.Detail, Shelf: a.Shelf, GateOnly: a.GateRetry, DoneBefore: a.DoneBefore, AsAtStart: a.AsAtStart,
		branchMoved: a.Overtaken,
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
