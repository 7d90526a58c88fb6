package rex

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hench/internal/backlog"
	"hench/internal/core"
)

// files maps paths within the Rex folder to their text.
type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// fixture is a store in a folder of its own.
type fixture struct {
	*Store
	t tester
}

func newFixture(t *testing.T, content files) fixture {
	t.Helper()
	return fixtureIn(t, t.TempDir(), content)
}

func fixtureIn(t tester, root string, content files) fixture {
	t.Helper()
	x := fixture{newStore(root, ".rex"), t}
	x.put(content)
	return x
}

func (x fixture) must(err error) {
	x.t.Helper()
	if err != nil {
		x.t.Fatalf("unexpected error: %v", err)
	}
}

func (x fixture) file(name string) string { return x.abs(x.path(name)) }

func (x fixture) put(content files) {
	x.t.Helper()
	for name, text := range content {
		x.must(os.MkdirAll(filepath.Dir(x.file(name)), 0o777))
		x.must(os.WriteFile(x.file(name), []byte(text), 0o666))
	}
}

func (x fixture) replace(name, old, with string) {
	x.t.Helper()
	x.put(files{name: replaced(x.t, x.disk()[name], old, with)})
}

// disk returns the store's files, less the log.
func (x fixture) disk() files {
	x.t.Helper()
	found := files{}
	root := os.DirFS(x.abs(x.dir))
	x.must(fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || name == logFile {
			return err
		}
		data, err := fs.ReadFile(root, name)
		found[name] = string(data)
		return err
	}))
	return found
}

// wantDisk compares all files, with NOW for each time stamp that the store made.
func (x fixture) wantDisk(want files) {
	x.t.Helper()
	stamps := regexp.MustCompile(`20[2-9]\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z`)
	got := x.disk()
	equal(x.t, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	for name, text := range got {
		if text = stamps.ReplaceAllString(text, "NOW"); text != want[name] {
			x.t.Fatalf("%s:\n got %q\nwant %q", name, text, want[name])
		}
	}
}

func (x fixture) contents() *backlog.Contents {
	x.t.Helper()
	c, err := x.Load()
	x.must(err)
	return c
}

func (x fixture) task(id core.ItemID) *backlog.Task {
	x.t.Helper()
	problems := x.contents().Problems
	it, err := x.last.find(id)
	if err != nil {
		x.t.Fatalf("%v; problems: %v", err, problems)
	}
	return it.task
}

// outline draws the hierarchy, as in "e(a b:completed)", with the status of what is not pending.
func (x fixture) outline() string {
	x.t.Helper()
	var draw func([]*backlog.Task) string
	draw = func(tasks []*backlog.Task) string {
		var parts []string
		for _, t := range tasks {
			part := string(t.ID)
			if t.Status != backlog.Pending {
				part += ":" + string(t.Status)
			}
			if len(t.Children) > 0 {
				part += "(" + draw(t.Children) + ")"
			}
			parts = append(parts, part)
		}
		return strings.Join(parts, " ")
	}
	return draw(x.contents().Roots)
}

func (x fixture) update(id core.ItemID, change backlog.Change) backlog.Edit {
	x.t.Helper()
	edit, err := x.Update(id, change)
	x.must(err)
	return edit
}

func (x fixture) setStatus(id core.ItemID, status backlog.Status) backlog.Edit {
	x.t.Helper()
	return x.update(id, backlog.Change{Status: &status})
}

func (x fixture) add(parent core.ItemID, task backlog.Task) backlog.Edit {
	x.t.Helper()
	_, edit, err := x.Add(parent, task)
	x.must(err)
	return edit
}

func equal[T any](t tester, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %#v\nwant %#v", got, want)
	}
}

func wantError(t tester, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

func replaced(t tester, text, old, with string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("no %q in %q", old, text)
	}
	return strings.Replace(text, old, with, 1)
}

// itemText is a file as Rex writes it. The title is the id in upper case.
func itemText(id, level, status string, more ...string) string {
	head := fmt.Sprintf("---\nid: %q\nlevel: %q\ntitle: %q\nstatus: %q", id, level, strings.ToUpper(id), status)
	return strings.Join(slices.Concat([]string{head}, more, []string{"---\n"}), "\n")
}

func tableText(rows ...string) string {
	return "\n## Children\n\n| Title | Status |\n|-------|--------|\n" + strings.Join(rows, "\n") + "\n"
}

const (
	epicPath    = "prd_tree/e/index.md"
	featurePath = "prd_tree/e/f/index.md"
	pathA       = "prd_tree/e/f/a.md"
	pathB       = "prd_tree/e/f/b.md"

	sampleOutline = "e(f(a b))"
	sampleConfig  = `{"schema":"rex/v1","project":"p","adapter":"file"}`
)

func sampleTree() files {
	return files{
		configFile:  sampleConfig,
		metaFile:    `{"title":"PRD","slugRule":2}`,
		epicPath:    itemText("e", "epic", "pending") + tableText("| [F](./f/index.md) | pending |"),
		featurePath: itemText("f", "feature", "pending") + tableText("| [A](./a.md) | pending |", "| [B](./b.md) | pending |"),
		pathA:       itemText("a", "task", "pending"),
		pathB:       itemText("b", "task", "pending", "blockedBy:", `  - "a"`),
	}
}

const sampleJSON = `{
  "schema": "rex/v1",
  "items": [
    {
      "id": "e",
      "level": "epic",
      "title": "E",
      "status": "pending",
      "children": [
        {
          "id": "f",
          "level": "feature",
          "title": "F",
          "status": "pending",
          "children": [
            {
              "id": "a",
              "level": "task",
              "title": "A",
              "status": "pending",
              "odd": [1.50, "\u00e9"]
            },
            {"id": "b", "level": "task", "title": "B", "status": "pending", "blockedBy": ["a"]}
          ]
        }
      ]
    }
  ]
}
`

// eachForm runs a test on the same items as a tree and as prd.json.
func eachForm(t *testing.T, test func(t *testing.T, x fixture)) {
	t.Run("tree", func(t *testing.T) { test(t, newFixture(t, sampleTree())) })
	t.Run("json", func(t *testing.T) { test(t, newFixture(t, files{configFile: sampleConfig, jsonFile: sampleJSON})) })
}
