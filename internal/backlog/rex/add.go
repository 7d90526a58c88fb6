package rex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"hench/internal/backlog"
	"hench/internal/core"
)

// Add saves a new item under parent, or at the root if that is empty.
// An empty id becomes a new UUID, an empty level a task, and an empty status pending.
func (s *Store) Add(parent core.ItemID, task backlog.Task) (core.ItemID, backlog.Edit, error) {
	task.ID = cmp.Or(task.ID, core.ItemID(uuid.NewString()))
	task.Level = cmp.Or(task.Level, backlog.LevelTask)
	task.Status = cmp.Or(task.Status, backlog.Pending)
	task.Children = nil
	edit, err := s.addAll([]backlog.Batch{{Parent: parent, Tasks: []*backlog.Task{&task}}})
	if refused, ok := errors.AsType[*refusal](err); ok {
		err = refused.cause // the caller's error already names the item
	}
	if err != nil {
		return "", edit, err
	}
	return task.ID, edit, nil
}

// newFields checks a new item, and returns its fields in Rex's order.
func (d *draft) newFields(t backlog.Task) ([]field, error) {
	err := cmp.Or(
		checkChange(backlog.Change{Title: &t.Title, Status: &t.Status, Priority: new(cmp.Or(t.Priority, backlog.Medium))}),
		checkField(keyLevel, &t.Level, backlog.Levels()))
	if err != nil {
		return nil, err
	}
	var run bytes.Buffer
	if len(t.Run) > 0 {
		if err := json.Compact(&run, t.Run); err != nil {
			return nil, fmt.Errorf("read the run block: %w", err)
		}
	}
	fields := append(d.statusFields(&entry{}, t.Status, time.Time{}),
		textField(keyID, t.ID), textField(keyLevel, t.Level), textField(keyTitle, t.Title),
		textField(keyPriority, t.Priority), listField(keyTags, t.Tags), listField(keyBlockedBy, t.BlockedBy),
		textField(keyFailureReason, t.FailureReason), textField(keyDescription, t.Description),
		field{key: keyRun, object: run.String()})
	if len(t.Criteria) > 0 || t.Level == backlog.LevelFeature || t.Level == backlog.LevelTask {
		fields = append(fields, listField(keyCriteria, t.Criteria))
	}
	slices.SortFunc(fields, func(a, b field) int { return rank(a.key) - rank(b.key) })
	return slices.DeleteFunc(fields, field.absent), nil
}
