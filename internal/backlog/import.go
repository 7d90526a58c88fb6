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
	Tasks     int         `json:"tasks"`     // that were added
	Completed int         `json:"completed"` // of those
	Skipped   int         `json:"skipped"`   // since an earlier import has added them
}

// Grafter is a Store that can add many items for the cost of reading it once.
type Grafter interface {
	Graft(grafts []Graft) error
}

// Graft is new items, each with its id, level, status and Children, under a stored one or at the root.
type Graft struct {
	Parent core.ItemID
	Tasks  []*Task
}

// Open reports whether the graft gives its parent more work.
func (g Graft) Open() bool {
	return slices.ContainsFunc(g.Tasks, func(t *Task) bool { return !t.Status.Closed() })
}

// Import copies the tasks of a task file, under one epic. Their ids follow from the file's name
// and their own ids and titles, so a second import adds only what is missing.
func (b *Backlog) Import(from *View) (Imported, error) {
	if b.Relay != nil {
		return Imported{}, Refusef("an agent in a run cannot import tasks\nAdd them one at a time with `hench task add`.")
	}
	store, ok := b.Store.(Grafter)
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
		im.grafts = append(im.grafts, Graft{Tasks: []*Task{epic}})
	}

	if err := store.Graft(im.grafts); err != nil {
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

	grafts   []Graft
	finished []*Task // stored groups that are open, with nothing open under them
}

// copy gives an item the children that the store lacks, and the status that it will have there.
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
		im.grafts = append(im.grafts, Graft{task.ID, task.Children})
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
	case n.Optional && !n.Status.Closed(), n.waitsForItsTime():
		task.Status = Deferred
	case !n.IsUnit() && len(n.children) == 0 && task.Level != LevelFeature && !n.Status.Closed():
		task.Status = Deferred // as a task it would be run
	case !n.IsUnit() && len(n.children) > 0 && !n.Status.setAside():
		task.Status = "" // its children decide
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
