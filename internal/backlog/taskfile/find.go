package taskfile

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Found is a task file in one of the usual places.
type Found struct {
	Name  string
	Store *Store
	Err   error // why the file cannot be read
}

// Find returns the task files that are in their tools' usual places. It skips a file that holds no task.
// A file with no marks may describe finished work, so Find returns only its name.
func Find(p Project) (found []Found, unmarked []string) {
	for _, names := range [][]string{usualNames(p.Root), fallbackNames(p.Root)} {
		for _, name := range names {
			s, err := Open(p, name)
			switch f := s.cache[s.path].file; {
			case errors.Is(err, errNoTasks):
			case err != nil && f != nil && strings.Contains(strings.ToLower(name), ".y") && !strings.Contains(f.text, "completed:"): // a YAML file of some other tool
			case err == nil && s.Unmarked():
				unmarked = append(unmarked, s.Name())
			case err == nil && strings.HasPrefix(name, "docs/plans/") && s.hint.format != plan:
			case !slices.ContainsFunc(found, func(f Found) bool { return f.Store.path == s.path }):
				found = append(found, Found{s.Name(), s, err})
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found, unmarked
}

// MayFind reports, without reading a file, whether Find has any to look at.
func MayFind(p Project) bool { return len(usualNames(p.Root))+len(fallbackNames(p.Root)) > 0 }

func usualNames(root string) []string {
	var names []string
	entries, _ := os.ReadDir(root) // a folder that cannot be listed has no task file
	for _, entry := range entries {
		switch strings.ToLower(entry.Name()) {
		case "todo.md", "tasks.md", "prd.md", "backlog.md", "plan.md", "fix_plan.md", "@fix_plan.md", "implementation_plan.md",
			"prd.json", "tasks.json", "tasks.yaml", "tasks.yml", "prd.yaml", "prd.yml":
			names = append(names, entry.Name())
		case "backlog", ".backlog":
			if exists(filepath.Join(root, entry.Name(), openFolder)) {
				names = append(names, entry.Name())
			}
		}
	}
	names = append(names, matches(root,
		"scripts/ralph/prd.json", "ralph/prd.json", "tasks/prd.json", ".ralphy/tasks.yaml", "docs/plans/*.md",
		"specs/*/tasks.md", ".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md",
		".taskmaster/tasks/tasks.json", "tasks/tasks.json", path.Join(beadsFolder, beadsExport))...)
	return names
}

// fallbackNames returns the files that are used only if the usual places have none, since such files often lie beside a
// project's real backlog.
func fallbackNames(root string) []string {
	names := matches(root, ".ralph/fix_plan.md", "tasks/todo.md", "feature_list.json", "docs/superpowers/plans/*.md")
	if export := path.Join(beadsFolder, beadsExport); exists(filepath.Join(root, beadsFolder, "metadata.json")) && !exists(filepath.Join(root, export)) {
		names = append(names, export) // the export's name stands for the database
	}
	return names
}

func matches(root string, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well formed
		names = append(names, found...)
	}
	return names
}
