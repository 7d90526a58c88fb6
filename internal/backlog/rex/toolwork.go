package rex

import (
	"slices"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
)

// toolWork is what the log shows that tools did.
type toolWork struct {
	removed  map[core.ItemID]bool
	statuses map[core.ItemID]backlog.Status // the last that was set; empty if the log does not say which
	reshaped bool                           // items were removed in bulk, and the log does not say which
}

func readToolWork(entries []backlog.LogEntry) toolWork {
	w := toolWork{removed: map[core.ItemID]bool{}, statuses: map[core.ItemID]backlog.Status{}}
	for _, e := range entries {
		switch e.Event {
		case "item_deleted", "epic_removed", "feature_removed", "task_removed":
			w.removed[e.ItemID] = true
		case "items_merged", "items_pruned", "smart_prune", "post_prune_consolidation", "reshape",
			"add_reshape_consolidation", "reorganize_applied", "reorganize_llm_applied":
			w.reshaped = true
		case "status_changed", "status_updated":
			w.statuses[e.ItemID] = statusAfterArrow(e.Detail)
		case "item_updated": // its detail lists the fields
			if e.Detail == "" || strings.Contains(e.Detail, keyStatus) {
				w.statuses[e.ItemID] = statusAfterArrow(e.Detail)
			}
		case eventAutoCompleted, "task_completed":
			w.statuses[e.ItemID] = backlog.Completed
		case "status_reset":
			w.statuses[e.ItemID] = backlog.Pending
		}
	}
	return w
}

// statusAfterArrow reads a detail such as "pending → blocked (forced)".
func statusAfterArrow(detail string) backlog.Status {
	_, after, _ := strings.Cut(detail, "→ ")
	all := backlog.Statuses()
	if at := slices.IndexFunc(all, func(s backlog.Status) bool { return strings.HasPrefix(after, string(s)) }); at >= 0 {
		return all[at]
	}
	return ""
}

// mayHaveRemoved reports whether a tool accounts for an item being gone.
func (w toolWork) mayHaveRemoved(it *item) bool {
	for ; it != nil; it = it.parent {
		if w.removed[it.task.ID] {
			return true
		}
	}
	return w.reshaped
}

// status returns the status that tools left an item in, given the one that it has now.
func (w toolWork) status(was *item, now backlog.Status) backlog.Status {
	switch logged, ok := w.statuses[was.task.ID]; {
	case !ok:
		return was.task.Status
	case logged == "", logged == backlog.Completed: // a completion comes from its tool alone, never from a repair
		return now
	default:
		return logged
	}
}
