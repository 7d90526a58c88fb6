package rex

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/jsonedit"
)

var _ backlog.Grafter = (*Store)(nil)

// Graft saves new items and their descendants in one write, by the rules of Add.
// It opens completed ancestors again only for an item that is open.
func (s *Store) Graft(grafts []backlog.Graft) error {
	_, err := s.write(func(now *snapshot, d *draft) (err error) {
		g := &grafter{draft: d, found: now, ids: map[core.ItemID]bool{}, stems: map[string]bool{}}
		if now.tree != "" {
			g.rule, err = now.usedSlugRule()
		}
		for i := 0; i < len(grafts) && err == nil; i++ {
			err = g.graft(grafts[i])
		}
		return err
	})
	return err
}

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
	if graft.Parent != "" {
		if parent, err = g.found.find(graft.Parent); err != nil {
			return err
		}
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
	sprouts, err := g.check(parent, graft.Tasks, depth)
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

func (g *grafter) check(parent *item, tasks []*backlog.Task, depth int) ([]sprout, error) {
	sprouts := make([]sprout, len(tasks))
	for i, t := range tasks {
		fields, err := g.newFields(*t)
		switch {
		case depth > maxDepth+1:
			err = errTooDeep
		case g.ids[t.ID] || g.found.byID[t.ID] != nil:
			err = fmt.Errorf("id %q is already used; choose another", t.ID)
		}
		if err = cmp.Or(err, checkPlace(t.Level, parent)); err != nil {
			return nil, fmt.Errorf("add %q: %w", t.Title, err)
		}
		g.ids[t.ID] = true
		children, err := g.check(&item{task: t}, t.Children, depth+1)
		if err != nil {
			return nil, err
		}
		sprouts[i] = sprout{t, fields, children}
	}
	return sprouts, nil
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
		g.move(parent, index)
	}
	return nil
}

// createFiles returns the path of each item's file from the folder.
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

// writeNew saves new files several at a time, since each waits for the disk.
// Parents go before their children, so a write that is cut short leaves a sound tree.
func (s *Store) writeNew(files []*file) error {
	const atOnce = 32
	generations := map[int][]*file{}
	for _, f := range files {
		depth := strings.Count(strings.TrimSuffix(f.path, "/"+indexFile), "/")
		generations[depth] = append(generations[depth], f)
	}
	for _, depth := range slices.Sorted(maps.Keys(generations)) {
		var writes errgroup.Group
		writes.SetLimit(atOnce)
		for _, f := range generations[depth] {
			writes.Go(func() error { return s.writeFile(f.path, f.text, f.mode) })
		}
		if err := writes.Wait(); err != nil {
			return err
		}
	}
	return nil
}
