package backlog

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"hench/internal/core"
)

// MaxLogDetail is how many characters of a detail the log keeps.
const MaxLogDetail = 2000

// LogEntry is one line of the execution log.
type LogEntry struct {
	Time   time.Time   `json:"timestamp"`
	Event  string      `json:"event"`
	ItemID core.ItemID `json:"itemId,omitempty"`
	Detail string      `json:"detail,omitempty"`
}

// Stored returns the entry as a log keeps it: with a time in UTC, now if it had none, and its detail clipped.
func (e LogEntry) Stored() LogEntry {
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	e.Time = e.Time.UTC()
	if detail := []rune(e.Detail); len(detail) > MaxLogDetail {
		e.Detail = string(detail[:MaxLogDetail]) + "..."
	}
	return e
}

// ParseLog returns the entries in a log's text. It skips lines that do not parse.
func ParseLog(text string) []LogEntry {
	var entries []LogEntry
	for line := range strings.Lines(text) {
		var entry LogEntry
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Event != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// ChangesBacklog reports whether an event of the log says that an item was changed. An agent may not log such an event.
func ChangesBacklog(event string) bool {
	return slices.ContainsFunc([]string{"status_", "item_", "items_", "_removed", "_completed", "prune", "reshape", "reorganize"}, func(part string) bool {
		return strings.Contains(event, part)
	})
}
