package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// taskFiles times the listing of a task file in each format.
type taskFiles struct {
	tasks int
	maxMS float64
}

// taskFormat describes a file of open tasks. Its templates take the task's
// number, the previous task's, and the group's.
type taskFormat struct {
	name, path            string
	head, separator, tail string
	group, task           string
}

func taskFormats() []taskFormat {
	const text = "Check each request before it reaches the store, and name the limit in the error."
	return []taskFormat{
		{name: "checklist", path: "TODO.md", group: "\n## Part %[3]d\n", task: "- [ ] Build task %[1]d\n  " + text + "\n"},
		{name: "Spec Kit", path: "specs/001/tasks.md", group: "\n## Phase %[3]d\n", task: "- [ ] T%05[1]d [P] [US1] Build task %[1]d\n  " + text + "\n"},
		{name: "Kiro", path: ".kiro/specs/a/tasks.md", group: "\n- [ ] %[3]d. Part\n", task: "  - [ ] %[3]d.%[1]d Build task %[1]d\n    - " + text + "\n    - _Requirements: 1.1_\n"},
		{name: "OpenSpec", path: "openspec/changes/a/tasks.md", group: "\n## %[3]d. Part\n", task: "- [ ] %[3]d.%[1]d Build task %[1]d\n  " + text + "\n"},
		{name: "ralphex", path: "docs/plans/a.md", task: "### Task %[1]d: Build task %[1]d\n- [ ] " + text + "\n- [ ] Add tests\n\n"},
		{
			name: "ralph", path: "prd.json", head: `{"userStories": [`, separator: ",", tail: "]}",
			task: "\n" + `{"id": "US-%[1]d", "title": "Build task %[1]d", "acceptanceCriteria": ["` + text + `"], "priority": %[1]d, "passes": false, "notes": ""}`,
		},
		{name: "ralphy", path: "tasks.yaml", head: "tasks:\n", task: "  - title: Build task %[1]d\n    description: " + text + "\n    completed: false\n    parallel_group: %[3]d\n"},
		{
			name: "Task Master", path: ".taskmaster/tasks/tasks.json", head: `{"master": {"tasks": [{"id": 0, "title": "Start", "status": "done"},`, separator: ",", tail: "]}}",
			task: "\n" + `{"id": %[1]d, "title": "Build task %[1]d", "details": "` + text + `", "status": "pending", "dependencies": [%[2]d], "subtasks": [{"id": 1, "title": "Test", "status": "pending"}]}`,
		},
		{
			name: "Beads", path: ".beads/issues.jsonl", head: `{"id":"b-0","title":"Start","status":"closed"}` + "\n",
			task: `{"id":"b-%[1]d","title":"Build task %[1]d","description":"` + text + `","status":"open","priority":2,"dependencies":[{"depends_on_id":"b-%[2]d","type":"blocks"}]}` + "\n",
		},
		{
			name: "Backlog.md", path: "backlog/tasks/task-%[1]d.md",
			task: "---\nid: task-%[1]d\ntitle: Build task %[1]d\nstatus: To Do\nlabels: [api]\ndependencies: []\n---\n\n## Acceptance Criteria\n- [ ] #1 " + text + "\n",
		},
	}
}

func (f taskFormat) write(dir string, count int) error {
	const groupSize = 10
	var tasks []string
	for n := 1; n <= count; n++ {
		template := f.task
		if n%groupSize == 1 {
			template = f.group + template
		}
		task := fmt.Sprintf(template, n, n-1, 1+(n-1)/groupSize)
		if !strings.Contains(f.path, "%") {
			tasks = append(tasks, task)
		} else if err := writeFile(filepath.Join(dir, fmt.Sprintf(f.path, n)), task); err != nil {
			return err
		}
	}
	if tasks == nil {
		return nil
	}
	return writeFile(filepath.Join(dir, f.path), f.head+strings.Join(tasks, f.separator)+f.tail)
}

func (s taskFiles) measure(ctx context.Context, l *lab) ([]row, error) {
	var rows []row
	for _, format := range taskFormats() {
		r, err := s.list(ctx, l, format)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", format.name, err)
		}
		r.name = format.name + ", `hench task list --json`"
		rows = append(rows, r)
	}
	return rows, nil
}

func (s taskFiles) list(ctx context.Context, l *lab, format taskFormat) (row, error) {
	dir := filepath.Join(l.root, "formats", format.name)
	defer l.discard(dir)
	if err := format.write(dir, s.tasks); err != nil {
		return row{}, err
	}
	if _, err := l.output(ctx, dir, "git", "init", "-q"); err != nil {
		return row{}, err
	}
	return l.latency(ctx, dir, s.maxMS, arrayOf(s.tasks), "task", "list", "--json", "--status", "pending")
}
