package backlog

import (
	"fmt"
	"strings"

	"github.com/google/uuid"

	"hench/internal/core"
	"hench/internal/shell"
)

// Find returns the task whose id is ref, or else the only one whose id starts with it.
// With no such task, the error is ErrNoTask.
func (v *View) Find(ref string) (*Task, error) {
	if v.File().IsIssues() {
		ref = strings.TrimPrefix(ref, "#")
	}
	var matches []*node
	for n := v.index.byID[core.ItemID(ref)]; n != nil; n = n.sameID {
		matches = append(matches, n)
	}
	if len(matches) == 0 && ref != "" {
		matches = v.matching(func(n *node) bool { return strings.HasPrefix(string(n.ID), ref) })
	}
	switch {
	case len(matches) == 0:
		return nil, fmt.Errorf("%w: %q; to see the ids: %s", ErrNoTask, ref, v.File().Command("task list"))
	case len(matches) == 1:
		return matches[0].Task, nil
	case matches[0].duplicate:
		first := v.index.byID[matches[0].ID]
		return nil, fmt.Errorf("duplicate id %q, at %s and %s; give one of them another id", first.ID, first.Place, first.sameID.Place)
	default:
		return nil, fmt.Errorf("%q starts more than one id: %s; give more of it", ref, nameAll(matches))
	}
}

// Filter returns the filter for some tags and an epic, named by its id, its whole title
// in any case, or the start of its id. Both may be empty.
func (v *View) Filter(epic string, tags []string) (Filter, error) {
	if epic == "" {
		return Filter{Tags: tags}, nil
	}
	for _, names := range []func(*node) bool{
		func(n *node) bool { return string(n.ID) == epic },
		func(n *node) bool { return strings.EqualFold(n.Title, epic) },
		func(n *node) bool { return strings.HasPrefix(string(n.ID), epic) },
	} {
		matches := v.matching(func(n *node) bool { return n.Level == LevelEpic && names(n) })
		if len(matches) == 1 {
			return Filter{Epic: matches[0].Task, Tags: tags}, nil
		}
		if len(matches) > 1 {
			return Filter{}, fmt.Errorf("%q names more than one epic: %s; give the id", epic, nameAll(matches))
		}
	}
	epics := v.matching(func(n *node) bool { return n.Level == LevelEpic })
	if len(epics) == 0 {
		return Filter{}, fmt.Errorf("no epic %q: the backlog has no epics", epic)
	}
	return Filter{}, fmt.Errorf("no epic %q; the epics are %s", epic, nameAll(epics))
}

// ShortID returns the first 8 characters of the id of t, if that is a UUID and no other id starts with them.
// Otherwise it returns the whole id.
func (v *View) ShortID(t *Task) string {
	if v.shortIDs == nil {
		v.shortIDs = make(map[core.ItemID]int, len(v.index.nodes))
		for _, n := range v.index.nodes {
			v.shortIDs[shorten(n.ID)]++
		}
	}
	if short := shorten(t.ID); v.shortIDs[short] == 1 && uuid.Validate(string(t.ID)) == nil {
		return string(short)
	}
	return string(t.ID)
}

func shorten(id core.ItemID) core.ItemID { return id[:min(len(id), 8)] }

func (v *View) matching(match func(*node) bool) []*node {
	var matches []*node
	for _, n := range v.index.nodes {
		if match(n) {
			matches = append(matches, n)
		}
	}
	return matches
}

func nameAll(nodes []*node) string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = fmt.Sprintf("%q (%s)", n.Title, shell.Quote(n.ID))
	}
	return listSome(names, 20)
}

// Find reads the backlog, and looks up one item as View.Find does.
func (b *Backlog) Find(ref string) (*View, *Task, error) {
	v, err := b.View()
	if err != nil {
		return nil, nil, err
	}
	t, err := v.Find(ref)
	if err != nil {
		return nil, nil, &RequestError{err}
	}
	return v, t, nil
}
