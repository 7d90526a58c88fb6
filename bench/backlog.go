package main

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
)

// backlog is the shape of a generated Rex tree.
type backlog struct {
	epics    int
	features int // in each epic
	tasks    int // in each feature
	done     int // how many of those tasks are completed
}

func (b backlog) totalTasks() int { return b.epics * b.features * b.tasks }

// files returns the tree's files by path, one for each item.
func (b backlog) files() map[string]string {
	files := map[string]string{}
	for e := range b.epics {
		epic := item{level: "epic", name: fmt.Sprint(e)}
		folder := path.Join(".rex/prd_tree", epic.slug())
		var features []item
		for f := range b.features {
			feature := item{level: "feature", name: fmt.Sprint(e, "-", f)}
			features = append(features, feature)
			tasks := b.tasksOf(feature)
			for _, task := range tasks {
				files[path.Join(folder, feature.slug(), task.file())] = task.text(nil)
			}
			files[path.Join(folder, feature.file())] = feature.text(tasks)
		}
		files[path.Join(folder, "index.md")] = epic.text(features)
	}
	return files
}

// split returns the tasks that are done, and those that are not.
func (b backlog) split() (done, open []item) {
	for n := range b.epics * b.features {
		tasks := b.tasksOf(item{name: fmt.Sprint(n/b.features, "-", n%b.features)})
		done = append(done, tasks[:b.done]...)
		open = append(open, tasks[b.done:]...)
	}
	return done, open
}

func (b backlog) tasksOf(feature item) []item {
	priorities := []string{"medium", "high", "low", "medium", "critical"}
	tasks := make([]item, b.tasks)
	for t := range tasks {
		tasks[t] = item{level: "task", name: fmt.Sprint(feature.name, "-", t), priority: priorities[t%len(priorities)], done: t < b.done}
		if t%3 == 2 {
			tasks[t].blockedBy = []string{tasks[t-1].id()}
		}
	}
	return tasks
}

type item struct {
	level, name string
	priority    string // may be empty
	blockedBy   []string
	done        bool
}

func (it item) status() string {
	if it.done {
		return "completed"
	}
	return "pending"
}

func (it item) title() string { return "Build " + it.level + " " + it.name }
func (it item) slug() string  { return "build-" + it.level + "-" + it.name }

// id looks as random as a real id, since the length of a short id depends on
// that.
func (it item) id() string {
	h := sha256.Sum256([]byte(it.name))
	return fmt.Sprintf("%x-%x-%x-%x-%x", h[:4], h[4:6], h[6:8], h[8:10], h[10:16])
}

// file is the item's path within its parent's folder.
func (it item) file() string {
	if it.level == "task" {
		return it.slug() + ".md"
	}
	return it.slug() + "/index.md"
}

func (it item) text(children []item) string {
	var s strings.Builder
	fmt.Fprintf(&s, "---\nid: %q\nlevel: %q\ntitle: %q\nstatus: %q\n", it.id(), it.level, it.title(), it.status())
	if it.priority != "" {
		fmt.Fprintf(&s, "priority: %q\n", it.priority)
	}
	s.WriteString("tags:\n  - \"api\"\n  - \"storage\"\n")
	if len(it.blockedBy) > 0 {
		s.WriteString("blockedBy:\n")
	}
	for _, id := range it.blockedBy {
		fmt.Fprintf(&s, "  - %q\n", id)
	}
	s.WriteString("acceptanceCriteria:\n")
	s.WriteString(strings.Repeat("  - \"A request that is out of range gets an error that names the limit\"\n", 3))
	fmt.Fprintf(&s, "description: %q\n---\n", strings.Repeat("Check each request before it reaches the store.\n", 8))
	if len(children) > 0 {
		s.WriteString("\n## Children\n\n| Title | Status |\n|-------|--------|\n")
	}
	for _, child := range children {
		fmt.Fprintf(&s, "| [%s](./%s) | %s |\n", child.title(), child.file(), child.status())
	}
	return s.String()
}
