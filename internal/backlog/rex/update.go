package rex

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/backlog"
	"hench/internal/core"
)

// Update applies a change to an item and to its ancestors. An empty text or list removes its field.
// A new title does not rename the item's file.
func (s *Store) Update(id core.ItemID, change backlog.Change) (backlog.Edit, error) {
	if err := checkChange(change); err != nil {
		return backlog.Edit{}, err
	}
	return s.write(func(now *snapshot, d *draft) error {
		it, err := now.find(id)
		if err != nil {
			return err
		}
		if change.Status != nil && *change.Status == backlog.Deleted {
			return d.delete(now, it)
		}
		if err := d.set(it, changedFields(it, change)...); err != nil || change.Status == nil {
			return err
		}
		if err := d.setStatus(it, *change.Status, change.Started); err != nil {
			return err
		}
		switch {
		case *change.Status == backlog.Completed:
			return d.completeAncestors(now, it, change.Started)
		case it.task.Status == backlog.Completed:
			return d.reopen(it.parent)
		}
		return nil
	})
}

// checkChange refuses values that would make the item unreadable.
func checkChange(c backlog.Change) error {
	if c.Title != nil && strings.TrimSpace(oneLine(*c.Title)) == "" {
		return errors.New("the title is empty; give one")
	}
	if c.Run != nil && len(*c.Run) > 0 && !json.Valid(*c.Run) {
		return errors.New("the run block is not JSON")
	}
	if c.ResolutionType != nil && *c.ResolutionType == "" {
		c.ResolutionType = nil
	}
	return cmp.Or(
		checkField(keyStatus, c.Status, backlog.Statuses()),
		checkField(keyPriority, c.Priority, backlog.Priorities()),
		checkField(keyResolutionType, c.ResolutionType, backlog.Resolutions()))
}

func checkField[W ~string](key string, word *W, words []W) error {
	if word == nil {
		return nil
	}
	if err := checkWord(*word, words); err != nil {
		return fmt.Errorf("%s %w", key, err)
	}
	return nil
}

// changedFields returns the fields, other than the status, to which a change gives a new value.
func changedFields(it *item, c backlog.Change) []field {
	t := it.task
	return slices.Concat(
		changedText(keyTitle, t.Title, c.Title),
		changedText(keyPriority, t.Priority, c.Priority),
		changedList(keyTags, t.Tags, c.Tags),
		changedList(keyBlockedBy, t.BlockedBy, c.BlockedBy),
		changedText(keyResolutionType, it.progress.resolutionType, c.ResolutionType),
		changedText(keyResolutionDetail, it.progress.resolutionDetail, c.ResolutionDetail),
		changedText(keyFailureReason, t.FailureReason, c.FailureReason),
		changedList(keyCriteria, t.Criteria, c.Criteria),
		changedText(keyDescription, t.Description, c.Description),
		changedRun(c.Run))
}

// changedRun returns the field for a new run block.
// It does not compare with the old block, so that an unreadable one is replaced too.
func changedRun(next *json.RawMessage) []field {
	if next == nil {
		return nil
	}
	return []field{{key: keyRun, object: gjson.GetBytes(*next, "@ugly").Raw}}
}

func changedText[S ~string](key string, old S, next *S) []field {
	if next == nil || *next == old {
		return nil
	}
	return []field{textField(key, *next)}
}

func changedList[S ~string](key string, old []S, next *[]S) []field {
	if next == nil || slices.Equal(*next, old) {
		return nil
	}
	return []field{listField(key, *next)}
}

func (d *draft) setStatus(it *item, to backlog.Status, started time.Time) error {
	if to == it.task.Status {
		return nil
	}
	return d.set(it, d.statusFields(it.entry, to, started)...)
}

// statusFields returns a new status with the time stamps that it sets and clears.
func (d *draft) statusFields(e *entry, to backlog.Status, started time.Time) []field {
	fields := []field{textField(keyStatus, to)}
	if e.progress.startedAt == "" && (to == backlog.InProgress || to == backlog.Completed) {
		if started.IsZero() {
			started = d.now
		}
		fields = append(fields, textField(keyStartedAt, timestamp(started)))
	}
	switch {
	case to == backlog.Completed:
		fields = append(fields, textField(keyCompletedAt, timestamp(d.now)), textField(keyEndedAt, timestamp(d.now)))
	case e.fields.Status == backlog.Completed:
		fields = append(fields, field{key: keyCompletedAt}, field{key: keyEndedAt})
	case to == backlog.InProgress:
		fields = append(fields, field{key: keyEndedAt})
	}
	return fields
}

func (d *draft) completeAncestors(now *snapshot, it *item, started time.Time) error {
	for ; now.closesWith(it); it = it.parent {
		if err := d.setStatus(it.parent, backlog.Completed, started); err != nil {
			return err
		}
		d.completed = append(d.completed, it.parent)
	}
	return nil
}

// reopen makes a completed item pending, and then each completed ancestor up to the first that is not completed.
func (d *draft) reopen(it *item) error {
	for ; it != nil && it.task.Status == backlog.Completed; it = it.parent {
		if err := d.setStatus(it, backlog.Pending, time.Time{}); err != nil {
			return err
		}
	}
	return nil
}
