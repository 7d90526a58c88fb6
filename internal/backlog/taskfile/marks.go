package taskfile

import (
	"cmp"
	"encoding/json"

	"hench/internal/backlog"
	"hench/internal/core"
)

// mark is a status that the format has no word for.
type mark struct {
	Title  string         `json:"title"` // a later task with the same id is another
	Status backlog.Status `json:"status"`
	Reason string         `json:"reason,omitempty"`
}

func (d *document) readMarks() map[core.ItemID]mark {
	var marks map[core.ItemID]mark
	if d.marks == nil || json.Unmarshal([]byte(d.marks.text), &marks) != nil || marks == nil {
		return map[core.ItemID]mark{} // damaged marks only open their tasks again
	}
	return marks
}

func (d *document) applyMarks() {
	marks := d.readMarks()
	for _, it := range d.items {
		it.inFile = it.Status
		if m, ok := marks[it.ID]; ok && m.Title == it.Title && it.Status != backlog.Completed {
			it.Status, it.FailureReason = cmp.Or(m.Status, it.Status), m.Reason
		}
	}
}

func (d *draft) setMark(it *item, m mark) error {
	if m.Status == "" && m.Reason == "" {
		delete(d.marks, it.ID)
		return nil
	}
	if d.store.project.State == "" {
		return backlog.Refusef("a %s has no place for that, and hench keeps it in a git repository; run `git init` first", d.name)
	}
	d.marks[it.ID] = m
	return nil
}
