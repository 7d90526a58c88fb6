package taskfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
)

// Update applies a change. It refuses one that the format has no plain way to hold.
// A resolution, for which none has a place, goes into the log.
func (s *Store) Update(id core.ItemID, change backlog.Change) (backlog.Edit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit, err := s.write(func(d *draft) error {
		it, err := d.find(id)
		if err != nil {
			return err
		}
		if err := d.setFields(it, change); err != nil {
			return err
		}
		if d.reopenSteps = change.ReopenSteps; change.Status != nil {
			if err := d.setStatus(it, *change.Status); err != nil {
				return err
			}
		}
		if m := d.marks[id]; change.FailureReason != nil || m != (mark{}) {
			m.Title, m.Reason = *cmp.Or(change.Title, &it.Title), *cmp.Or(change.FailureReason, &m.Reason)
			return d.setMark(it, m)
		}
		return nil
	})
	for _, parent := range edit.Completed {
		err = cmp.Or(err, s.Log(backlog.LogEntry{Event: "auto_completed", ItemID: parent, Detail: "all its tasks are completed"}))
	}
	if detail := *cmp.Or(change.ResolutionDetail, new("")); err == nil && detail != "" {
		err = s.Log(backlog.LogEntry{Event: "resolution", ItemID: id, Detail: detail})
	}
	return edit, err
}

func (d *document) find(id core.ItemID) (*item, error) {
	it := d.byID[id]
	if it == nil {
		return nil, fmt.Errorf("%w: %q", backlog.ErrNoTask, id)
	}
	for _, other := range d.items {
		if other.ID == id && other != it {
			return nil, backlog.Refusef("id %q is used at both %s and %s; give one of them a new id", id, it.Place, other.Place)
		}
	}
	return it, nil
}

func (d *draft) setStatus(it *item, status backlog.Status) error {
	switch {
	case status == backlog.Deleted:
		return backlog.Refusef("hench takes nothing out of a %s; remove it at %s, or give it the status cancelled", d.name, it.Place)
	case it.slots == nil && status != backlog.Pending && status != it.Status:
		return backlog.Refusef("it is a heading, which is done when its tasks are; update those")
	case it.slots == nil:
		return nil
	}

	d.statuses[it] = status
	if m, marked := d.marks[it.ID]; marked {
		if m.Status = ""; status == backlog.Completed || m.Title != it.Title {
			m.Reason = ""
		}
		if err := d.setMark(it, m); err != nil {
			return err
		}
	}
	word, hasWord := d.words[status]
	switch {
	case status == backlog.Completed:
		d.store.before = d.document
		d.complete(it)
	case hasWord:
		d.open(it, word)
	case status == backlog.Pending:
		d.open(it, "")
	default:
		d.open(it, "")
		return d.setMark(it, mark{Title: it.Title, Status: status, Reason: d.marks[it.ID].Reason})
	}
	return nil
}

func (d *draft) setMark(it *item, m mark) error {
	if m.Status == "" && m.Reason == "" {
		delete(d.marks, it.ID)
		return nil
	}
	if d.store.project.State == "" {
		return backlog.Refusef("a %s has no place for that, and hench keeps it in a git repository; run `git init` first", d.name)
	}
	d.marks[it.ID] = m
	return nil
}

// complete ticks an item, and each parent that closes with it.
func (d *draft) complete(it *item) {
	if it.Status == backlog.Completed {
		return
	}
	for _, s := range it.slots() {
		if !s.ticked {
			d.splice(it, s.set(s.done))
		}
	}
	parent := it.parent
	if parent == nil || !parent.closesWithChildren || parent.Status != backlog.Pending ||
		slices.ContainsFunc(parent.Children, func(t *backlog.Task) bool { return t != &it.Task && holdsWork(t) }) {
		return
	}
	d.statuses[parent], d.closed = backlog.Completed, append(d.closed, parent.ID)
	d.complete(parent)
}

