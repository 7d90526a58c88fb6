package taskfile

import (
	"testing"

	"hench/internal/backlog"
)

func TestAcceptingAFiledTaskLeavesAnOrdinaryOne(t *testing.T) {
	for _, c := range []struct{ name, text string }{
		{"TODO.md", "- [ ] a\n"},
		{"TODO.md", "* a\r\n* b\r\n"},
		{"prd.json", "{\n  \"userStories\": [\n    {\n      \"id\": \"US-1\",\n      \"title\": \"a\",\n      \"passes\": false\n    }\n  ]\n}\n"},
		{"tasks.json", `[{"title":"a"}]`},
		{"tasks.yaml", "tasks:\n  - title: a\n    completed: false\n"},
		{"tasks.yaml", "tasks:\n  - {title: a, completed: false}\n"},
	} {
		task := backlog.Task{Level: backlog.LevelTask, Title: "New", Description: "It is worth doing."}
		plain := open(t, newProject(t), c.name, map[string]string{c.name: c.text})
		_, _, err := plain.Add("", task)
		check(t, err)

		task.Filed = true
		f := open(t, newProject(t), c.name, map[string]string{c.name: c.text})
		id, _, err := f.Add("", task)
		check(t, err)
		clone := open(t, newProject(t), c.name, map[string]string{c.name: f.text()})
		for _, it := range clone.units() {
			same(t, it.Filed, it.ID == id)
		}
		_, err = clone.Update(id, backlog.Change{Accept: true})
		check(t, err)
		same(t, clone.text(), plain.text())
	}
}

func TestAFiledTaskCannotHideAnUnmarkedOne(t *testing.T) {
	const text = "- a\n- b\n"
	f := open(t, newProject(t), "TODO.md", map[string]string{"TODO.md": text})
	_, _, err := f.Add("", backlog.Task{Level: backlog.LevelTask, Title: "New", Description: "- [ ] Inner", Filed: true})
	if err == nil {
		t.Fatalf("the task was added:\n%s", f.text())
	}
	same(t, f.text(), text)
}
