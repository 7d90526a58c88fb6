package taskfile

import (
	"cmp"
	"fmt"
	"slices"

	"hench/internal/backlog"
	"hench/internal/core"
)

// Add writes a task at the end of the file's list.
// It refuses formats in which a new task needs more than that, such as a number.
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
		d.splices[d.files[0]] = []splice{added}
		d.added = &t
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

// checkNew refuses a new task that has a field which the format cannot hold.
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
