package taskfile

import (
	"cmp"
	"fmt"
	"strconv"

	"hench/internal/backlog"
)

const groupKey = "parallel_group"

// readRalphy reads a list of tasks in YAML or JSON. Each parallel group is a stage; with no groups, each task is one.
func (d *document) readRalphy(f *file, records []*record) error {
	d.format = format{name: "ralphy list", add: d.addRalphyTask, keys: keys{title: "title", description: "description"}}
	if !anyHas(records, "title") {
		return nil
	}
	if !anyHas(records, "completed") && anyHas(records, "status", "done", "passes") { // all its finished work would be run again
		return fmt.Errorf("%s %w\nIts tasks do not say `completed: true` or `completed: false`, as those of ralphy do.", f.name, errNoTasks)
	}
	groups := make(map[*item]float64, len(records))
	for _, r := range records {
		it := d.newRecord(r)
		if it == nil {
			continue
		}
		it.Body = r.others("id", "title", "description", "completed", groupKey)
		d.readFlag(it, "completed")
		var err error
		if groups[it], err = groupOf(r); err != nil && !it.Status.Closed() {
			d.setAside(it, groupKey, "a number")
		}
	}
	grouped, stage := anyHas(records, groupKey), 0
	ranked := d.rank(func(a, b *item) int { return cmp.Compare(groups[a], groups[b]) })
	for i, it := range ranked {
		if !grouped || i == 0 || groups[it] != groups[ranked[i-1]] {
			stage++
		}
		it.Stage = stage
	}
	return nil
}

func groupOf(r *record) (float64, error) {
	return strconv.ParseFloat(cmp.Or(r.text(groupKey), "0"), 64)
}

func (d *document) addRalphyTask(_ *item, t backlog.Task) (splice, error) {
	entries := []newEntry{{"title", literal(t.Title)}}
	if text := paragraphs(append([]string{t.Description}, t.Criteria...)...); text != "" {
		entries = append(entries, newEntry{"description", literal(text)})
	}
	entries = append(entries, newEntry{"completed", "false"})
	highest, grouped := 0.0, false
	for _, it := range d.items {
		group, _ := groupOf(it.record) // one that is no number has been reported
		highest, grouped = max(highest, group), grouped || it.record.has(groupKey)
	}
	if grouped { // with none it would go first
		entries = append(entries, newEntry{groupKey, fmt.Sprint(highest + 1)})
	}
	return addAfter(d.items[len(d.items)-1], entries), nil
}
