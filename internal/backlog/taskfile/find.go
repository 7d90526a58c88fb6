package taskfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Found is a task file in one of the usual places.
type Found struct {
	Name  string
	Store *Store
	Err   error // why it cannot be read
}

// Find returns the task files that lie where their tools keep them. A file that holds no task is not one.
func Find(p Project) []Found {
	var found []Found
	for _, name := range usualNames(p.Root) {
		s, err := Open(p, name)
		switch f := s.cache[s.path].file; {
		case errors.Is(err, errNoTasks):
		case err != nil && f != nil && strings.Contains(name, ".y") && !strings.Contains(f.text, "completed:"): // another tool's
		case err == nil && strings.HasPrefix(name, "docs/plans/") && s.hint.format != plan:
		case !slices.ContainsFunc(found, func(f Found) bool { return f.Store.path == s.path }):
			found = append(found, Found{s.Name(), s, err})
		}
	}
	return found
}

func usualNames(root string) []string {
	var names []string
	entries, _ := os.ReadDir(root) // a folder that cannot be listed has none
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
	for _, pattern := range []string{
		"scripts/ralph/prd.json", "ralph/prd.json", "tasks/prd.json", ".ralphy/tasks.yaml", "docs/plans/*.md",
		"specs/*/tasks.md", ".kiro/specs/*/tasks.md", "openspec/changes/*/tasks.md",
		".taskmaster/tasks/tasks.json", "tasks/tasks.json", ".beads/issues.jsonl",
	} {
		matches, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well formed
		names = append(names, matches...)
	}
	return names
}
