package backlog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hench/internal/core"
	"hench/internal/engine"
)

// renewEvery is far shorter than the four hours that a claim lasts, because a ticker stops while a laptop sleeps.
const renewEvery = 10 * time.Minute

// lease is a task that the run has taken and not yet released.
// It holds detached copies of the task, since each landing reloads the store and a linked task would keep a whole old reading in memory.
type lease struct {
	task         *Task // the task as it was last read, even if it has been deleted since
	hasOpenChild bool
	before       *Task      // the task as it was when the current attempt began
	assigned     bool       // the task has been given to an agent
	hold         *core.Hold // the agent's request to complete the task, in the current attempt
	completed    bool       // Complete has written the task's status

	stopRenewing func()
}

// refresh copies the task as the store has it now.
func (l *lease) refresh(t *Task) {
	l.task = t.detached()
	l.hasOpenChild = t.hasOpenChild()
}

func (s *Source) take(t *Task) error {
	l := &lease{stopRenewing: func() {}}
	l.refresh(t)
	l.before = l.task
	t = l.task
	if !s.opts.DryRun {
		if err := s.backlog.Ledger.clearIfReused(t); err != nil {
			return err
		}
		if err := s.backlog.Claims.Take(t.ID); err != nil {
			return err
		}
		l.stopRenewing = keepRenewing(s.backlog.Claims, t.ID)
	}
	s.leases[t.ID] = l
	return nil
}

// Adopt takes a task that was selected from another copy of the backlog.
func (s *Source) Adopt(id core.ItemID) error {
	x, err := s.backlog.load(false)
	if err != nil {
		return err
	}
	n := x.byID[id]
	if n == nil { // the next check reports the task as deleted
		s.leases[id] = &lease{task: &Task{ID: id}, stopRenewing: func() {}}
		return nil
	}
	return s.take(n.Task)
}

// keepRenewing renews a claim through long attempts and waits. No renewal happens after stop returns.
func keepRenewing(claims Claims, id core.ItemID) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		ticker := time.NewTicker(renewEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				_ = claims.Renew(id) // the next tick tries again, and Assign reports a lost claim
			case <-stopped:
				return
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

// Release implements engine.Source.
func (s *Source) Release(_ context.Context, id core.ItemID, how engine.ReleaseInfo) error {
	if l := s.leases[id]; l != nil {
		l.stopRenewing()
		delete(s.leases, id)
		delete(s.likely, id)
	}
	if s.opts.DryRun {
		return nil
	}
	if err := errors.Join(s.recordRelease(id, how), s.backlog.Claims.Release(id)); err != nil {
		return fmt.Errorf("release task %q: %w", id, err)
	}
	return nil
}

func (s *Source) lease(id core.ItemID) (*lease, error) {
	if l := s.leases[id]; l != nil {
		return l, nil
	}
	return nil, fmt.Errorf("task %q is not one that this run has taken", id)
}

// Taken returns the text and the status of a task that the run has taken, as they were last read.
func (s *Source) Taken(id core.ItemID) Task {
	if l := s.leases[id]; l != nil {
		return *l.task
	}
	return Task{ID: id}
}
