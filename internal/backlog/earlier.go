package backlog

import (
	"cmp"
	"fmt"
	"slices"

	"hench/internal/core"
	"hench/internal/engine"
)

// earlierWork says how a run may reuse the work that earlier runs shelved for a task.
func (s *Source) earlierWork(t *Task, h History) engine.Earlier {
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
	// Work that failed the gate may be tested once more with no agent.
	// A second failure is probably real, so the last attempt must be one that called an agent.
	attempts := slices.DeleteFunc(slices.Clone(h.Attempts), func(a PastAttempt) bool { return a.DoneBefore })
	if n := len(attempts); n > 0 && (t.ID == s.named || attempts[n-1].AsAtStart) {
		last := attempts[n-1]
		failedTests := last.Outcome == core.GateFailed || last.AsAtStart
		isCurrent := last.Record == h.ShelfRecord && last.Text == t.digest()
		if failedTests && isCurrent && !last.GateOnly {
			earlier.GateOnly = last.Record
		}
	}
	return earlier
}

// recordRelease saves in the ledger how a run has left a task that did not land.
func (s *Source) recordRelease(id core.ItemID, how engine.ReleaseInfo) error {
	if how == (engine.ReleaseInfo{}) {
		return nil
	}
	history, err := s.backlog.Ledger.history(id)
	if err != nil || len(history.Attempts)+len(history.Questions) == 0 && how.Pending == nil {
		return err
	}
	if how.Shelf != "" {
		history.Shelf = how.Shelf
		history.ShelfRecord = how.Attempt
	}
	history.Pending = cmp.Or(how.Pending, history.Pending)
	var last PastAttempt
	if n := len(history.Attempts); n > 0 {
		last = history.Attempts[n-1]
	}
	if how.Forgiven {
		history.Failures = 0
	}
	// The task is marked stuck before its limit where another run would only pay for the same result, and where a run
	// that makes pull requests has told people that it is stuck.
	if how.Stuck && (s.opts.PullRequests || last.Outcome == core.NoChange || last.Outcome == core.ReviewFailed) {
		history.Failures = max(history.Failures, s.backlog.maxAttempts())
	}
	return s.backlog.Ledger.write(id, history)
}

// dropPendingOfClosed forgets the pending work of closed tasks, so that a task that is opened again starts afresh.
func (s *Source) dropPendingOfClosed() error {
	return s.backlog.Ledger.DropPending(func(id core.ItemID, _ *engine.Pending) bool {
		n := s.backlog.index.byID[id]
		return n != nil && n.status.Closed()
	})
}
