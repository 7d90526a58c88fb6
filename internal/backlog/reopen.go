package backlog

import (
	"errors"
	"fmt"

	"hench/internal/core"
	"hench/internal/engine"
)

// Reopen implements engine.Source.
func (s *Source) Reopen(a *engine.Attempt) error {
	if s.opts.DryRun {
		return nil
	}
	x, err := s.backlog.load(false)
	if err != nil {
		return err
	}
	byTool := map[core.ItemID]bool{}
	if len(a.Open) > 0 {
		log, err := s.backlog.Store.ReadLog()
		if err != nil {
			return err
		}
		for _, entry := range log {
			if entry.Time.After(a.Started) && entry.ItemID != a.Item.ID && ChangesBacklog(entry.Event) {
				byTool[entry.ItemID] = true
			}
		}
	}

	done := map[core.ItemID]bool{}
	for _, id := range append([]core.ItemID{a.Item.ID}, a.Open...) {
		n := x.byID[id]
		if n == nil || n.duplicate || n.status != Completed || done[id] || byTool[id] && !n.hasOpenChild() {
			continue
		}
		done[id] = true
		change := Change{Status: new(Pending), ResolutionType: new(""), ResolutionDetail: new("")}
		if _, err := s.backlog.Store.Update(id, change); err != nil {
			return fmt.Errorf("reopen task %q: %w", id, err)
		}
		if err := s.backlog.log("status_reset", id, "completed → pending: its work has not landed"); err != nil {
			return err
		}
	}
	// A write that changes nothing still clears the locks that a dead writer has left, which would stop Rex.
	if _, err := s.backlog.Store.Update(a.Item.ID, Change{}); !errors.Is(err, ErrNoTask) {
		return err
	}
	return nil
}

// openItems lists every item that is not completed.
func (s *Source) openItems(l *lease) ([]core.ItemID, error) {
	x, err := s.backlog.loadAfter(l.checkpoint)
	if err != nil {
		return nil, err
	}
	var open []core.ItemID
	for _, n := range x.nodes {
		if n.status != Completed {
			open = append(open, n.ID)
		}
	}
	return open, nil
}
