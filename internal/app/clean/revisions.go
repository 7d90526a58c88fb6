package clean

import (
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/slot"
)

// findStoppedRevisions finds the attempts whose shelved work the same `hench revise` would take up.
// A revision is on no ledger, so only its last attempt and that run's journal can tell. The records are oldest first.
func (s *survey) findStoppedRevisions(records []*journal.Record, shelves []slot.Shelf) {
	last := map[core.ItemID]*journal.Record{}
	for _, r := range records {
		last[r.TaskID] = r
	}
	for _, shelf := range shelves {
		r := last[shelf.Item]
		canTakeUp := r != nil && r.Shelf == shelf.ID && !shelf.IsRestored() && engine.PendingOf(r, shelf) != nil
		if canTakeUp && s.isStoppedRevision(r) {
			s.stoppedRevisions[r.ID] = shelf.ID
		}
	}
}

// isStoppedRevision reports whether an attempt's run was a revision that crashed, or that left its shelf for the next run.
func (s *survey) isStoppedRevision(r *journal.Record) (isRevision bool) {
	for event := range journal.ReadFrom(s.JournalPath(r.RunID), 0) {
		switch {
		case event.Start != nil && event.Revises == "":
			return false
		case event.Start != nil:
			isRevision = true
		case event.Kind == journal.ItemEnd:
			return isRevision && event.Shelf == r.Shelf
		}
	}
	return isRevision
}
