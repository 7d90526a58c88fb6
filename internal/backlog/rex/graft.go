package rex

import (
	"cmp"
	"fmt"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/jsonedit"
)

var _ backlog.Grafter = (*Store)(nil)

// Graft saves new items and their descendants in one write.
// It opens completed ancestors again for an item that is open.
//
// Only an epic may be at the root: Rex reads a task there, but `rex add` refuses one
// and `rex validate` fails on it.
func (s *Store) Graft(grafts []backlog.Graft) error {
	_, err := s.graft(grafts)
	return err
}

func (s *Store) graft(grafts []backlog.Graft) (backlog.Edit, error) {
	return s.write(func(now *snapshot, d *draft) (err error) {
		g := &grafter{draft: d, found: now, ids: map[core.ItemID]bool{}, stems: map[string]bool{}}
		if now.tree != "" {
			g.rule, err = now.usedSlugRule()
		}
		for i := 0; i < len(grafts) && err == nil; i++ {
			err = g.graft(grafts[i])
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

// grafter drafts new items, and keeps them apart from each other while none is on disk.
type grafter struct {
	*draft
	found *snapshot
	rule  slugRule
	ids   map[core.ItemID]bool
	stems map[string]bool // paths, less any extension
}

func (g *grafter) graft(graft backlog.Graft) (err error) {
	var parent *item
	var under *backlog.Task
	if graft.Parent != "" {
		if parent, err = g.found.find(graft.Parent); err != nil {
			return err
		}
		under = parent.task
	}
	if graft.Open() {
		if err := g.reopen(parent); err != nil {
			return err
		}
	}
	depth := 1
	for above := parent; above != nil; above = above.parent {
		depth++
	}
	sprouts, err := g.check(under, graft.Tasks, depth)
	if err != nil {
		return err
	}
	if g.found.tree == "" {
		return g.intoDocument(parent, sprouts)
	}
	return g.intoTree(parent, sprouts)
}

// sprout is a new item that has passed its checks.
type sprout struct {
	*backlog.Task
	fields   []field
	children []sprout
}

func (g *grafter) check(parent *backlog.Task, tasks []*backlog.Task, depth int) ([]sprout, error) {
	sprouts := make([]sprout, len(tasks))
	for i, t := range tasks {
		fields, err := g.newFields(*t)
		if err = cmp.Or(err, g.checkPlace(t, parent, depth)); err != nil {
			return nil, &refusal{t.Title, err}
		}
		g.ids[t.ID] = true
		children, err := g.check(t, t.Children, depth+1)
		if err != nil {
			return nil, err
		}
		sprouts[i] = sprout{t, fields, children}
	}
	return sprouts, nil
}

func (g *grafter) checkPlace(t, parent *backlog.Task, depth int) error {
	switch other := g.found.byID[t.ID]; {
	case other != nil:
		return fmt.Errorf("id %q is already used at %s; choose another", t.ID, other.task.Place)
	case g.ids[t.ID]:
		return fmt.Errorf("id %q is already used; choose another", t.ID)
	case depth > maxDepth+1:
		return errTooDeep
	}
	_, err := backlog.LevelUnder(parent, t.Level)
	return err
}

func (g *grafter) intoTree(parent *item, sprouts []sprout) error {
	if parent == nil {
		g.createFiles(g.found.tree, sprouts)
		return nil
	}
	if parent.entry != parent.file.own {
		return fmt.Errorf("add a child to the item at %s: %w", parent.task.Place, errOldForm)
	}
	folder := g.folderOf(parent)
	g.stems[folder] = true
	g.rewrite(parent.file, addRows(g.text(parent.file), sprouts, g.createFiles(folder, sprouts)))
	if index := folder + "/" + indexFile; parent.folder != "" && parent.file.path != index {
		g.move(parent, index) // under its own name it stands for the folder only while it is alone there
	}
	return nil
}

// createFiles returns the path of each item's file from the folder.
// Parents go before their children, so a write that is cut short leaves a sound tree.
func (g *grafter) createFiles(folder string, sprouts []sprout) (links []string) {
	taken := func(slug string) bool { return g.stems[folder+"/"+slug] || g.store.slugTaken(folder+"/"+slug) }
	for _, s := range sprouts {
		slug := g.rule.slug(s.Title, s.ID, taken)
		stem, ending := folder+"/"+slug, ".md"
		if len(s.children) > 0 {
			ending = "/" + indexFile
		}
		f := &file{path: stem + ending, mode: newFileMode}
		g.stems[stem], g.created = true, append(g.created, f)
		f.text = addRows(renderMarkdown(s.fields, s.Body), s.children, g.createFiles(stem, s.children))
		links = append(links, slug+ending)
	}
	return links
}

// addRows is addRow for many children, with one look for the table.
func addRows(text string, sprouts []sprout, links []string) string {
	if len(sprouts) == 0 {
		return text
	}
	text = addRow(text, links[0], sprouts[0].Title, sprouts[0].Status)
	t, _ := findTable(text, 0)
	listed := make(map[string]bool, len(t.rows))
	for _, r := range t.rows {
		listed[r.link] = true
	}
	var rows strings.Builder
	for i, s := range sprouts {
		if !listed[links[i]] {
			fmt.Fprintf(&rows, "\n| [%s](./%s) | %s |", cellText(s.Title), links[i], s.Status)
		}
	}
	return splice(text, t.last.end, t.last.end, rows.String())
}

func (g *grafter) intoDocument(parent *item, sprouts []sprout) error {
	f := g.found.documents[0]
	if parent != nil {
		f = parent.file
	}
	if why := f.wholeFault(); why != nil {
		return fmt.Errorf("%s:%d: %s", f.path, why.line, why.message)
	}
	path, text := childList(g.text(f), parent)
	g.rewrite(f, jsonedit.Open(text, path).Append(renderObjects(sprouts)...))
	return nil
}

func renderObjects(sprouts []sprout) []string {
	objects := make([]string, len(sprouts))
	for i, s := range sprouts {
		if len(s.children) > 0 {
			s.fields = append(s.fields, field{key: keyChildren, object: "[" + strings.Join(renderObjects(s.children), ",") + "]"})
		}
		objects[i] = renderObject(s.fields)
	}
	return objects
}
