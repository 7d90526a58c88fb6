package taskfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
)

// Add writes a task at the end of the list, in the formats where that is all there is to it.
func (s *Store) Add(parentID core.ItemID, t backlog.Task) (core.ItemID, backlog.Edit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var before *document
	edit, err := s.write(func(d *draft) (err error) {
		before = d.document
		var parent *item
		if parentID != "" {
			if parent, err = d.find(parentID); err != nil {
				return err
			}
		}
		if err := d.checkNew(parent, t); err != nil {
			return err
		}
		added, err := d.add(parent, t)
		d.splices[d.files[0]], d.added = []splice{added}, 1
		return err
	})
	if err != nil {
		return "", edit, err
	}
	at := slices.IndexFunc(s.doc.items, func(it *item) bool { return before.byID[it.ID] == nil })
	if at < 0 {
		return "", edit, fmt.Errorf("the new task has the id of another in %s; give it its own", s.name)
	}
	return s.doc.items[at].ID, edit, nil
}

// checkNew refuses a task of which a part would be lost.
func (d *draft) checkNew(parent *item, t backlog.Task) error {
	var what string
	switch {
	case d.add == nil:
		return backlog.Refusef("hench adds no task to a %s such as %s; %s", d.name, d.store.name, d.addAdvice)
	case parent != nil && !isDialect(d.name), !t.IsUnit():
		what = "a parent or a level"
	case len(t.BlockedBy) > 0 && d.keys.blockedBy == "":
		what = "dependencies, since its order says what comes first"
	case cmp.Or(t.Priority, backlog.Medium) != backlog.Medium && d.keys.priority == "":
		what = "a priority, since a new task goes last"
	case len(t.Tags) > 0:
		what = "tags"
	case len(t.Run) > 0:
		what = "run settings"
	default:
		return nil
	}
	return backlog.Refusef("a new task in %s cannot have %s; leave that out, or convert the file with `hench task import`", d.store.name, what)
}

// nextID spells an id like that of the last record, with a number above all the others.
func (d *document) nextID() string {
	split := func(it *item) (prefix, digits string) {
		id := it.record.text("id")
		prefix = strings.TrimRight(id, "0123456789")
		return prefix, id[len(prefix):]
	}
	highest := 0
	for _, it := range d.items {
		_, digits := split(it)
		if number, err := strconv.Atoi(digits); err == nil {
			highest = max(highest, number)
		}
	}
	last := d.items[len(d.items)-1]
	prefix, digits := split(last)
	id := fmt.Sprintf("%s%0*d", prefix, len(digits), highest+1)
	if last.file.at(last.record.place("id").span) == digits {
		return id
	}
	return literal(id)
}

// newEntry is a field of a record that is to be added.
type newEntry struct{ key, value string }

// addAfter adds a record after last, laid out as that is.
func addAfter(last *item, entries []newEntry) splice {
	r := last.record
	var text strings.Builder
	text.WriteString(separatorBefore(last))
	text.WriteString(r.file.text[last.start:r.keysAt])
	for i, e := range entries {
		if i > 0 {
			text.WriteString(r.lead + r.trail)
		}
		text.WriteString(r.spell(e.key) + r.colon + e.value)
	}
	text.WriteString(r.file.text[r.fields[len(r.fields)-1].end:r.closedAt()])
	return insert(last.end, text.String())
}

// closedAt is the end of the bracket that closes the record, or of its last value if it has none.
func (r *record) closedAt() int {
	if r.isJSON || r.trail != "" {
		return r.end
	}
	return r.fields[len(r.fields)-1].end
}
