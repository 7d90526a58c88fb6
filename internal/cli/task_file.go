package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"hench/internal/backlog"
	"hench/internal/backlog/rex"
	"hench/internal/backlog/taskfile"
)

func (a *app) addTasksFlag(flags *pflag.FlagSet) {
	flags.StringVar(&a.tasks, "tasks", "", "work on the task file at this `path`, in any format that hench reads")
}

// chooseTasks gives the project the task file that --tasks names: from the current folder, or else from the project's.
func (a *app) chooseTasks(p *project) {
	p.tasks = a.tasks
	if a.tasks == "" {
		return
	}
	file, _, _ := strings.Cut(a.tasks, "#")
	if _, err := os.Stat(file); err == nil {
		p.tasks, _ = filepath.Abs(a.tasks) // it fails only where Stat does
	}
}

func (p *project) taskFiles() taskfile.Project {
	if p.repo == nil {
		return taskfile.Project{Root: p.layout.Root}
	}
	return taskfile.Project{Root: p.layout.Root, Repo: p.repo.Root, State: p.stateDir()}
}

// findStore returns the task file that is named, or else a Rex store that has items, or else the one obvious task file,
// or else an empty Rex store. With none of them the error is rex.ErrNoStore.
func (p *project) findStore() (backlog.Store, error) {
	name := cmp.Or(p.tasks, os.Getenv(backlog.TasksVariable))
	if name != "" && !p.isRex(name) {
		return taskfile.Open(p.taskFiles(), name)
	}
	store, err := p.openRex()
	if name != "" || err != nil && !errors.Is(err, rex.ErrNoStore) {
		return store, err
	}
	switch found := p.rivalsOf(store); len(found) {
	case 0:
		return store, err
	case 1:
		return found[0].Store, found[0].Err
	default:
		return nil, fmt.Errorf("%s has several task files:\n%s\nName one with --tasks PATH.", p.layout.Root, listTaskFiles(found))
	}
}

// openRex gives the same store each time, so that its files are parsed once.
func (p *project) openRex() (*rex.Store, error) {
	store, err := rex.Open(p.layout.Root, p.layout.Rex) // it may have come or gone since
	if err != nil {
		return nil, err
	}
	p.rex.CompareAndSwap(nil, store)
	return p.rex.Load(), nil
}

// rivalsOf returns the obvious task files, unless there is a Rex store and it has items.
// That takes a reading of the whole store, so it is asked last.
func (p *project) rivalsOf(store *rex.Store) []taskfile.Found {
	found := taskfile.Find(p.taskFiles())
	if len(found) > 0 && store != nil {
		if contents, err := store.Load(); err != nil || len(contents.Roots)+len(contents.Problems) > 0 {
			return nil
		}
	}
	return found
}

// obviousTaskFiles names those among which findStore would choose.
func (p *project) obviousTaskFiles() (names []string) {
	if store, err := p.openRex(); err == nil || errors.Is(err, rex.ErrNoStore) {
		for _, found := range p.rivalsOf(store) {
			names = append(names, found.Name)
		}
	}
	return names
}

func (p *project) isRex(name string) bool {
	if !filepath.IsAbs(name) {
		name = p.layout.Abs(name)
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	rel, err := filepath.Rel(p.layout.Abs(p.layout.Rex), name)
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

// pinTasks holds the project to the backlog that it has opened, whatever files come and go,
// and returns the name of its task file, which is empty for a Rex store.
func (p *project) pinTasks(b *backlog.Backlog) (name string) {
	if store, ok := b.Store.(*taskfile.Store); ok {
		name = store.Name()
	}
	p.tasks = cmp.Or(name, p.layout.Rex)
	return name
}

// backlogPaths lists the files of the project's backlog from the repo's root.
// Where it is unclear which task file that is, it lists those of each.
func (p *project) backlogPaths() (paths []string) {
	add := func(store backlog.Store) {
		paths = append(paths, backlog.FromRepoRoot(p.prefix, store.Paths())...)
	}
	if store, err := p.findStore(); err == nil {
		add(store)
		return paths
	}
	for _, found := range taskfile.Find(p.taskFiles()) {
		if found.Err == nil {
			add(found.Store)
		}
	}
	return paths
}
