package rex

import (
	"errors"
	"testing"

	"hench/internal/backlog"
)

const (
	sectionsText = "---\nid: t\nlevel: task\ntitle: T\nstatus: pending\n---\n\n" +
		"## Subtask: One\n\n**ID:** `s1`\n**Status:** completed\n**Priority:** high\n\nDo it.\n\n" +
		"**Acceptance Criteria**\n- Works\n\n---\n\n## Subtask: Two\n\n**ID:** `s2`\n"

	carrierText = "---\nid: t\nlevel: task\ntitle: T\nstatus: pending\n" +
		"__parentId: f\n__parentLevel: feature\n__parentStatus: pending\n__parentTitle: F\n" +
		"__parent__parentId: e\n__parent__parentLevel: epic\n__parent__parentStatus: blocked\n__parent__parentTitle: E\n---\n"
)

func TestSubtaskSections(t *testing.T) {
	x := newFixture(t, files{"prd_tree/t.md": sectionsText})
	equal(t, x.outline(), "t(s1:completed s2)")
	one := x.task("s1")
	equal(t, []any{one.Title, one.Priority, one.Description, one.Criteria, one.Place.Line},
		[]any{"One", backlog.High, "Do it.", []string{"Works"}, 8})

	_, err := x.Update("s2", backlog.Change{Tags: &[]string{"x"}})
	equal(t, errors.Is(err, errOldForm), true)
	x.setStatus("s2", backlog.Completed)
	equal(t, x.outline(), "t:completed(s1:completed s2:completed)")
	x.setStatus("s1", backlog.Deleted)
	x.add("t", backlog.Task{ID: "s3", Title: "Three", Level: backlog.LevelSubtask})
	equal(t, x.outline(), "t(s3 s2:completed)")
}

func TestCarriedParents(t *testing.T) {
	x := newFixture(t, files{"prd_tree/t/index.md": carrierText})
	equal(t, x.outline(), "e:blocked(f(t))")
	_, _, err := x.Add("f", backlog.Task{Title: "New"})
	equal(t, errors.Is(err, errOldForm), true)
	_, err = x.Update("t", backlog.Change{Status: new(backlog.Deleted)})
	equal(t, errors.Is(err, errOldForm), true)

	x.setStatus("t", backlog.Completed)
	equal(t, x.outline(), "e:blocked(f:completed(t:completed))")
}

func TestAddUnderLoneFile(t *testing.T) {
	x := newFixture(t, files{"prd_tree/e/named.md": itemText("e", "epic", "pending")})
	x.add("e", backlog.Task{ID: "a", Title: "A"})
	equal(t, x.outline(), "e(a)")
}
