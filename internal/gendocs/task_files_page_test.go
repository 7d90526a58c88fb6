package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hench/internal/backlog"
	"hench/internal/backlog/taskfile"
)

//go:embed pages/task-files.md
var taskFilesPage string

// formatSample describes a format of task file. The test makes sure that hench finds the sample in each place,
// reads it in that format, and completes its first task.
type formatSample struct {
	format, language string
	places           []string // a star stands for any name
	inFolder         string   // the sample's path, for a format whose place is a folder
	about, text      string
}

func formatSamples() []formatSample {
	return []formatSample{{
		format: "Markdown checklist", language: "markdown",
		places: []string{"TODO.md", "TASKS.md", "PRD.md", "PLAN.md", "BACKLOG.md", "IMPLEMENTATION_PLAN.md", "fix_plan.md", "@fix_plan.md"},
		about: "A task is a box that is not under another box, and the boxes under it are its steps. Headings are epics, and run in order. " +
			"The tasks under one heading may run side by side. The file's name may be in any case.",
		text: "# Checkout\n\n- [ ] Reject expired coupons\n  - [ ] Answer with a 410\n- [ ] Show the discount\n",
	}, {
		format: "Markdown plan", language: "markdown", places: []string{"docs/plans/*.md"},
		about: "This is the format of ralphex and superpowers. A task is a section with a heading such as `Task 1:`, and the boxes in it are its steps. " +
			"Tasks run in the file's order.",
		text: "# Coupons\n\n### Task 1: Reject expired coupons\n- [ ] Answer with a 410\n\n### Task 2: Show the discount\n- [ ] Add a line to the cart\n",
	}, {
		format: "Spec Kit list", language: "markdown", places: []string{"specs/*/tasks.md"},
		about: "A task is a box that starts with an id such as `T001`. Tasks run in the file's order. Neighbours that are marked `[P]` may run side by side, " +
			"unless one says that it depends on another. A label such as `[US1]` is a tag.",
		text: "## Phase 1\n\n- [ ] T001 [P] Reject expired coupons\n- [ ] T002 [P] Show the discount\n",
	}, {
		format: "Kiro list", language: "markdown", places: []string{".kiro/specs/*/tasks.md"},
		about: "A task is a numbered box that has no children, or has detail bullets of its own. Tasks run in the file's order, and a parent is ticked with its last child. " +
			"An optional box, `[ ]*`, runs only with `--task`.",
		text: "- [ ] 1. Coupons\n  - [ ] 1.1 Reject expired coupons\n    - _Requirements: 2.1_\n  - [ ] 1.2 Show the discount\n",
	}, {
		format: "OpenSpec list", language: "markdown", places: []string{"openspec/changes/*/tasks.md"},
		about: "Each box is a task. Tasks run in the file's order, and a parent is ticked with its last child.",
		text:  "## 1. Coupons\n\n- [ ] 1.1 Reject expired coupons\n- [ ] 1.2 Show the discount\n",
	}, {
		format: "JSON list", language: "json",
		places: []string{"prd.json", "ralph/prd.json", "scripts/ralph/prd.json", "tasks/prd.json", "tasks.json", "tasks/tasks.json", ".taskmaster/tasks/tasks.json"},
		about: "This is the format of ralph, Task Master and others like them. Each entry is a task, and [the names of its fields](#lists-in-json-or-yaml) may vary. " +
			"A Task Master file is read under its current tag, and `--tasks 'tasks.json#TAG'` chooses another.",
		text: "{\"userStories\": [\n  {\"id\": \"US-001\", \"title\": \"Reject expired coupons\", \"passes\": false},\n" +
			"  {\"id\": \"US-002\", \"title\": \"Show the discount\", \"passes\": false}\n]}\n",
	}, {
		format: "YAML list", language: "yaml", places: []string{"tasks.yaml", "PRD.yaml", ".ralphy/tasks.yaml"},
		about: "This is the format of ralphy. It is read as a JSON list is.",
		text:  "tasks:\n  - title: Reject expired coupons\n    completed: false\n  - title: Show the discount\n    completed: false\n",
	}, {
		format: "Backlog.md", language: "markdown", places: []string{"backlog", ".backlog"}, inFolder: "tasks/task-1.md",
		about: "A task is a file in the folder `tasks` that is not a parent. Tasks go by `priority`, `ordinal` and id, and wait for their `dependencies`. " +
			"Completion also sets `updated_date`.",
		text: "---\nid: task-1\ntitle: Reject expired coupons\nstatus: To Do\nupdated_date: 2025-01-31\n---\n\n## Acceptance Criteria\n\n- [ ] #1 An expired code gives a 410\n",
	}, {
		format: "Beads", language: "json", places: []string{".beads/issues.jsonl"},
		about: "A task is an issue that is not an epic and has no open child. Tasks go by `priority`, and wait for `blocks` links and `defer_until`. " +
			"hench uses [the database](#the-database-of-beads) if there is one.",
		text: `{"id":"shop-1","title":"Reject expired coupons","status":"open","priority":1,"issue_type":"task"}` + "\n",
	}}
}

