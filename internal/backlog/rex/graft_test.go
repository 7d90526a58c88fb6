package rex

import (
	"testing"

	"hench/internal/backlog"
	"hench/internal/core"
)

func sprig(id core.ItemID, level backlog.Level, children ...*backlog.Task) *backlog.Task {
	return &backlog.Task{ID: id, Title: "Same title", Level: level, Status: backlog.Pending, Children: children}
}

func TestGraftWritesWhatAddWould(t *testing.T) {
	grafts := []backlog.Graft{
		{Parent: "a", Tasks: []*backlog.Task{sprig("s1", backlog.LevelSubtask), sprig("s2", backlog.LevelSubtask)}},
		{Parent: "f", Tasks: []*backlog.Task{sprig("c", backlog.LevelTask, sprig("s3", backlog.LevelSubtask)), sprig("d", backlog.LevelTask)}},
		{Tasks: []*backlog.Task{sprig("e2", backlog.LevelEpic, sprig("t", backlog.LevelTask))}},
	}
	eachForm(t, func(t *testing.T, x fixture) {
		oneByOne := newFixture(t, x.disk())
		var add func(parent core.ItemID, tasks []*backlog.Task)
		add = func(parent core.ItemID, tasks []*backlog.Task) {
			for _, task := range tasks {
				oneByOne.add(parent, *task)
				add(task.ID, task.Children)
			}
		}
		for _, graft := range grafts {
			add(graft.Parent, graft.Tasks)
		}
		x.must(x.Graft(grafts))
		x.wantDisk(oneByOne.disk())
	})
}

func TestGraftReopensAncestorsOnlyForOpenWork(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		x.setStatus("a", backlog.Completed)
		x.setStatus("b", backlog.Completed)
		done := sprig("c", backlog.LevelTask)
		done.Status = backlog.Completed
		x.must(x.Graft([]backlog.Graft{{Parent: "f", Tasks: []*backlog.Task{done}}}))
		equal(t, x.task("e").Status, backlog.Completed)
		x.must(x.Graft([]backlog.Graft{{Parent: "f", Tasks: []*backlog.Task{sprig("d", backlog.LevelTask)}}}))
		equal(t, x.task("e").Status, backlog.Pending)
	})
}

func TestGraftWritesNothingIfItRefusesAnItem(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		before := x.disk()
		for want, bad := range map[string]*backlog.Task{
			"already used": sprig("c", backlog.LevelSubtask),
			"cannot hold":  sprig("t", backlog.LevelTask),
		} {
			wantError(t, x.Graft([]backlog.Graft{{Parent: "f", Tasks: []*backlog.Task{sprig("c", backlog.LevelTask, bad)}}}), want)
			x.wantDisk(before)
		}
	})
}
