package rex

import (
	"slices"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
)

// Reset makes deferred and failing items pending, which changes no time stamp and no ancestor.
// It rewrites each JSON file and each table once, where draft.set would do so for every item.
func (s *Store) Reset(ids []core.ItemID) error {
	_, err := s.write(func(now *snapshot, d *draft) error {
		pending := textField(keyStatus, backlog.Pending)
		values := map[*file][]extent{}
		links := map[*file]map[string]bool{}
		for _, id := range ids {
			it, err := now.find(id)
			if err != nil {
				return err
			}
			if it.task.Status != backlog.Deferred && it.task.Status != backlog.Failing {
				continue // another process has changed the item
			}
			if record, ok := it.record.(jsonRecord); ok {
				values[it.file] = append(values[it.file], record.status)
				continue
			}
			if err := d.setField(it, pending); err != nil {
				return err
			}
			if f, link := it.listedIn(); f != nil {
				if links[f] == nil {
					links[f] = map[string]bool{}
				}
				links[f][link] = true
			}
		}
		for f, at := range values {
			d.rewrite(f, replaceAll(f.text, at, pending.json()))
		}
		for f, listed := range links {
			d.rewrite(f, replaceAll(d.text(f), statusCells(d.text(f), listed), pending.text))
		}
		return nil
	})
	return err
}

// extent is a range of a text's bytes.
type extent struct{ start, end int }

// statusCells returns the status cell of the first row for each link. It removes the links that it finds from the map.
func statusCells(text string, links map[string]bool) (cells []extent) {
	t, _ := findTable(text, 0)
	for _, r := range t.rows {
		if links[r.link] {
			cells = append(cells, extent{r.statusAt, r.statusTo})
			delete(links, r.link)
		}
	}
	return cells
}

func replaceAll(text string, extents []extent, with string) string {
	slices.SortFunc(extents, func(a, b extent) int { return a.start - b.start })
	var replaced strings.Builder
	done := 0
	for _, e := range slices.Compact(extents) {
		replaced.WriteString(text[done:e.start] + with)
		done = e.end
	}
	return replaced.String() + text[done:]
}
