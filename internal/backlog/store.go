// Package backlog is the source of work for `hench run`: tasks, their order and their claims.
// Subpackages implement Store: rex for a Rex store, and taskfile for the files of other tools.
package backlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"hench/internal/core"
)

// Place is a line of a file, whose path is from the project's root, with slashes.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Problem is a fault in a backlog that leaves the rest of it usable.
type Problem struct {
	Place   Place  `json:"place"`
	Message string `json:"message"` // the cause and the way forward
	// Unread marks a doubt about what is work, which is no fault: text that was not read as a task, or tasks that were guessed.
	Unread bool `json:"unread,omitempty"`
}

func (p Problem) String() string { return p.Place.String() + ": " + p.Message }

// Contents is a store as it was read. Later changes to the store do not alter it.
type Contents struct {
	Roots []*Task // duplicate ids are kept, for the caller to report
	// Problems names each item that could not be read. Such an item and its descendants are missing from Roots.
	Problems []Problem
	// Incomplete holds the tasks that have a child that could not be read. They must not count as done.
	Incomplete map[*Task]bool
	File       *File // nil for a Rex store
}

// File describes a task file of another tool.
type File struct {
	Name   string // as --tasks takes it: from the project's root, or absolute if it is outside the repo
	Format string
	Notes  string // the file's text that applies to all its tasks
}

// Change edits a task. A nil field stays as it is.
type Change struct {
	Status           *Status
	Title            *string
	Priority         *Priority
	Description      *string
	Criteria         *[]string
	Tags             *[]string
	BlockedBy        *[]core.ItemID
	FailureReason    *string
	ResolutionType   *string
	ResolutionDetail *string
	Run              *json.RawMessage // replaces the whole block; an empty one removes it
	// ReopenSteps also clears the ticks of a reopened task's steps, since their work has been reverted.
	ReopenSteps bool
	// Accept takes away the mark of Task.Filed. It has no JSON form, so no agent can send it through the relay.
	Accept bool `json:"-"`
	// Started is when work began. It is used only if the change gives the task its first start time. Zero means now.
	Started time.Time
}

// Edit is the effect of a write.
type Edit struct {
	Completed []core.ItemID // the ancestors that were completed along with the task
	Advice    string        // what the user must still do for the write to take effect
}

// ErrNoTask says that no task has the id.
var ErrNoTask = errors.New("no such task")

// Store is a backlog on disk. Writes take the format's locks, re-read first,
// and change only the bytes that must change.
type Store interface {
	// Paths lists the store's files and folders, from the project's root, with slashes.
	Paths() []string
	// Load reads the store. Reading it again costs little where little has changed.
	Load() (*Contents, error)
	// Add saves a new task under parent, or at the root when that is empty, and returns its id.
	// An open task opens its completed ancestors again.
	Add(parent core.ItemID, task Task) (core.ItemID, Edit, error)
	// Update applies a change, and sets the time stamps that go with a new status.
	// A parent is completed with its last child, and reopened with it. Every move between statuses is allowed.
	// The status Deleted removes the task with its descendants.
	Update(id core.ItemID, change Change) (Edit, error)
	// Reset makes deferred and failing tasks pending, as Update would, but in one write.
	Reset(ids []core.ItemID) error

	// Log appends to the execution log.
	Log(entry LogEntry) error
	// ReadLog returns the log's entries, oldest first.
	ReadLog() ([]LogEntry, error)
	// Workflow returns the project's own instructions for agents, if it has any.
	Workflow() (string, error)
}

// IDKeeper is a Store that derives ids from its text, so that an edit would change them unless they are saved.
type IDKeeper interface {
	// KeepIDs saves the ids that the tasks have now, so that every process keeps them through later edits.
	KeepIDs() error
}
