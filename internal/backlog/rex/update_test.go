package rex

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"hench/internal/backlog"
	"hench/internal/core"
)

func TestUpdateTouchesOnlyItsFields(t *testing.T) {
	x := newFixture(t, files{"prd_tree/a.md": handWrittenItem})
	x.must(os.Chmod(x.file("prd_tree/a.md"), 0o640))
	x.update("7", backlog.Change{
		Status: new(backlog.Completed), Priority: new(backlog.Low), Tags: &[]string{"<a> & é"},
		BlockedBy: new([]core.ItemID{}), Started: time.Date(2001, 2, 3, 5, 0, 0, 0, time.FixedZone("", 3600)),
	})
	x.wantDisk(files{"prd_tree/a.md": replaced(t, handWrittenItem,
		"Pending  # for now\r\npriority: 'HIGH'\r\nblockedBy: 6\r\n",
		"completed  # for now\r\npriority: 'low'\r\ntags:\r\n  - \"<a> & é\"\r\n"+
			"startedAt: \"2001-02-03T04:00:00.000Z\"\r\ncompletedAt: \"NOW\"\r\nendedAt: \"NOW\"\r\n")})
	info, err := os.Stat(x.file("prd_tree/a.md"))
	x.must(err)
	if runtime.GOOS != "windows" {
		equal(t, info.Mode(), 0o640)
	}
}

func TestUpdateKeepsTheRow(t *testing.T) {
	before := sampleTree()
	before[featurePath] = replaced(t, before[featurePath], "[A](./a.md) | pending |", "[A](./a.md)   | pending   |")
	x := newFixture(t, before)
	x.update("a", backlog.Change{Status: new(backlog.Blocked), Title: new("x|y]\nz")})
	x.wantDisk(before.with(files{
		pathA:       replaced(t, itemText("a", "task", "blocked"), `"A"`, `"x|y]\nz"`),
		featurePath: replaced(t, before[featurePath], "[A](./a.md)   | pending", `[x\|y\] z](./a.md)   | blocked`),
	}))
	equal(t, x.setStatus("a", backlog.Blocked), backlog.Edit{})
}

func TestUpdateJSONInPlace(t *testing.T) {
	for name, style := range map[string]*strings.Replacer{
		"spaces":        strings.NewReplacer(),
		"tabs and CRLF": strings.NewReplacer("\n", "\r\n", "  ", "\t"),
	} {
		t.Run(name, func(t *testing.T) {
			x := newFixture(t, files{jsonFile: byteOrderMark + style.Replace(sampleJSON)})
			x.update("a", backlog.Change{Status: new(backlog.InProgress), Tags: &[]string{"<é>"}})
			x.update("b", backlog.Change{Priority: new(backlog.High), BlockedBy: new([]core.ItemID{})})
			x.add("a", backlog.Task{ID: "s", Title: "S", Level: backlog.LevelSubtask})
			want := replaced(t, sampleJSON, `"blockedBy": ["a"]`, `"priority": "high"`)
			want = replaced(t, want, "\"pending\",\n              \"odd\"", `"in_progress",
              "tags": [
                "<é>"
              ],
              "startedAt": "NOW",
              "children": [
                {
                  "id": "s",
                  "level": "subtask",
                  "title": "S",
                  "status": "pending"
                }
              ],
              "odd"`)
			x.wantDisk(files{jsonFile: byteOrderMark + style.Replace(want)})
		})
	}
}

func TestParentsFollowTheirChildren(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		x.setStatus("b", backlog.Deferred)
		equal(t, x.setStatus("a", backlog.Completed).Completed, nil)
		equal(t, x.setStatus("b", backlog.Completed).Completed, []core.ItemID{"f", "e"})
		equal(t, x.outline(), "e:completed(f:completed(a:completed b:completed))")
		entries, err := x.ReadLog()
		x.must(err)
		equal(t, len(entries), 2)
		equal(t, []any{entries[1].Event, entries[1].ItemID}, []any{"auto_completed", core.ItemID("e")})

		x.setStatus("a", backlog.Failing)
		equal(t, x.outline(), "e(f(a:failing b:completed))")

		x.setStatus("f", backlog.InProgress)
		x.setStatus("a", backlog.Completed)
		equal(t, x.outline(), "e(f:in_progress(a:completed b:completed))")

		x.setStatus("e", backlog.Completed)
		x.setStatus("a", backlog.Pending)
		equal(t, x.outline(), "e:completed(f:in_progress(a b:completed))")
	})
}

func TestUpdateRefuses(t *testing.T) {
	before := sampleTree().with(files{"prd_tree/twin.md": itemText("b", "task", "pending")})
	x := newFixture(t, before)
	for want, change := range map[string]backlog.Change{
		`status "done"`:        {Status: new(backlog.Status("done"))},
		`priority "urgent"`:    {Priority: new(backlog.Priority("urgent"))},
		`resolutionType "fix"`: {ResolutionType: new("fix")},
		"title is empty":       {Title: new(" \n")},
		"4 MB":                 {Description: new(strings.Repeat("x", 4<<20)), Status: new(backlog.Blocked)},
	} {
		_, err := x.Update("a", change)
		wantError(t, err, want)
	}
	_, err := x.Update("b", backlog.Change{Title: new("New")})
	wantError(t, err, "twin.md:2")
	_, err = x.Update("nope", backlog.Change{})
	equal(t, errors.Is(err, backlog.ErrNoTask), true)
	x.wantDisk(before)
}

func TestDelete(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		x.setStatus("a", backlog.Deleted)
		equal(t, x.outline(), "e(f(b))")
		equal(t, x.task("b").BlockedBy, nil)
		x.setStatus("f", backlog.Deleted)
		equal(t, x.outline(), "e")
		x.setStatus("e", backlog.Deleted)
		x.add("", backlog.Task{ID: "n", Title: "N", Level: backlog.LevelEpic})
		equal(t, x.outline(), "n")
	})
}

func TestDeleteKeepsWhatIsNotAnItem(t *testing.T) {
	x := newFixture(t, sampleTree().with(files{"prd_tree/e/f/notes.md": "---\n"}))
	_, err := x.Update("e", backlog.Change{Status: new(backlog.Deleted)})
	wantError(t, err, "cannot be read")

	x.put(files{"prd_tree/e/f/notes.md": "notes"})
	x.setStatus("e", backlog.Deleted)
	x.wantDisk(files{configFile: sampleConfig, metaFile: sampleTree()[metaFile], "prd_tree/e/f/notes.md": "notes"})
	equal(t, x.contents().Problems, nil)
}
