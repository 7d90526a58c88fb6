package rex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/jsonedit"
)

// Add saves a new item under parent, or at the root when that is empty, and opens completed ancestors again.
// An empty ID becomes a new UUID, an empty level a task, and an empty status pending.
//
// Only an epic may be at the root: Rex reads a task there, but `rex add` refuses one
// and `rex validate` fails on it. A feature goes under an epic, a task under
// a feature or an epic, and a subtask under a task or a subtask.
func (s *Store) Add(parent core.ItemID, task backlog.Task) (core.ItemID, backlog.Edit, error) {
	task.ID = cmp.Or(task.ID, core.ItemID(uuid.NewString()))
	task.Level = cmp.Or(task.Level, backlog.LevelTask)
	task.Status = cmp.Or(task.Status, backlog.Pending)
	edit, err := s.write(func(now *snapshot, d *draft) error {
		fields, err := d.newFields(task)
		if err != nil {
			return err
		}
		if other := now.byID[task.ID]; other != nil {
			return fmt.Errorf("id %q is already used at %s; choose another", task.ID, other.task.Place)
		}
		var under *item
		if parent != "" {
			if under, err = now.find(parent); err != nil {
				return err
			}
		}
		if err := cmp.Or(checkPlace(task.Level, under), d.reopen(under)); err != nil {
			return err
		}
		if now.tree == "" {
			return d.addToDocument(now, under, fields)
		}
		return d.addToTree(now, under, task, fields)
	})
	if err != nil {
		return "", edit, err
	}
	return task.ID, edit, nil
}

// newFields checks a new item, and returns its fields in Rex's order.
func (d *draft) newFields(t backlog.Task) ([]field, error) {
	err := cmp.Or(
		checkChange(backlog.Change{Title: &t.Title, Status: &t.Status, Priority: new(cmp.Or(t.Priority, backlog.Medium))}),
		checkField(keyLevel, &t.Level, levels()))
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

func checkPlace(level backlog.Level, parent *item) error {
	var allowed []backlog.Level
	switch level {
	case backlog.LevelEpic:
		if parent != nil {
			return fmt.Errorf("an epic belongs at the root, not under %q; give it no parent", parent.task.Title)
		}
		return nil
	case backlog.LevelFeature:
		allowed = []backlog.Level{backlog.LevelEpic}
	case backlog.LevelTask:
		allowed = []backlog.Level{backlog.LevelEpic, backlog.LevelFeature}
	case backlog.LevelSubtask:
		allowed = []backlog.Level{backlog.LevelTask, backlog.LevelSubtask}
	}
	where := "at the root"
	if parent != nil {
		if slices.Contains(allowed, parent.task.Level) {
			return nil
		}
		where = fmt.Sprintf("under the %s %q", parent.task.Level, parent.task.Title)
	}
	return fmt.Errorf("a %s cannot be %s; give it a parent whose level is %s",
		level, where, strings.Join(convert[string](allowed), " or "))
}

func (d *draft) addToTree(now *snapshot, parent *item, task backlog.Task, fields []field) error {
	rule, err := now.usedSlugRule()
	if err != nil {
		return err
	}
	folder := now.tree
	if parent != nil {
		if parent.entry != parent.file.own {
			return fmt.Errorf("add a child to the item at %s: %w", parent.task.Place, errOldForm)
		}
		if strings.Count(parent.file.path[len(now.tree):], "/") > maxDepth {
			return errTooDeep
		}
		folder = d.folderOf(parent)
	}
	name := rule.slug(task.Title, task.ID, func(slug string) bool { return d.store.slugTaken(folder + "/" + slug) }) + ".md"
	d.created = append(d.created, &file{path: folder + "/" + name, text: renderMarkdown(fields, task.Body), mode: newFileMode})
	if parent == nil {
		return nil
	}
	d.rewrite(parent.file, addRow(d.text(parent.file), name, task.Title, task.Status))
	if index := folder + "/" + indexFile; parent.folder != "" && parent.file.path != index {
		d.move(parent, index) // under its own name it stands for the folder only while it is alone there
	}
	return nil
}

func (d *draft) addToDocument(now *snapshot, parent *item, fields []field) error {
	f := now.documents[0]
	if parent != nil {
		f = parent.file
		if strings.Count(parent.record.(jsonRecord).list, keyChildren) >= maxDepth {
			return errTooDeep
		}
	}
	if why := f.wholeFault(); why != nil {
		return fmt.Errorf("%s:%d: %s", f.path, why.line, why.message)
	}
	path, text := childList(d.text(f), parent)
	d.rewrite(f, jsonedit.Open(text, path).Append(renderObject(fields)))
	return nil
}
