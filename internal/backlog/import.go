package backlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"hench/internal/core"
)

// Imported is the effect of an import.
type Imported struct {
	Epic      core.ItemID `json:"epic"`
	Tasks     int         `json:"tasks"`     // how many tasks were added
	Completed int         `json:"completed"` // how many of the added tasks are completed
	Skipped   int         `json:"skipped"`   // how many tasks an earlier import had added
}

// BatchAdder is a Store that can add many items in one write.
type BatchAdder interface {
	AddAll(batches []Batch) error
}

// Batch is a list of new items to add under a stored parent, or at the root.
// Each item has its id, level, status and children.
type Batch struct {
	Parent core.ItemID
	Tasks  []*Task
}

// HasOpenWork reports whether the batch gives its parent more work.
func (b Batch) HasOpenWork() bool {
	return slices.ContainsFunc(b.Tasks, func(t *Task) bool { return !t.Status.Closed() })
}

// Import copies the tasks of a task file into a Rex store, under one epic.
// Each new id is derived from the file's name and the task's id and title, so a second import adds only what is missing.
func (b *Backlog) Import(from *View) (Imported, error) {
	if b.Relay != nil {
		return Imported{}, Refusef("an agent in a run cannot import tasks\nAdd them one at a time with `hench task add`.")
	}
	store, ok := b.Store.(BatchAdder)
	if !ok {
		return Imported{}, Refusef("tasks can be imported only into a Rex store")
	}
	to, err := b.load(false)
	if err != nil {
		return Imported{}, err
	}
	file := from.File()
	im := &importer{from: from.index, unaccepted: from.AwaitsAcceptance, present: to.byID, name: file.Name, follows: from.index.stageBlockers()}
	im.Epic = im.uuid("")
	epic := &Task{ID: im.Epic, Level: LevelEpic, Title: file.Name, Description: file.Notes}
	im.copy(epic, from.index.roots)
	if im.present[epic.ID] == nil {
		im.batches = append(im.batches, Batch{Tasks: []*Task{epic}})
	}

	if err := store.AddAll(im.batches); err != nil {
		return Imported{}, fmt.Errorf("import %s: %w", file.Name, err)
	}
	for _, group := range im.finished {
		if _, err := b.Store.Update(group.ID, Change{Status: new(Completed)}); err != nil {
			return Imported{}, fmt.Errorf("complete %q: %w", group.Title, err)
		}
	}
	return im.Imported, b.log("items_imported", im.Epic, fmt.Sprintf("%d tasks from %s", im.Tasks, file.Name))
}

// importer works out what an import has to write.
type importer struct {
	Imported
	from       *index
	unaccepted func(*Task) bool
	name       string
	present    map[core.ItemID]*node
	follows    map[int][]*node // what each stage waits for

	batches  []Batch
	finished []*Task // stored groups that are open, with nothing open under them
}

// copy gives task the children that the store lacks, and the status that it will have in the store.
func (im *importer) copy(task *Task, children []*node) {
	allClosed := true
	for _, n := range children {
		child := im.convert(n, task.Level)
		im.copy(child, n.children)
		if im.present[child.ID] == nil {
			task.Children = append(task.Children, child)
		}
		allClosed = allClosed && child.Status.Closed()
	}

	stored := im.present[task.ID]
	if stored != nil {
		task.Status = stored.Status
	}
	followsChildren := len(children) > 0 && (task.Status == Completed || task.Status == "")
	switch {
	case allClosed && (followsChildren || len(children) > 0 && !task.IsUnit()):
		task.Status = Completed
	case followsChildren:
		task.Status = Pending
	}

	im.count(task, stored != nil)
	if stored != nil && len(task.Children) > 0 {
		im.batches = append(im.batches, Batch{task.ID, task.Children})
	}
	if stored != nil && stored.Status != Completed && task.Status == Completed {
		im.finished = append(im.finished, task)
	}
}

func (im *importer) count(task *Task, stored bool) {
	switch {
	case !task.IsUnit():
	case stored:
		im.Skipped++
	case task.Status == Completed:
		im.Completed++
		im.Tasks++
	default:
		im.Tasks++
	}
}

func (im *importer) uuid(key string) core.ItemID {
	return core.ItemID(uuid.NewSHA1(uuid.NameSpaceURL, []byte("hench:"+im.name+"\n"+key)).String())
}

func (im *importer) id(n *node) core.ItemID {
	if n.duplicate {
		return im.uuid(fmt.Sprint(n.ID, "\n", n.Place))
	}
	return im.uuid(string(n.ID) + "\n" + n.Title)
}

func (im *importer) convert(n *node, under Level) *Task {
	task := &Task{
		ID: im.id(n), Level: LevelSubtask, Title: n.Title, Status: n.Status, Priority: n.Priority,
		Criteria: n.Criteria, Tags: n.Tags, FailureReason: n.FailureReason,
		Description: strings.TrimSpace(fmt.Sprintf("%s\n\nFrom %s, id %s.", strings.TrimSpace(n.Description+"\n\n"+n.Body), n.Place.File, n.ID)),
	}
	switch {
	case under == LevelEpic && !n.IsUnit():
		task.Level = LevelFeature
	case under == LevelEpic || under == LevelFeature:
		task.Level = LevelTask
	}
	switch {
	case im.unaccepted(n.Task) && !n.Status.Closed():
		task.Status = Blocked
	case n.Optional && !n.Status.Closed(), n.isPostponed():
		task.Status = Deferred
	case !n.IsUnit() && len(n.children) == 0 && task.Level != LevelFeature && !n.Status.Closed():
		task.Status = Deferred // an empty group would be run if it became a pending task
	case !n.IsUnit() && len(n.children) > 0 && !n.Status.setAside():
		task.Status = "" // copy derives the status from the children
	}

	for _, id := range n.BlockedBy {
		if blocker := im.from.byID[id]; blocker != nil {
			id = im.id(blocker)
		}
		task.BlockedBy = append(task.BlockedBy, id)
	}
	if !n.Status.Closed() {
		for _, earlier := range im.follows[n.Stage] {
			task.BlockedBy = append(task.BlockedBy, im.id(earlier))
		}
	}
	return task
}
