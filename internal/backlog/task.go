package backlog

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"hench/internal/core"
)

// Task is one item of a backlog, at any level.
type Task struct {
	ID            core.ItemID
	Level         Level
	Title         string
	Status        Status
	Priority      Priority // Medium when the file gives none
	Description   string
	Body          string // hand-written text beside the fields, less any generated table
	Criteria      []string
	Tags          []string
	BlockedBy     []core.ItemID // it waits until each of these is completed
	FailureReason string
	Requirements  []Requirement
	Run           json.RawMessage // the saved run block, not validated

	// Stage, from 1, is its place in a file whose order is a dependency. It follows the tasks of every lower stage:
	// it waits while one is open, unless the agent has declined that one. The tasks of a stage may run side by side.
	Stage int
	// Order, from 1, ranks it in a format that has an order of its own. Zero leaves that to Rex's rules.
	Order     int
	Optional  bool      // it is run only when asked for by name
	NotBefore time.Time // it waits until then
	// Withheld says why its store lets no run take it, in words that follow its name.
	Withheld string
	// Filed says that the task file marks the task as one that an agent added, and that the user has yet to accept.
	Filed bool

	Place    Place
	Parent   *Task
	Children []*Task // in the store's own order
}

// Requirement is a condition that a task and its descendants must meet.
type Requirement struct {
	Title    string   `json:"title"`
	Category string   `json:"category"`
	Priority Priority `json:"priority"`
}

// IsUnit reports whether t is at a level that agents work on. Epics and features only group.
func (t *Task) IsUnit() bool { return t.Level == LevelTask || t.Level == LevelSubtask }

func (t *Task) waitsForItsTime() bool {
	return !t.Status.Closed() && !t.NotBefore.IsZero() && t.NotBefore.After(time.Now())
}

func (t *Task) root() *Task {
	for t.Parent != nil {
		t = t.Parent
	}
	return t
}

func (t *Task) within(ancestor *Task) bool {
	return t != nil && (t == ancestor || t.Parent.within(ancestor))
}

func (t *Task) descendants() (all []*Task) {
	for _, child := range t.Children {
		all = append(append(all, child), child.descendants()...)
	}
	return all
}

// detached copies what t asks for and its status, with no link to other tasks or to the text of its file.
func (t *Task) detached() *Task {
	criteria := slices.Clone(t.Criteria)
	for i, criterion := range criteria {
		criteria[i] = strings.Clone(criterion)
	}
	return &Task{
		ID: core.ItemID(strings.Clone(string(t.ID))), Title: strings.Clone(t.Title),
		Description: strings.Clone(t.Description), Body: strings.Clone(t.Body), Criteria: criteria,
		Status: t.Status, FailureReason: strings.Clone(t.FailureReason),
	}
}

func (t *Task) hasOpenChild() bool {
	return slices.ContainsFunc(t.Children, func(child *Task) bool { return !child.Status.Closed() })
}
