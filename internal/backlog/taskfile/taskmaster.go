package taskfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/shell"
)

// readTaskMasterTag reads one tag of a tagged file: the one asked for, the current one, or master.
func (d *document) readTaskMasterTag(top *record, tag string) error {
	f := top.file
	var tags []string
	for _, field := range top.fields {
		if strings.HasPrefix(field.text, "{") && gjson.Get(field.text, "tasks").IsArray() {
			tags = append(tags, field.key)
		}
	}
	if len(tags) == 0 {
		return nil
	}
	if tag == "" {
		state, _ := os.ReadFile(filepath.Join(filepath.Dir(f.path), "..", "state.json")) // it need not exist
		tag = cmp.Or(gjson.GetBytes(state, "currentTag").Str, "master")
	}
	var tasks []*record
	if slices.Contains(tags, tag) {
		tasks = jsonRecord(f, jsonAt(f, top.place(tag).span)).objects("tasks")
	}
	if len(tasks) == 0 {
		return fmt.Errorf("%s has no task under the tag %q\nIts tags are %s; name one, as in --tasks %s.",
			f.name, tag, strings.Join(tags, ", "), shell.Quote(f.name+"#"+tags[len(tags)-1]))
	}
	d.tag = tag
	return d.readTaskMaster(f, tasks)
}

func (d *document) readTaskMaster(f *file, tasks []*record) error {
	d.format = format{
		name: "Task Master file", add: d.addTaskMasterTask,
		keys:  keys{title: "title", description: "description", blockedBy: "dependencies", priority: "priority"},
		words: map[backlog.Status]string{backlog.Deferred: `"deferred"`, backlog.Cancelled: `"cancelled"`, backlog.Blocked: `"blocked"`},
	}
	if !anyHas(tasks, "title") || !anyHas(tasks, "status") && anyHas(tasks, "done", "passes") {
		return fmt.Errorf("%s %w\nIts tasks lack the title and status that those of Task Master have.", f.name, errNoTasks)
	}
	ids, doneSubtasks := map[core.ItemID]bool{}, map[core.ItemID]bool{}
	for _, r := range tasks {
		it := d.newRecord(r)
		if it == nil {
			continue
		}
		it.Status = taskMasterStatus(r)
		if it.Status == "" {
			d.setAside(it, "status", "pending or done")
		}
		var steps []string
		for _, sub := range r.objects("subtasks") {
			status := taskMasterStatus(sub)
			doneSubtasks[it.ID+"."+core.ItemID(sub.text("id"))] = status == backlog.Completed
			steps = append(steps, paragraphs(fmt.Sprintf("Step %s (%s): %s", sub.text("id"), cmp.Or(sub.text("status"), "pending"), sub.text("title")),
				sub.text("description"), sub.text("details")))
		}
		ids[it.ID], it.Body = true, paragraphs(r.sections("details", "testStrategy"), paragraphs(steps...))
		it.slots = func() []slot { return taskMasterSlots(r) }
	}

	// A subtask is done with its task, so a task waits for that.
	for _, it := range d.items {
		var blockers []core.ItemID
		for _, id := range it.BlockedBy {
			done, isSubtask := doneSubtasks[id]
			owner := id[:max(0, strings.LastIndexByte(string(id), '.'))]
			if !isSubtask || ids[id] {
				blockers = append(blockers, id)
			} else if !done && owner != it.ID {
				blockers = append(blockers, owner)
			}
		}
		it.BlockedBy = blockers
	}
	d.rank(byPriority)
	return nil
}

// taskMasterStatus is empty for a word that Task Master does not have.
func taskMasterStatus(r *record) backlog.Status {
	switch word := strings.ToLower(r.text("status")); word {
	case "", "pending", "in-progress":
		return backlog.Pending
	case "done", "completed":
		return backlog.Completed
	case "deferred", "cancelled", "blocked":
		return backlog.Status(word)
	case "review":
		return backlog.Blocked
	default:
		return ""
	}
}

func taskMasterSlots(r *record) []slot {
	slots := []slot{{place: r.place("status"), ticked: taskMasterStatus(r) == backlog.Completed, done: `"done"`, open: `"pending"`}}
	for i, sub := range r.objects("subtasks") {
		if status := taskMasterStatus(sub); len(sub.fields) > 0 {
			s := slot{name: "subtask " + cmp.Or(sub.text("id"), fmt.Sprint("#", i)), place: sub.place("status"), ticked: status == backlog.Completed, done: `"done"`, undone: `"pending"`}
			if status != backlog.Pending {
				s.done = r.file.at(s.span)
			}
			slots = append(slots, s)
		}
	}
	return slots
}

func (d *document) addTaskMasterTask(_ *item, t backlog.Task) (splice, error) {
	return addAfter(d.items[len(d.items)-1], []newEntry{
		{"id", d.nextID()}, {"title", literal(t.Title)}, {"description", literal(t.Description)},
		{"details", `""`}, {"testStrategy", literal(strings.Join(t.Criteria, "\n"))},
		{"status", `"pending"`}, {"priority", literal(string(cmp.Or(t.Priority, backlog.Medium)))},
		{"dependencies", d.idList(t.BlockedBy)}, {"subtasks", "[]"},
	}), nil
}
