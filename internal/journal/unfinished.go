package journal

import (
	"iter"
	"slices"

	"hench/internal/core"
)

// Unfinished is the last attempt at an item that a run took and never gave back.
type Unfinished struct {
	Attempt string
	Item    core.ItemID
	Commit  string // empty unless its work has landed
}

// UnfinishedIn lists the unfinished attempts of the last run in a journal.
func UnfinishedIn(events iter.Seq[Event]) (open []Unfinished) {
	drop := func(item core.ItemID) {
		open = slices.DeleteFunc(open, func(u Unfinished) bool { return u.Item == item })
	}
	for e := range events {
		switch e.Kind {
		case RunStart:
			open = nil
		case AttemptStart:
			drop(e.Item.ID)
			open = append(open, Unfinished{Attempt: e.Attempt, Item: e.Item.ID})
		case Landed:
			if i := slices.IndexFunc(open, func(u Unfinished) bool { return u.Attempt == e.Attempt }); i >= 0 {
				open[i].Commit = e.Commit
			}
		case ItemEnd:
			drop(e.Item.ID)
		default:
		}
	}
	return open
}
