package taskfile

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hench/internal/backlog"
)

// eachSample runs a test on each format, as it is and as Windows may save it.
func eachSample(t *testing.T, test func(t *testing.T, f fixture, name string, files map[string]string)) {
	plain, stores := samples(t)
	windows := maps.Clone(plain)
	for name, text := range plain {
		if !strings.HasSuffix(name, ".want") {
			windows[name] = byteOrderMark + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\r\n")
		}
	}
	for _, name := range stores {
		for form, files := range map[string]map[string]string{"plain": plain, "windows": windows} {
			t.Run(name+"/"+form, func(t *testing.T) {
				t.Parallel()
				test(t, open(t, newProject(t), name, files), name, files)
			})
		}
	}
}

func TestRead(t *testing.T) {
	eachSample(t, func(t *testing.T, f fixture, name string, files map[string]string) {
		same(t, f.describe(), files[name+".want"])
		first, _ := f.Load()
		again, _ := f.Load()
		same(t, first, again)
	})
}

func TestCompletionIsWrittenInTheFormatsWay(t *testing.T) {
	stamp := regexp.MustCompile(`2\d{3}-\d\d-\d\d[T ][\d:]+Z?`)
	eachSample(t, func(t *testing.T, f fixture, _ string, files map[string]string) {
		for _, id := range f.openIDs() {
			f.set(id, backlog.Completed)
		}
		same(t, len(f.openIDs()), 0)
		for _, file := range f.doc.files {
			if want, ok := files[file.name+".done"]; ok {
				same(t, stamp.ReplaceAllString(f.get(file.name), "NOW"), want)
			}
		}
	})
}

func TestReopeningRestoresEveryByte(t *testing.T) {
	eachSample(t, func(t *testing.T, f fixture, _ string, _ map[string]string) {
		before := f.text()
		for _, id := range f.openIDs() {
			f.set(id, backlog.Completed)
			f.set(id, backlog.Pending)
			same(t, f.text(), before)
		}
	})
}

func TestEveryStatusIsKept(t *testing.T) {
	eachSample(t, func(t *testing.T, f fixture, name string, _ map[string]string) {
		id := f.openIDs()[0]
		for _, status := range []backlog.Status{backlog.Deferred, backlog.Failing, backlog.Completed, backlog.Blocked, backlog.Cancelled, backlog.Pending} {
			f.set(id, status)
			same(t, open(t, f.project, name, nil).doc.byID[id].Status, status)
		}
	})
}

func TestAddAndRetitle(t *testing.T) {
	const title = `Say "hi": <b> & #1`
	eachSample(t, func(t *testing.T, f fixture, _ string, _ map[string]string) {
		before, first := f.text(), f.openIDs()[0]
		id, _, err := f.Add("", backlog.Task{Level: backlog.LevelTask, Title: title, Description: "One\n\nTwo", Criteria: []string{"It greets"}})
		if f.doc.add == nil {
			_, refused := errors.AsType[*backlog.RequestError](err)
			same(t, refused && f.text() == before, true)
		} else {
			check(t, err)
			it := f.doc.byID[id]
			same(t, it.Title, title)
			all := it.Description + it.Body + strings.Join(it.Criteria, "")
			same(t, strings.HasPrefix(all, "One\n\nTwo") && strings.Contains(all, "It greets"), true)
		}
		if _, err = f.Update(first, backlog.Change{Title: new("Quite: other")}); f.doc.advice == "" {
			check(t, err)
			same(t, f.doc.byID[first].Title, "Quite: other")
		}
	})
}

func TestWritesKeepModeAndLink(t *testing.T) {
	p := newProject(t)
	target := filepath.Join(t.TempDir(), "list")
	check(t, os.WriteFile(target, []byte("- [X] a\n- [ ] b"), 0o600))
	if os.Symlink(target, filepath.Join(p.Root, "TODO.md")) != nil {
		t.Skip("links cannot be made here")
	}
	f := open(t, p, "TODO.md", nil)
	f.set(f.openIDs()[0], backlog.Completed)
	data, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	same(t, string(data), "- [X] a\n- [X] b")
	same(t, info.Mode().Perm(), 0o600)
	same(t, len(f.Paths()), 0)
}

