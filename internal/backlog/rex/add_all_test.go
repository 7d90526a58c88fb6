package rex

import (
	"testing"

	"hench/internal/backlog"
	"hench/internal/core"
)

func newTask(id core.ItemID, level backlog.Level, children ...*backlog.Task) *backlog.Task {
	return &backlog.Task{ID: id, Title: "Same title", Level: level, Status: backlog.Pending, Children: children}
}

func TestAddAllWritesWhatAddWould(t *testing.T) {
	batches := []backlog.Batch{
		{Parent: "a", Tasks: []*backlog.Task{newTask("s1", backlog.LevelSubtask), newTask("s2", backlog.LevelSubtask)}},
		{Parent: "f", Tasks: []*backlog.Task{newTask("c", backlog.LevelTask, newTask("s3", backlog.LevelSubtask)), newTask("d", backlog.LevelTask)}},
		{Tasks: []*backlog.Task{newTask("e2", backlog.LevelEpic, newTask("t", backlog.LevelTask))}},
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
		for _, batch := range batches {
			add(batch.Parent, batch.Tasks)
		}
		x.must(x.AddAll(batches))
		x.wantDisk(oneByOne.disk())
	})
}

func TestAddAllReopensAncestorsOnlyForOpenWork(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		x.setStatus("a", backlog.Completed)
		x.setStatus("b", backlog.Completed)
		done := newTask("c", backlog.LevelTask)
		done.Status = backlog.Completed
		x.must(x.AddAll([]backlog.Batch{{Parent: "f", Tasks: []*backlog.Task{done}}}))
		equal(t, x.task("e").Status, backlog.Completed)
		x.must(x.AddAll([]backlog.Batch{{Parent: "f", Tasks: []*backlog.Task{newTask("d", backlog.LevelTask)}}}))
		equal(t, x.task("e").Status, backlog.Pending)
	})
}

func TestAddAllWritesNothingIfItRefusesAnItem(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		before := x.disk()
		for want, bad := range map[string]*backlog.Task{
			"already used": newTask("c", backlog.LevelSubtask),
			"cannot hold":  newTask("t", backlog.LevelTask),
		} {
			wantError(t, x.AddAll([]backlog.Batch{{Parent: "f", Tasks: []*backlog.Task{newTask("c", backlog.LevelTask, bad)}}}), want)
			x.wantDisk(before)
		}
	})
}
