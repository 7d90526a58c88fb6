package taskfile

import (
	"cmp"
	"encoding/json"

	"hench/internal/backlog"
	"hench/internal/core"
)

// override is a status that the format has no word for. It is kept in the git folder, so other clones do not see it.
type override struct {
	Title  string         `json:"title"` // tells the task from a later one with the same id
	Status backlog.Status `json:"status"`
	Reason string         `json:"reason,omitempty"`
}

func (d *document) readOverrides() map[core.ItemID]override {
	var overrides map[core.ItemID]override
	if d.overrides == nil || json.Unmarshal([]byte(d.overrides.text), &overrides) != nil || overrides == nil {
		return map[core.ItemID]override{} // a damaged file only opens its tasks again
	}
	return overrides
}

func (d *document) applyOverrides() {
	overrides := d.readOverrides()
	for _, it := range d.items {
		it.inFile = it.Status
		if m, ok := overrides[it.ID]; ok && m.Title == it.Title && it.Status != backlog.Completed {
			it.Status = cmp.Or(m.Status, it.Status)
			it.FailureReason = m.Reason
		}
	}
}

func (d *draft) setOverride(it *item, m override) error {
	if m.Status == "" && m.Reason == "" {
		delete(d.overrides, it.ID)
		return nil
	}
	if d.store.project.State == "" {
		return backlog.Refusef("a %s has no place for that, and hench keeps it in a git repository; run `git init` first", d.name)
	}
	d.overrides[it.ID] = m
	return nil
}
