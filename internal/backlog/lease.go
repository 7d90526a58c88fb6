package backlog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hench/internal/core"
	"hench/internal/engine"
)

// renewEvery is far below a claim's four hours, because a ticker stands still while a laptop sleeps.
const renewEvery = 10 * time.Minute

// lease is a task that the run has taken and not yet released.
// It holds detached copies: each landing has the store read anew, and a task of any reading would keep all of that in memory.
type lease struct {
	task         *Task // as it was last seen; the store may lose it meanwhile
	hasOpenChild bool
	before       *Task      // as the current attempt found it
	assigned     bool       // an agent has had it
	hold         *core.Hold // the agent's request in the current attempt
	completed    bool       // Complete has written its status

	stopRenewing func()
}

// see notes the task as the store now has it.
func (l *lease) see(t *Task) {
	l.task = t.detached()
	l.hasOpenChild = t.hasOpenChild()
}

func (s *Source) take(t *Task) error {
	l := &lease{stopRenewing: func() {}}
	l.see(t)
	l.before = l.task
	t = l.task
	if !s.opts.DryRun {
		if err := s.backlog.Ledger.clearAnother(t); err != nil {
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
	if n == nil { // the next check finds it deleted
		s.leases[id] = &lease{task: &Task{ID: id}, stopRenewing: func() {}}
		return nil
	}
	return s.take(n.Task)
}

// keepRenewing keeps a claim alive through long attempts and waits. No renewal follows stop.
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
	if err := errors.Join(s.part(id, how), s.backlog.Claims.Release(id)); err != nil {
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

// Taken returns what a task of the run's asks for, as it was last seen.
func (s *Source) Taken(id core.ItemID) Task {
	if l := s.leases[id]; l != nil {
		return *l.task
	}
	return Task{ID: id}
}
