package rex

import (
	"path"
	"testing"

	"hench/internal/backlog"
	"hench/internal/core"
)

func TestFirstChildMakesAFolder(t *testing.T) {
	before := sampleTree()
	x := newFixture(t, before)
	x.add("a", backlog.Task{ID: "s", Title: "Step one", Level: backlog.LevelSubtask, Criteria: []string{"Works"}})
	want := before.with(files{
		featurePath:                  replaced(t, before[featurePath], "./a.md", "./a/index.md"),
		"prd_tree/e/f/a/index.md":    before[pathA] + tableText("| [Step one](./step-one.md) | pending |"),
		"prd_tree/e/f/a/step-one.md": replaced(t, itemText("s", "subtask", "pending", "acceptanceCriteria:", `  - "Works"`), `"S"`, `"Step one"`),
	})
	delete(want, pathA)
	x.wantDisk(want)

	x.setStatus("s", backlog.Deleted)
	x.wantDisk(before)
	equal(t, x.exists(".rex/prd_tree/e/f/a"), false)
}

func TestAddReopensAncestors(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		x.setStatus("a", backlog.Completed)
		x.setStatus("b", backlog.Completed)
		x.add("f", backlog.Task{ID: "c", Title: "C"})
		equal(t, x.outline(), "e(f(a:completed b:completed c))")
	})
}

func TestAddRefuses(t *testing.T) {
	eachForm(t, func(t *testing.T, x fixture) {
		before := x.disk()
		for _, tc := range []struct {
			parent core.ItemID
			task   backlog.Task
			want   string
		}{
			{"", backlog.Task{Title: "T"}, "a task needs a parent"},
			{"e", backlog.Task{Title: "T", Level: backlog.LevelEpic}, "cannot hold an item of level epic"},
			{"f", backlog.Task{Title: "T", Level: backlog.LevelSubtask}, "cannot hold an item of level subtask"},
			{"f", backlog.Task{Title: "T", Level: "story"}, `level "story"`},
			{"f", backlog.Task{Title: "T", ID: "a"}, "already used"},
			{"f", backlog.Task{}, "title is empty"},
			{"nope", backlog.Task{Title: "T"}, "no such task"},
		} {
			_, _, err := x.Add(tc.parent, tc.task)
			wantError(t, err, tc.want)
		}
		x.wantDisk(before)
	})
}

func TestSlugs(t *testing.T) {
	const long = "One two three four five six seven eight nine"
	ruleOne := files{"prd_tree/one-two-three-four-five-six-xyz123.md": "---\nid: xyz123\nlevel: epic\nstatus: pending\ntitle: " + long + "\n---\n"}
	two, one := files{metaFile: `{"slugRule":2}`}, files{metaFile: `{"slugRule":1}`}
	taken := files{"prd_tree/a.md": "note", "prd_tree/a-ab12cd/note": ""}
	for _, tc := range []struct {
		store       files
		title, want string
	}{
		{two, "  Café: ﬁx l’été! ", "cafe-fix-lete"},
		{two, "日本語", "untitled"},
		{two, "Index", "index-ab12cd"},
		{two, long, "one-two-three-four-five-six-seven"},
		{two.with(taken), "A", "a-ab12cd-2"},
		{one.with(taken), "A", "a-ab12cd-1"},
		{one, "Short", "short"},
		{one, long, "one-two-three-four-five-six-ab12cd"},
		{ruleOne, long, "one-two-three-four-five-six-ab12cd"},
		{files{configFile: sampleConfig}, long, "one-two-three-four-five-six-seven"},
	} {
		x := newFixture(t, tc.store)
		x.add("", backlog.Task{ID: "AB-12-cd-ef", Title: tc.title, Level: backlog.LevelEpic})
		equal(t, path.Base(x.task("AB-12-cd-ef").Place.File), tc.want+".md")
	}
	_, _, err := newFixture(t, files{metaFile: `{"slugRule":3}`}).Add("", backlog.Task{Title: "T", Level: backlog.LevelEpic})
	wantError(t, err, "slug rule 3")
}