// open gives an item an open state, or the format's word for another, and opens the parents that had closed with it.
func (d *draft) open(it *item, word string) {
	was := d.store.before.openItem(it.ID)
	switch {
	case word == "" && it.inFile == backlog.Pending:
	case word == "" && was != nil && it.inFile == backlog.Completed:
		d.restore(it, was)
	default:
		for i, s := range it.slots() {
			switch {
			case i == 0 && word != "":
				d.splice(it, s.set(word))
			case s.drop && !s.absent:
				d.splice(it, splice{span: s.entry})
			case s.open != "":
				d.splice(it, s.set(s.open))
			case d.reopenSteps && s.ticked && s.undone != "" && len(it.Children) == 0:
				d.splice(it, s.set(s.undone))
			}
		}
	}
	if parent := it.parent; it.Status == backlog.Completed && parent != nil && parent.closesWithChildren && parent.Status == backlog.Completed &&
		(was == nil || d.store.before.openItem(parent.ID) != nil) {
		d.statuses[parent] = backlog.Pending
		d.open(parent, "")
	}
}

// openItem returns the item with the id if it is open in the file. The document may be nil.
func (d *document) openItem(id core.ItemID) *item {
	if d == nil || d.byID[id] == nil || d.byID[id].slots == nil || d.byID[id].inFile != backlog.Pending {
		return nil
	}
	return d.byID[id]
}

// restore gives an item's slots the bytes that they had.
func (d *draft) restore(it, was *item) {
	old := slotsByName(was)
	for _, s := range it.slots() {
		switch w, existed := old[s.name]; {
		case s.absent && (!existed || w.absent):
		case !existed && s.ticked && s.open != "": // a box that is new would keep the task done
			d.splice(it, s.set(s.open))
		case !existed:
		case !w.absent && w.before == "":
			d.splice(it, s.set(was.file.at(w.span)))
		case w.absent && s.entry != span{}:
			d.splice(it, splice{span: s.entry})
		case s.open != "" && s.ticked:
			d.splice(it, s.set(s.open))
		}
	}
}

func slotsByName(it *item) map[string]slot {
	slots := map[string]slot{}
	for _, s := range it.slots() {
		slots[s.name] = s
	}
	return slots
}

func (d *draft) setFields(it *item, c backlog.Change) error {
	if c.Title != nil {
		d.known = slices.Clone(d.known)
		if at := slices.IndexFunc(d.known, func(a anchor) bool { return a.id == it.ID }); at >= 0 {
			d.known[at].title = *c.Title // so that it keeps its id
		}
	}
	var err error
	set := func(given bool, what, key string, value func() string) {
		switch {
		case !given:
		case what == "title" && it.title != span{}:
			d.splice(it, splice{it.title, *c.Title})
		case key == "":
			err = backlog.Refusef("hench cannot set the %s of a task in a %s; edit %s, or convert the file with `hench task import`", what, d.name, it.Place)
		default:
			d.splice(it, it.record.place(key).set(value()))
		}
	}
	set(c.Title != nil, "title", d.keys.title, func() string { return literal(*c.Title) })
	set(c.Description != nil, "description", d.keys.description, func() string { return literal(*c.Description) })
	set(c.Criteria != nil, "criteria", d.keys.criteria, func() string { return literal(*c.Criteria) })
	set(c.Tags != nil, "tags", d.keys.tags, func() string { return literal(*c.Tags) })
	set(c.Priority != nil, "priority", d.keys.priority, func() string { return literal(string(*c.Priority)) })
	set(c.BlockedBy != nil, "dependencies", d.keys.blockedBy, func() string { return d.idList(*c.BlockedBy) })
	set(c.Run != nil, "run settings", "", nil)
	return err
}

// idList spells a list of ids, with numbers where the tasks have numbers.
func (d *document) idList(ids []core.ItemID) string {
	spelt := make([]string, len(ids))
	for i, id := range ids {
		spelt[i] = literal(string(id))
		if it := d.byID[id]; it != nil && it.record.isJSON && it.file.at(it.record.place("id").span) == string(id) {
			spelt[i] = string(id)
		}
	}
	return "[" + strings.Join(spelt, ", ") + "]"
}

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
	case parent != nil && d.name != checklist, !t.IsUnit():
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
