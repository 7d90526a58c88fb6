package backlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/commitmsg"
	"hench/internal/core"
)

// The default epic holds the tasks that are added with no parent, since Rex allows only epics at the root.
// The epic's id is fixed, so that two commands or branches that make it at once make the same item.
const (
	defaultEpicTitle = "Backlog"
	defaultEpicID    = "bac4106e-5d0c-4f6b-9a37-1e8c2f7d4b90"
)

// Add saves a new pending item and returns its id. The parent and the blockers may be given by the start of their ids.
// An item with no level becomes a task, or a subtask if its parent is a task.
func (b *Backlog) Add(parentRef string, task Task) (core.ItemID, error) {
	if b.Relay != nil {
		return b.Relay.Add(parentRef, task)
	}
	return b.addWithStatus(parentRef, task, Pending)
}

func (b *Backlog) addWithStatus(parentRef string, task Task, status Status) (core.ItemID, error) {
	task.Status = status
	v, err := b.View()
	if err != nil {
		return "", err
	}
	parent, err := v.prepareNew(&task, parentRef)
	if err != nil {
		return "", &RequestError{err}
	}
	if parent == nil {
		return b.add("", task)
	}
	parentID := parent.ID
	if v.index.byID[parentID] == nil {
		if parentID, err = b.addDefaultEpic(*parent); err != nil {
			return "", err
		}
	}
	return b.add(parentID, task)
}

// prepareNew finds a new task's parent, and puts the task's title, level and blockers into their stored form.
func (v *View) prepareNew(task *Task, parentRef string) (parent *Task, err error) {
	task.Title = commitmsg.OneLine(task.Title)
	if task.Title == "" {
		return nil, errNoTitle
	}
	switch {
	case parentRef != "":
		if parent, err = v.Find(parentRef); err != nil {
			return nil, fmt.Errorf("parent: %w", err)
		}
	case v.File() == nil && task.Level != LevelEpic && task.Level != LevelSubtask:
		parent = v.defaultEpic()
	}
	if v.File() != nil { // a task file has its own rules for levels
		task.Level = cmp.Or(task.Level, LevelTask)
	} else if task.Level, err = LevelUnder(parent, task.Level); err != nil {
		return nil, err
	}
	var parentEnd moment // whatever waits for the parent will wait for the new task too
	if parent != nil {
		parentEnd = moment{v.index.byID[parent.ID], true}
	}
	task.BlockedBy, err = v.resolveBlockers(task.BlockedBy, parentEnd)
	return parent, err
}

var errNoTitle = errors.New("a task needs a title")

func (b *Backlog) add(parent core.ItemID, task Task) (core.ItemID, error) {
	id, _, err := b.Store.Add(parent, task)
	if err != nil {
		return "", fmt.Errorf("add %q: %w", task.Title, err)
	}
	task.ID = id
	task.Children = nil
	return id, b.logAdded(&task)
}

// logAdded logs new items and their descendants.
func (b *Backlog) logAdded(tasks ...*Task) error {
	for _, t := range tasks {
		if err := b.log("item_added", t.ID, fmt.Sprintf("%s: %s", t.Level, t.Title)); err != nil {
			return err
		}
		if err := b.logAdded(t.Children...); err != nil {
			return err
		}
	}
	return nil
}

// defaultEpic returns the default epic, which may not have been saved yet.
func (v *View) defaultEpic() *Task {
	for _, t := range v.index.contents.Roots {
		if n := v.index.node(t); t.Level == LevelEpic && strings.EqualFold(t.Title, defaultEpicTitle) && n.barrier == nil && !n.duplicate {
			return t
		}
	}
	epic := &Task{Level: LevelEpic, Title: defaultEpicTitle}
	if v.index.byID[defaultEpicID] == nil { // otherwise the epic with that id was renamed or blocked
		epic.ID = defaultEpicID
	}
	return epic
}

func (b *Backlog) addDefaultEpic(epic Task) (core.ItemID, error) {
	epic.Status = Pending
	id, err := b.add("", epic)
	if err != nil {
		if x, loadErr := b.load(false); loadErr == nil && x.byID[epic.ID] != nil {
			return epic.ID, nil // another process has just added the epic
		}
	}
	return id, err
}

// LevelUnder checks that Rex allows an item of the level under parent. For an empty level, it returns the usual one.
func LevelUnder(parent *Task, level Level) (Level, error) {
	var allowed []Level // the usual one first
	switch {
	case parent == nil && level == LevelEpic:
		return level, nil
	case parent == nil:
		return "", fmt.Errorf("a %s needs a parent; name one with --parent", level)
	case parent.Level == LevelEpic:
		allowed = []Level{LevelTask, LevelFeature}
	case parent.Level == LevelFeature:
		allowed = []Level{LevelTask}
	default:
		allowed = []Level{LevelSubtask}
	}
	if level == "" {
		return allowed[0], nil
	}
	if !slices.Contains(allowed, level) {
		return "", fmt.Errorf("the %s %q cannot hold an item of level %s; use --level %s or another parent", parent.Level, parent.Title, level, allowed[0])
	}
	return level, nil
}

// resolveBlockers turns references into whole ids.
// It refuses a blocker that waits for waiter, since that would be a cycle.
func (v *View) resolveBlockers(refs []core.ItemID, waiter moment) ([]core.ItemID, error) {
	var ids []core.ItemID
	for _, ref := range refs {
		blocker, err := v.Find(string(ref))
		if err != nil {
			return nil, fmt.Errorf("blocker: %w", err)
		}
		if v.index.waits(moment{v.index.node(blocker), true}, waiter) {
			return nil, fmt.Errorf("blocker %q would make a cycle: it cannot finish before this task does", blocker.Title)
		}
		if !slices.Contains(ids, blocker.ID) {
			ids = append(ids, blocker.ID)
		}
	}
	return ids, nil
}
