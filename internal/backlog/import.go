package backlog

import (
	"cmp"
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

// Import copies the tasks of a task file, under one epic. Their ids follow from the file's name
// and their own ids and titles, so a second import adds only what is missing.
func (b *Backlog) Import(from *View) (Imported, error) {
	to, err := b.load(false)
	if err != nil {
		return Imported{}, err
	}
	file := from.index.contents.File
	im := &importer{Backlog: b, from: from.index, present: to.byID, name: file.Name, follows: from.index.stageBlockers()}
	im.Epic = im.uuid("")
	epic := Task{ID: im.Epic, Level: LevelEpic, Title: file.Name, Description: file.Notes}
	var roots []*node
	for _, t := range from.index.contents.Roots {
		roots = append(roots, from.index.node(t))
	}
	if _, err := im.copy("", epic, roots); err != nil {
		return im.Imported, err
	}
	return im.Imported, b.log("items_imported", im.Epic, fmt.Sprintf("%d tasks from %s", im.Tasks, file.Name))
}

type importer struct {
	*Backlog
	Imported
	from    *index
	name    string
	present map[core.ItemID]*node
	follows map[int][]*node // what each stage waits for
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

// copy adds an item and what lies under it, and returns its status.
func (im *importer) copy(parent core.ItemID, task Task, children []*node) (Status, error) {
	if old := im.present[task.ID]; old != nil {
		if task.Status = old.Status; task.IsUnit() {
			im.Skipped++
		}
	} else if _, _, err := im.Store.Add(parent, task); err != nil {
		return "", fmt.Errorf("import %q: %w", task.Title, err)
	} else if task.IsUnit() {
		if im.Tasks++; task.Status == Completed {
			im.Completed++
		}
	}

	done := len(children) > 0
	for _, child := range children {
		status, err := im.copy(task.ID, im.convert(child, task.Level), child.children)
		if err != nil {
			return "", err
		}
		done = done && status.Closed()
	}
	// Adding a child opens its parent, so a group is closed last.
	if done && (!task.IsUnit() || task.Status == Completed || task.Status == "") {
		_, err := im.Store.Update(task.ID, Change{Status: new(Completed)})
		return Completed, err
	}
	return task.Status, nil
}

func (im *importer) convert(n *node, under Level) Task {
	task := Task{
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

// stageBlockers restates the stages as dependencies: each waits for the open tasks of the nearest
// one before it that has any. Where those are a whole group, it waits for the group, which keeps the lists short.
func (x *index) stageBlockers() map[int][]*node {
	staged := slices.DeleteFunc(slices.Clone(x.nodes), func(n *node) bool { return n.Stage == 0 })
	slices.SortStableFunc(staged, func(a, b *node) int { return cmp.Compare(a.Stage, b.Stage) })

	blockers := map[int][]*node{}
	var earlier []*node
	for len(staged) > 0 {
		first, size := staged[0], 1
		for size < len(staged) && staged[size].Stage == first.Stage {
			size++
		}
		stage := staged[:size]
		staged, blockers[first.Stage] = staged[size:], earlier

		open := slices.DeleteFunc(slices.Clone(stage), func(n *node) bool { return n.status.Closed() || n.Optional })
		neverCompletes := func(n *node) bool { return n.status == Cancelled || n.Optional }
		switch {
		case len(open) > 1 && first.parent != nil && slices.Equal(stage, first.parent.children) && !slices.ContainsFunc(stage, neverCompletes):
			earlier = []*node{first.parent}
		case len(open) > 0:
			earlier = open
		}
	}
	return blockers
}