func TestFilesThatCannotBeRun(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "holds no task",
		"```\n- [ ] a\n":          "x:1: this code fence is never closed",
		"** TODO a\n":             "x:1: an Org heading looks like work",
		"{\n\"userStories\": [}":  "x:2: this is not JSON",
		`{"userStories": []}`:     "holds no task",
		"tasks:\n  build: make\n": "holds no task",
		"\xff\xfe-\x00 \x00":      "not UTF-8",
		`{"master": {"tasks": []}, "dev": {"tasks": [{"id": 1}]}}`: "--tasks 'x#dev'",
	} {
		p := newProject(t)
		fixture{&Store{project: p}, t}.put("x", text)
		if _, err := Open(p, "x"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestReopeningAfterACrashRestoresEveryByte(t *testing.T) {
	eachSample(t, func(t *testing.T, f fixture, name string, _ map[string]string) {
		id := f.openIDs()[0]
		before, described := f.text(), f.describe()
		check(t, f.KeepIDs())
		f.set(id, backlog.Completed)

		store, err := Recover(f.project, name)
		check(t, err)
		next := fixture{store, t}
		next.set(id, backlog.Pending)
		same(t, next.describe(), described)
		if !next.isFolder { // whose files keep the time of their last change
			same(t, next.text(), before)
		}
	})
}

func TestPutBack(t *testing.T) {
	const saved = `{"userStories":[{"id":"S1","title":"a","passes":false}]}`
	const edited = `{"userStories":[{"id":"S2","title":"b","passes":false}]}`
	for _, c := range []struct {
		name, left, want string
		kept             int
	}{
		{"readable", edited, edited, 0},
		{"unreadable", "{ oops", saved, 1},
		{"deleted", "", saved, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := open(t, newProject(t), "x", map[string]string{"x": saved})
			f.set("S1", backlog.Completed)
			check(t, os.Remove(f.path))
			if c.left != "" {
				f.put("x", c.left)
			}
			check(t, PutBack(f.project, "x"))
			same(t, f.get("x"), c.want)

			kept, err := filepath.Glob(f.statePath("spoilt-*"))
			check(t, err)
			same(t, len(kept), c.kept)
			for _, path := range kept {
				text, err := os.ReadFile(path)
				check(t, err)
				same(t, string(text), c.left)
			}
		})
	}
}

func TestATaskKeepsItsIDAmongTwins(t *testing.T) {
	for _, c := range []struct {
		name, before string
		task         int
		edited, want string
	}{
		{"twin added above", "- [ ] a\n- [ ] t\n", 1, "- [ ] t\n- [ ] a\n- [ ] t\n", "- [ ] t\n- [ ] a\n- [x] t\n"},
		{"twin removed", "- [ ] t\n- [ ] a\n- [ ] t\n- [ ] b\n- [ ] t\n", 2, "- [ ] a\n- [ ] t\n- [ ] b\n- [ ] t\n", "- [ ] a\n- [x] t\n- [ ] b\n- [ ] t\n"},
		{"twin ticked", "- [ ] t\n- [ ] t\n- [ ] t\n", 1, "- [x] t\n- [ ] t\n- [ ] t\n", "- [x] t\n- [x] t\n- [ ] t\n"},
		{"done twin moved down", "- [x] t\n- [ ] t\n", 1, "- [ ] t\n- [x] t\n", "- [x] t\n- [x] t\n"},
		{"headings swapped", "# A\n- [ ] t\n# B\n- [ ] t\n", 0, "# B\n- [ ] t\n# A\n- [ ] t\n", "# B\n- [ ] t\n# A\n- [x] t\n"},
		{"moved to another heading", "# A\n- [ ] t\n# B\n- [ ] t\n", 0, "# B\n- [ ] t\n# C\n- [ ] t\n", "# B\n- [ ] t\n# C\n- [x] t\n"},
		{"moved past its twin", "- [ ] t\n- [ ] a\n- [ ] t\n- [ ] b\n", 0, "- [ ] a\n- [ ] t\n- [ ] b\n- [ ] t\n", "- [ ] a\n- [ ] t\n- [ ] b\n- [x] t\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := open(t, newProject(t), "x", map[string]string{"x": c.before})
			id := f.units()[c.task].ID
			check(t, f.KeepIDs())
			f.put("x", c.edited)
			open(t, f.project, "x", nil).set(id, backlog.Completed) // another process
			same(t, f.get("x"), c.want)
		})
	}
}

func TestFind(t *testing.T) {
	f := fixture{&Store{project: newProject(t)}, t}
	for name, text := range map[string]string{
		"README.md": "- [ ] a", "PRD.md": "Only prose", "tasks.yaml": "tasks: {{ .x", "docs/plans/notes.md": "- [ ] a",
		"docs/plans/completed/a.md": "### Task 1: a\n- [x] a", "openspec/changes/archive/a/tasks.md": "- [ ] 1.1 a",
		"todo.md": "- [ ] a", "scripts/ralph/prd.json": "{ broken", ".kiro/specs/a/tasks.md": "- [ ] 1. a",
	} {
		f.put(name, text)
	}
	var text string
	all, _ := Find(f.project)
	for _, found := range all {
		text += found.Name + " "
	}
	same(t, text, "todo.md scripts/ralph/prd.json .kiro/specs/a/tasks.md ")
}
