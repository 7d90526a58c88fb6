package taskfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"hench/internal/backlog"
	"hench/internal/core"
)

// failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func same[T comparable](t failer, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%v\nwant:\n%v", got, want)
	}
}

// samples returns the files of testdata/formats.txtar, and the names of the stores among them.
func samples(t failer) (files map[string]string, stores []string) {
	archive, err := txtar.ParseFile("testdata/formats.txtar")
	check(t, err)
	files = map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
		if name, ok := strings.CutSuffix(f.Name, ".want"); ok {
			stores = append(stores, name)
		}
	}
	return files, stores
}

type fixture struct {
	*Store
	t failer
}

func newProject(t *testing.T) Project {
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return Project{Root: root, Repo: root, State: t.TempDir()}
}

// open writes the files that belong to the named store, and opens it.
func open(t failer, p Project, name string, files map[string]string) fixture {
	t.Helper()
	f := fixture{&Store{project: p}, t}
	for path, text := range files {
		if path == name || strings.HasPrefix(path, name+"/") && !strings.HasSuffix(path, ".done") {
			f.put(path, text)
		}
	}
	s, err := Open(p, name)
	check(t, err)
	return fixture{s, t}
}

func (f fixture) put(name, text string) {
	path := filepath.Join(f.project.Root, name)
	check(f.t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(f.t, os.WriteFile(path, []byte(text), 0o666))
}

func (f fixture) get(name string) string {
	data, err := os.ReadFile(filepath.Join(f.project.Root, name))
	check(f.t, err)
	return string(data)
}

// units returns the tasks in the format's order.
func (f fixture) units() []*item {
	f.t.Helper()
	_, err := f.Load()
	check(f.t, err)
	units := slices.DeleteFunc(slices.Clone(f.doc.items), func(it *item) bool { return !it.IsUnit() })
	slices.SortFunc(units, func(a, b *item) int { return a.Order - b.Order })
	return units
}

func (f fixture) openIDs() (ids []core.ItemID) {
	for _, it := range f.units() {
		if it.Status == backlog.Pending && !it.Optional {
			ids = append(ids, it.ID)
		}
	}
	return ids
}

// text is all that the store's files hold.
func (f fixture) text() (text string) {
	f.units()
	for _, file := range f.doc.files {
		text += f.get(file.name)
	}
	return text
}

func (f fixture) set(id core.ItemID, status backlog.Status) {
	f.t.Helper()
	_, err := f.Update(id, backlog.Change{Status: &status})
	check(f.t, err)
}

func (f fixture) describe() string {
	units := f.units()
	text := f.doc.name + "\n"
	for _, it := range units {
		if it.label != "" || it.record != nil && it.record.has("id") {
			text += string(it.ID) + " "
		}
		text += fmt.Sprintf("%s|%s|%d", it.Title, it.Status, it.Stage)
		if it.Optional {
			text += "|optional"
		}
		for _, id := range it.BlockedBy {
			text += "|after " + string(id)
		}
		text += "\n"
	}
	for _, problem := range f.doc.problems {
		text += problem.String() + "\n"
	}
	return text
}
