package backlog

import (
	"cmp"
	"fmt"
	"slices"

	"hench/internal/core"
	"hench/internal/engine"
)

// earlier says what a run may make of the work that earlier ones have shelved for a task.
func (s *Source) earlier(t *Task, h History) engine.Earlier {
	if h.Shelf == "" {
		return engine.Earlier{}
	}
	file := s.backlog.index.contents.File
	earlier := engine.Earlier{Pending: h.pendingFor(t), Shelf: h.Shelf, Advice: fmt.Sprintf(
		"The work of the earlier run %s is committed already. To complete the task once that passes the gate: %s\n"+
			"Or check it yourself, and then: %s", h.ShelfRecord, file.runCommand(t.ID), file.MoveCommand(t.ID, Completed))}

	if q := h.lastQuestion(); q != nil && q.Record == h.ShelfRecord {
		return engine.Earlier{Pending: earlier.Pending, Shelf: h.Shelf, GoOn: true}
	}
	// A second failure of the same work is probably real, so the last attempt must have had an agent.
	attempts := slices.DeleteFunc(slices.Clone(h.Attempts), func(a PastAttempt) bool { return a.DoneBefore })
	if n := len(attempts); n > 0 && (t.ID == s.fresh || attempts[n-1].AsAtStart) {
		if last := attempts[n-1]; (last.Outcome == core.GateFailed || last.AsAtStart) && !last.GateOnly && last.Record == h.ShelfRecord && last.Text == t.digest() {
			earlier.GateOnly = last.Record
		}
	}
	return earlier
}

// part notes how a run has left a task that did not land.
func (s *Source) part(id core.ItemID, how engine.ReleaseInfo) error {
	if how == (engine.ReleaseInfo{}) {
		return nil
	}
	history, err := s.backlog.Ledger.history(id)
	if err != nil || len(history.Attempts)+len(history.Questions) == 0 && how.Pending == nil {
		return err
	}
	if how.Shelf != "" {
		history.Shelf, history.ShelfRecord = how.Shelf, how.Attempt
	}
	history.Pending = cmp.Or(how.Pending, history.Pending)
	var last PastAttempt
	if n := len(history.Attempts); n > 0 {
		last = history.Attempts[n-1]
	}
	if how.Forgiven {
		history.Failures = 0
	}
	// Another run would only pay for the same again, and one that makes pull requests has told people so.
	if how.Stuck && (s.opts.PullRequests || last.Outcome == core.NoChange || last.Outcome == core.ReviewFailed) {
		history.Failures = max(history.Failures, cmp.Or(s.backlog.MaxAttempts, defaultMaxAttempts))
	}
	return s.backlog.Ledger.write(id, history)
}

// dropPendingOfClosed keeps a task that was closed by hand from getting its old work if it is opened again.
func (s *Source) dropPendingOfClosed() error {
	return s.backlog.Ledger.DropPending(func(id core.ItemID, _ *engine.Pending) bool {
		n := s.backlog.index.byID[id]
		return n != nil && n.status.Closed()
	})
}
