package project

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hench/internal/backlog"
	"hench/internal/backlog/issues"
	"hench/internal/backlog/relay"
	"hench/internal/backlog/rex"
	"hench/internal/backlog/taskfile"
	"hench/internal/core"
	"hench/internal/shell"
)

// ChooseTasks sets the project's backlog to what --tasks names.
// A relative path starts from the current folder if the file is there, and otherwise from the project's folder.
func (p *Project) ChooseTasks(name string) {
	p.Tasks = name
	if name == "" {
		return
	}
	file, _, _ := strings.Cut(name, "#")
	if _, err := os.Stat(file); err == nil {
		p.Tasks, _ = filepath.Abs(name) // Abs fails only where Stat does
	}
}

func (p *Project) taskFiles() taskfile.Project {
	if p.Repo == nil {
		return taskfile.Project{Root: p.Layout.Root}
	}
	return taskfile.Project{
		Root: p.Layout.Root, Repo: cmp.Or(p.filesIn, p.Repo.Root), State: p.StateDir(),
		Checkouts: []string{p.Repo.Root, filepath.Dir(p.Repo.CommonDir)}, InAgent: os.Getenv(relay.Variable) != "",
	}
}

// findStore returns the task file that is named, or else a Rex store that has items, or else the one obvious task file,
// or else an empty Rex store. With none of them the error is rex.ErrNoStore.
func (p *Project) findStore() (backlog.Store, error) {
	name := cmp.Or(p.Tasks, os.Getenv(backlog.TasksVariable))
	if label := core.LabelOf(name); label != "" {
		return p.openIssues(label)
	}
	if name != "" && !p.isRex(name) {
		return taskfile.Open(p.taskFiles(), name)
	}
	store, err := p.openRex()
	if name != "" || err != nil && !errors.Is(err, rex.ErrNoStore) {
		return store, err
	}
	switch found := p.taskFilesBeside(store); len(found) {
	case 0:
		return store, err
	case 1:
		return found[0].Store, found[0].Err
	default:
		return nil, fmt.Errorf("%s has several task files:\n%s\nName one with --tasks PATH.", p.Layout.Root, listTaskFiles(found))
	}
}

func (p *Project) openIssues(label string) (backlog.Store, error) {
	if err := p.RequireRepo(); err != nil {
		return nil, err
	}
	return issues.Open(p.StateDir(), label), nil
}

// openRex gives the same store each time, so that its files are parsed once.
func (p *Project) openRex() (*rex.Store, error) {
	store, err := rex.Open(p.Layout.Root, p.Layout.Rex) // the store may have been made or removed since the last call
	if err != nil {
		return nil, err
	}
	p.rex.CompareAndSwap(nil, store)
	return p.rex.Load(), nil
}

// taskFilesBeside returns the task files in the usual places, unless there is a Rex store that has items.
// Finding that out reads the whole store, so it first checks whether any such file exists.
func (p *Project) taskFilesBeside(store *rex.Store) []taskfile.Found {
	if !taskfile.MayFind(p.taskFiles()) {
		return nil
	}
	if store != nil {
		if contents, err := store.Load(); err != nil || len(contents.Roots)+len(contents.Problems) > 0 {
			return nil
		}
	}
	found, _ := taskfile.Find(p.taskFiles())
	return found
}

// UnmarkedAdvice names the files that look like work but that the search for a task file has passed over, because they have no marks or no tasks.
// It is empty if there are none.
func (p *Project) UnmarkedAdvice() string {
	var lines []string
	if _, names := taskfile.Find(p.taskFiles()); len(names) > 0 {
		lines = append(lines, fmt.Sprintf("Nothing in %s is marked open or done, so it may be finished work. To run it all: --tasks %s",
			strings.Join(names, " or "), shell.Quote(names[0])))
	}
	for _, problem := range taskfile.Unread(p.taskFiles()) {
		lines = append(lines, problem.String())
	}
	return strings.Join(lines, "\n")
}

// ObviousTaskFiles names the task files among which hench would choose if --tasks names none.
func (p *Project) ObviousTaskFiles() (names []string) {
	if store, err := p.openRex(); err == nil || errors.Is(err, rex.ErrNoStore) {
		for _, found := range p.taskFilesBeside(store) {
			names = append(names, found.Name)
		}
	}
	return names
}

func (p *Project) isRex(name string) bool {
	if !filepath.IsAbs(name) {
		name = p.Layout.Abs(name)
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	rel, err := filepath.Rel(p.Layout.Abs(p.Layout.Rex), name)
	return err == nil && filepath.IsLocal(rel)
}

func listTaskFiles(found []taskfile.Found) string {
	lines := make([]string, len(found))
	for i, f := range found {
		state := "it cannot be read"
		if f.Err == nil {
			state = f.Store.Summary()
		}
		lines[i] = fmt.Sprintf("  %s (%s)", f.Name, state)
	}
	return strings.Join(lines, "\n")
}

// PinTasks makes the project keep to the backlog that it has opened, even if other task files appear later.
// It returns the name of the task file, which is empty for a Rex store.
func (p *Project) PinTasks(b *backlog.Backlog) (name string) {
	if store, ok := b.Store.(namedStore); ok {
		name = store.Name()
	}
	p.Tasks = cmp.Or(name, p.Layout.Rex)
	return name
}

// BacklogPaths lists the files of the project's backlog from the repo's root.
// If several task files could be the backlog, it lists the files of each.
func (p *Project) BacklogPaths() (paths []string) {
	add := func(store backlog.Store) {
		paths = append(paths, backlog.FromRepoRoot(p.Prefix, store.Paths())...)
	}
	if store, err := p.findStore(); err == nil {
		add(store)
		return paths
	}
	all, _ := taskfile.Find(p.taskFiles())
	for _, found := range all {
		if found.Err == nil {
			add(found.Store)
		}
	}
	return paths
}

// IsOtherTaskFile reports whether a path from the repo's root is a task file that has had a run, and is not the project's backlog.
func (p *Project) IsOtherTaskFile(path string) bool {
	store, err := taskfile.Open(p.taskFiles(), filepath.Join(p.Repo.Root, path))
	return err == nil && store.Name() != p.Tasks && isThere(store.StateDir())
}
