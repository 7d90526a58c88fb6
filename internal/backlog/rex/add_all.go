package rex

import (
	"cmp"
	"fmt"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/jsonedit"
)

var _ backlog.BatchAdder = (*Store)(nil)

// AddAll saves new items and their descendants in one write. An open item reopens its completed ancestors.
// Only an epic may be at the root: Rex reads a task there, but `rex add` refuses one and `rex validate` fails on it.
func (s *Store) AddAll(batches []backlog.Batch) error {
	_, err := s.addAll(batches)
	return err
}

func (s *Store) addAll(batches []backlog.Batch) (backlog.Edit, error) {
	return s.write(func(now *snapshot, d *draft) (err error) {
		a := &adder{draft: d, found: now, ids: map[core.ItemID]bool{}, stems: map[string]bool{}}
		if now.tree != "" {
			a.rule, err = now.usedSlugRule()
		}
		for i := 0; i < len(batches) && err == nil; i++ {
			err = a.addBatch(batches[i])
		}
		return err
	})
}

// refusal says which of the new items broke a rule.
type refusal struct {
	title string
	cause error
}

func (r *refusal) Error() string { return fmt.Sprintf("add %q: %v", r.title, r.cause) }

func (r *refusal) Unwrap() error { return r.cause }

// adder drafts new items. It keeps their ids and paths distinct, since none of them is on disk yet.
type adder struct {
	*draft
	found *snapshot
	rule  slugRule
	ids   map[core.ItemID]bool
	stems map[string]bool // the new items' paths, without extensions
}

func (a *adder) addBatch(batch backlog.Batch) (err error) {
	var parent *item
	var under *backlog.Task
	if batch.Parent != "" {
		if parent, err = a.found.find(batch.Parent); err != nil {
			return err
		}
		under = parent.task
	}
	if batch.HasOpenWork() {
		if err := a.reopen(parent); err != nil {
			return err
		}
	}
	depth := 1
	for above := parent; above != nil; above = above.parent {
		depth++
	}
	items, err := a.check(under, batch.Tasks, depth)
	if err != nil {
		return err
	}
	if a.found.tree == "" {
		return a.intoDocument(parent, items)
	}
	return a.intoTree(parent, items)
}

// newItem is an item to be added that has passed its checks.
type newItem struct {
	*backlog.Task
	fields   []field
	children []newItem
}

func (a *adder) check(parent *backlog.Task, tasks []*backlog.Task, depth int) ([]newItem, error) {
	items := make([]newItem, len(tasks))
	for i, t := range tasks {
		fields, err := a.newFields(*t)
		if err = cmp.Or(err, a.checkPlace(t, parent, depth)); err != nil {
			return nil, &refusal{t.Title, err}
		}
		a.ids[t.ID] = true
		children, err := a.check(t, t.Children, depth+1)
		if err != nil {
			return nil, err
		}
		items[i] = newItem{t, fields, children}
	}
	return items, nil
}

func (a *adder) checkPlace(t, parent *backlog.Task, depth int) error {
	switch other := a.found.byID[t.ID]; {
	case other != nil:
		return fmt.Errorf("id %q is already used at %s; choose another", t.ID, other.task.Place)
	case a.ids[t.ID]:
		return fmt.Errorf("id %q is already used; choose another", t.ID)
	case depth > maxDepth+1:
		return errTooDeep
	}
	_, err := backlog.LevelUnder(parent, t.Level)
	return err
}

func (a *adder) intoTree(parent *item, items []newItem) error {
	if parent == nil {
		a.createFiles(a.found.tree, items)
		return nil
	}
	if parent.entry != parent.file.own {
		return fmt.Errorf("add a child to the item at %s: %w", parent.task.Place, errOldForm)
	}
	folder := a.folderOf(parent)
	a.stems[folder] = true
	a.rewrite(parent.file, addRows(a.text(parent.file), items, a.createFiles(folder, items)))
	if index := folder + "/" + indexFile; parent.folder != "" && parent.file.path != index {
		a.move(parent, index) // a file with another name stands for its folder only while it is alone there
	}
	return nil
}

// createFiles drafts the files of new items, and returns each item's path from the folder.
// Parents are written before their children, so a write that is cut short leaves a valid tree.
func (a *adder) createFiles(folder string, items []newItem) (links []string) {
	taken := func(slug string) bool { return a.stems[folder+"/"+slug] || a.store.slugTaken(folder+"/"+slug) }
	for _, s := range items {
		slug := a.rule.slug(s.Title, s.ID, taken)
		stem, ending := folder+"/"+slug, ".md"
		if len(s.children) > 0 {
			ending = "/" + indexFile
		}
		f := &file{path: stem + ending, mode: newFileMode}
		a.stems[stem] = true
		a.created = append(a.created, f)
		f.text = addRows(renderMarkdown(s.fields, s.Body), s.children, a.createFiles(stem, s.children))
		links = append(links, slug+ending)
	}
	return links
}

// addRows lists many children in a parent's table, without searching for the table again for each.
func addRows(text string, items []newItem, links []string) string {
	if len(items) == 0 {
		return text
	}
	text = addRow(text, links[0], items[0].Title, items[0].Status)
	t, _ := findTable(text, 0)
	listed := make(map[string]bool, len(t.rows))
	for _, r := range t.rows {
		listed[r.link] = true
	}
	var rows strings.Builder
	for i, s := range items {
		if !listed[links[i]] {
			fmt.Fprintf(&rows, "\n| [%s](./%s) | %s |", cellText(s.Title), links[i], s.Status)
		}
	}
	return splice(text, t.last.end, t.last.end, rows.String())
}

func (a *adder) intoDocument(parent *item, items []newItem) error {
	f := a.found.documents[0]
	if parent != nil {
		f = parent.file
	}
	if why := f.wholeFault(); why != nil {
		return fmt.Errorf("%s:%d: %s", f.path, why.line, why.message)
	}
	path, text := childList(a.text(f), parent)
	a.rewrite(f, jsonedit.Open(text, path).Append(renderObjects(items)...))
	return nil
}

func renderObjects(items []newItem) []string {
	objects := make([]string, len(items))
	for i, s := range items {
		if len(s.children) > 0 {
			s.fields = append(s.fields, field{key: keyChildren, object: "[" + strings.Join(renderObjects(s.children), ",") + "]"})
		}
		objects[i] = renderObject(s.fields)
	}
	return objects
}
