package taskfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
)

// document is a task file as its format's reader found it.
type document struct {
	format
	files    []*file
	items    []*item // in the file's order
	problems []backlog.Problem
	notes    []string // see backlog.File
	unmarked bool     // see Store.Unmarked
	tag      string   // of a Task Master file that has tags

	// Set once the items have their ids:
	anchors  []anchor
	marks    *file
	byID     map[core.ItemID]*item
	contents *backlog.Contents
}

// format says how a document is written to.
type format struct {
	name string
	// words spells the statuses that it has beside open and done, for an item's first slot.
	words map[backlog.Status]string
	keys  keys
	// add returns the splice that adds a task. Without it, addAdvice says how one is added.
	add       func(parent *item, t backlog.Task) (splice, error)
	addAdvice string
	advice    string // see backlog.Edit
}

// keys names the fields of a record that hench edits. An empty one is not in the format.
type keys struct{ title, description, criteria, blockedBy, priority, tags string }

// item is a task, or a group of tasks, with its places in the file.
type item struct {
	backlog.Task
	file   *file
	span   // all its own text; empty for a heading
	parent *item
	inFile backlog.Status // its status less any mark

	waitsFor []*item // join BlockedBy once they have ids

	label  string  // its number in a Markdown file, which is its id unless that is taken
	title  span    // in a Markdown file
	record *record // in any other
	// slots returns the places that say whether it is done. It is nil for a heading, whose tasks say that.
	slots              func() []slot
	closesWithChildren bool

	accept splice // takes away the mark of a filed task
}

// slot is a value that completion writes.
type slot struct {
	name string // tells it from the item's others, in any version of the file
	place
	ticked bool   // it says that something is done
	done   string // what completion writes
	open   string // what reopening writes, if anything
	undone string // what a step gets when its work is reverted
	drop   bool   // reopening removes it
}

// place is where a value is, or where it would go.
type place struct {
	span
	absent bool
	before string // what a new value needs ahead of it
	entry  span   // with its key, if that can be removed
}

func (p place) set(value string) splice { return splice{p.span, p.before + value} }

func (d *document) report(f *file, offset int, format string, args ...any) {
	d.problems = append(d.problems, backlog.Problem{Place: f.place(offset), Message: fmt.Sprintf(format, args...)})
}

// newItem adds an open task.
func (d *document) newItem(f *file, s span, title string) *item {
	it := &item{file: f, span: s, Task: backlog.Task{
		Level: backlog.LevelTask, Title: oneLine(title), Status: backlog.Pending, Priority: backlog.Medium,
		Order: len(d.items) + 1, Place: f.place(s.start),
	}}
	d.items = append(d.items, it)
	return it
}

// newRecord adds an open task with the fields that the format has keys for, or reports why it cannot.
func (d *document) newRecord(r *record) *item {
	id := oneLine(r.text("id"))
	title := cmp.Or(oneLine(r.text(d.keys.title)), id)
	if title == "" {
		d.report(r.file, r.start, "this entry has no %s, so it is not run; give it one", d.keys.title)
		return nil
	}
	it := d.newItem(r.file, r.span, title)
	it.ID, it.record = core.ItemID(id), r
	d.readFields(it)
	return it
}

// readFields reads the fields of an item's record that the format has keys for, but for its title.
func (d *document) readFields(it *item) {
	r := it.record
	it.Description, it.Criteria, it.Tags = r.text(d.keys.description), r.list(d.keys.criteria), r.list(d.keys.tags)
	for _, id := range r.list(d.keys.blockedBy) {
		it.BlockedBy = append(it.BlockedBy, core.ItemID(oneLine(id)))
	}
	if p := backlog.Priority(strings.ToLower(r.text(d.keys.priority))); slices.Contains(backlog.Priorities(), p) {
		it.Priority = p
	}
}

// setAside keeps a task whose state hench does not know from being run.
func (d *document) setAside(it *item, key, use string) {
	it.Status = backlog.Blocked
	d.report(it.file, it.record.place(key).start, "%q has the unknown %s %q, so it is not run; use %s", it.Title, key, it.record.text(key), use)
}

// rank orders the items, with ties in the file's order, and returns them so.
func (d *document) rank(compare func(a, b *item) int) []*item {
	ranked := slices.Clone(d.items)
	slices.SortFunc(ranked, func(a, b *item) int { return cmp.Or(compare(a, b), a.Order-b.Order) })
	for i, it := range ranked {
		it.Order = i + 1
	}
	return ranked
}

func byPriority(a, b *item) int {
	priorities := backlog.Priorities()
	return slices.Index(priorities, a.Priority) - slices.Index(priorities, b.Priority)
}

// maxDepth bounds the nesting of tasks, and so every walk up it.
const maxDepth = 32

// adopt makes parent the item's parent, unless that would close a loop.
func (d *document) adopt(parent, it *item) {
	depth := 0
	for above := parent; above != nil; above = above.parent {
		depth++
		if above == it || depth > maxDepth {
			d.report(it.file, it.start, "%q is its own ancestor, or nested too deep; correct its parent", it.Title)
			return
		}
	}
	it.parent = parent
}

// dropFamilyWaits drops the dependencies that nesting makes impossible: those between a task and its ancestors,
// and those of a closed parent, which its children would inherit.
func (d *document) dropFamilyWaits(byID map[core.ItemID]*item) {
	for _, it := range d.items {
		it.BlockedBy = slices.DeleteFunc(it.BlockedBy, func(id core.ItemID) bool {
			other := byID[id]
			return !it.IsUnit() && it.Status.Closed() || other != nil && (it.isUnder(other) || other.isUnder(it))
		})
	}
}

func (it *item) isUnder(ancestor *item) bool {
	above := it.parent
	for depth := 0; above != nil && above != ancestor && depth < maxDepth; depth++ {
		above = above.parent
	}
	return above == ancestor
}

// assemble makes the contents, once every item has its id and status.
func (d *document) assemble(name string) {
	d.byID = make(map[core.ItemID]*item, len(d.items))
	d.contents = &backlog.Contents{Problems: d.problems, File: &backlog.File{Name: name, Format: d.name, Notes: paragraphs(d.notes...)}}
	for _, it := range d.items {
		if d.byID[it.ID] == nil {
			d.byID[it.ID] = it
		}
		for _, other := range it.waitsFor {
			it.BlockedBy = append(it.BlockedBy, other.ID)
		}
		if it.parent == nil {
			d.contents.Roots = append(d.contents.Roots, &it.Task)
		} else {
			it.Parent, it.parent.Children = &it.parent.Task, append(it.parent.Children, &it.Task)
		}
	}
	for _, it := range d.items {
		if it.slots == nil && !slices.ContainsFunc(it.Children, holdsWork) {
			it.Status = backlog.Completed
		}
	}
}

// holdsWork reports whether a task, or one under it, has yet to be done.
func holdsWork(t *backlog.Task) bool {
	return !t.Optional && (t.IsUnit() && !t.Status.Closed() || slices.ContainsFunc(t.Children, holdsWork))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), "\n\n")
}