func TestTheTaskFileReferenceIsCurrent(t *testing.T) {
	var sections strings.Builder
	for _, sample := range formatSamples() {
		var changed string
		var adds bool
		for _, place := range sample.places {
			changed, adds = sample.try(t, strings.ReplaceAll(place, "*", "coupons"))
		}
		adding := "`hench task add` cannot add a task in this format."
		if adds {
			adding = "`hench task add` puts a new task last."
		}
		fmt.Fprintf(&sections, "### %s\n\nhench looks for `%s`.\n\n%s %s\n\n```%s\n%s```\n\nCompleting the first task writes:\n\n```%[5]s\n%[7]s```\n\n",
			sample.format, strings.Join(sample.places, "`, `"), sample.about, adding, sample.language, sample.text, changed)
	}
	checkPage(t, "task-files.md", "Task files", strings.Replace(taskFilesPage, "{{formats}}\n\n", sections.String(), 1))
}

// try puts the sample in a place, and returns the lines that completing its first task writes, and whether a task can be added.
func (s formatSample) try(t *testing.T, place string) (changed string, adds bool) {
	t.Helper()
	root := t.TempDir()
	path := filepath.Join(root, place, s.inFolder)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(s.text), 0o666)); err != nil {
		t.Fatal(err)
	}
	found, _ := taskfile.Find(taskfile.Project{Root: root, Repo: root, State: t.TempDir()})
	if len(found) != 1 || found[0].Err != nil {
		t.Fatalf("%s: the search finds %v", place, found)
	}
	store := found[0].Store
	tasks := &backlog.Backlog{Store: store, Claims: backlog.NoClaims{}}
	view, err := tasks.View()
	if err != nil {
		t.Fatal(err)
	}
	first := view.Next(backlog.Filter{})
	if !strings.HasPrefix(view.File().Format, s.format) || first == nil || !strings.HasSuffix(first.Title, "Reject expired coupons") {
		t.Fatalf("%s is read as %s, and starts with %+v", place, view.File().Format, first)
	}
	if _, err := store.Update(first.ID, backlog.Change{Status: new(backlog.Completed)}); err != nil {
		t.Fatal(err)
	}
	after, _ := os.ReadFile(path)
	before := slices.Collect(strings.Lines(s.text))
	written := slices.DeleteFunc(slices.Collect(strings.Lines(string(after))), func(line string) bool { return slices.Contains(before, line) })
	if len(written) == 0 {
		t.Fatalf("%s: completion wrote nothing", place)
	}
	_, err = tasks.Add("", backlog.Task{Title: "Log each refusal"})
	return regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]?[\d:.+Z-]*`).ReplaceAllString(strings.Join(written, ""), "TIME"), err == nil
}
