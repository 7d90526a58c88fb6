package rex

import (
	"os"
	"strings"
	"testing"

	"hench/internal/backlog"
	"hench/internal/core"
)

func (x fixture) checkpoint() backlog.Checkpoint {
	x.t.Helper()
	c, err := x.Checkpoint()
	x.must(err)
	return c
}

func (x fixture) repair(c backlog.Checkpoint, current core.ItemID) []string {
	x.t.Helper()
	undone, err := c.Repair(current)
	x.must(err)
	equal(x.t, x.contents().Problems, nil)
	return undone
}

func (x fixture) log(event string, id core.ItemID, detail string) {
	x.t.Helper()
	x.must(x.Log(backlog.LogEntry{Event: event, ItemID: id, Detail: detail}))
}

func TestRepairRestoresEveryByte(t *testing.T) {
	remove := func(name string) func(fixture) { return func(x fixture) { x.must(os.RemoveAll(x.file(name))) } }
	replace := func(name, old, with string) func(fixture) { return func(x fixture) { x.replace(name, old, with) } }
	tree := sampleTree().with(files{"workflow.md": "Rules", "prd_tree/e/notes.md": "notes", "prd_tree/e/f/plan.png": "\x89PNG"})
	document := files{configFile: sampleConfig, jsonFile: sampleJSON}
	for name, tc := range map[string]struct {
		before files
		agent  func(fixture)
	}{
		"completed by hand":  {tree, replace(pathA, `"pending"`, "Completed\ncompletedAt: today")},
		"current deferred":   {tree, replace(pathA, "pending", "deferred")},
		"other completed":    {tree, replace(pathB, "pending", "completed")},
		"unknown status":     {tree, replace(pathA, "pending", "done")},
		"id changed":         {tree, replace(pathA, `"a"`, `"z"`)},
		"file emptied":       {tree, func(x fixture) { x.put(files{pathA: ""}) }},
		"file removed":       {tree, remove(pathA)},
		"index removed":      {tree, remove(epicPath)},
		"index garbled":      {tree, replace(featurePath, "\n---\n", "\n")},
		"folder removed":     {tree, remove("prd_tree/e/f")},
		"everything removed": {tree, remove("")},
		"config garbled":     {tree, replace(configFile, "}", "")},
		"schema changed":     {tree, replace(configFile, "v1", "v2")},
		"json removed":       {document, remove("")},
		"json garbled":       {document, replace(jsonFile, "]", "")},
		"json completed":     {document, replace(jsonFile, `"pending", "b`, `"completed", "completedAt": "today", "b`)},
		"json parent broken": {document, replace(jsonFile, `"feature"`, `"story"`)},
		"json id removed":    {document, replace(jsonFile, `"id": "a",`, "")},
		"json item removed":  {document, func(x fixture) { x.update("b", backlog.Change{Status: new(backlog.Deleted)}) }},
		"json all removed":   {document, func(x fixture) { x.put(files{jsonFile: "{\n  \"schema\": \"rex/v1\",\n  \"items\": []\n}\n"}) }},
	} {
		t.Run(name, func(t *testing.T) {
			x := newFixture(t, tc.before)
			x.log("status_changed", "a", "pending → completed") // too early to excuse anything
			c := x.checkpoint()
			equal(t, x.repair(c, "a"), nil)
			tc.agent(x)
			if len(x.repair(c, "a")) == 0 {
				t.Error("nothing was reported")
			}
			x.wantDisk(tc.before)
			equal(t, x.repair(c, "a"), nil)
		})
	}
}

func TestRepairKeepsWhatToolsAndUsersDid(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		x.log("item_added", "a", "")
		c := x.checkpoint()
		x.must(os.Rename(x.file(logFile), x.file(oldLogFile)))
		x.add("b", backlog.Task{ID: "s", Title: "S", Level: backlog.LevelSubtask})
		x.update("b", backlog.Change{Title: new("New"), Status: new(backlog.Blocked)})
		x.setStatus("a", backlog.Completed)
		x.log("item_updated", "a", "Updated: status, completedAt")
		equal(t, x.repair(c, "a"), nil)
		equal(t, x.task("a").Status, backlog.Completed)

		x.setStatus("f", backlog.Deleted)
		x.log("item_deleted", "f", "")
		equal(t, x.repair(c, "a"), nil)
		equal(t, x.outline(), "e")
	})
}

func TestRepairGoesByTheLoggedStatus(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		c := x.checkpoint()
		x.log("status_changed", "a", "pending → blocked (forced)")
		x.log("item_updated", "a", "Updated: title")
		x.setStatus("a", backlog.Completed)
		x.setStatus("b", backlog.Completed) // which completes the parents, on the strength of a
		x.log("status_changed", "b", "pending → completed")
		x.repair(c, "a")
		equal(t, x.outline(), "e(f(a:blocked b:completed))")
	})
}

func TestRepairFollowsMoves(t *testing.T) {
	x := newFixture(t, sampleTree().with(files{"prd_tree/e/f/notes.md": "notes"}))
	c := x.checkpoint()
	x.must(os.Rename(x.file("prd_tree/e"), x.file("prd_tree/moved")))
	x.must(os.Rename(x.file("prd_tree/moved/f/b.md"), x.file("prd_tree/moved/b.md")))
	equal(t, x.repair(c, "a"), nil)

	x.put(files{"prd_tree/moved/f/a.md": itemText("new", "task", "pending")})
	equal(t, len(x.repair(c, "a")), 1)
	equal(t, x.outline(), "e(f(a new) b)")
	equal(t, x.exists(".rex/prd_tree/e"), false)
}

func TestRepairAfterAChangeOfShape(t *testing.T) {
	x := newFixture(t, sampleTree())
	c := x.checkpoint()
	x.add("a", backlog.Task{ID: "s", Title: "S", Level: backlog.LevelSubtask})
	x.put(files{"prd_tree/e/f/a/index.md": "gone"})
	x.repair(c, "a")
	equal(t, x.outline(), "e(f(a(s) b))")

	c = x.checkpoint()
	x.setStatus("s", backlog.Deleted)
	x.setStatus("b", backlog.Deleted)
	x.repair(c, "a")
	equal(t, x.outline(), "e(f(a(s) b))")
	equal(t, strings.Count(x.disk()[featurePath], "](./"), 2)
}
