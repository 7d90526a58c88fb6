package taskfile

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/backlog"
	"hench/internal/core"
)

// draft gathers the changes of one write, so that nothing is touched until the result is known to read as intended.
type draft struct {
	*document
	store     *Store
	splices   map[*file][]splice
	overrides map[core.ItemID]override
	known     []fingerprint

	reopenSteps bool // as in backlog.Change

	statuses map[*item]backlog.Status // the statuses that the write sets
	added    *backlog.Task            // the new task, if there is one
	closed   []core.ItemID            // the parents that complete along with the task
}

func (s *Store) newDraft(d *document) *draft {
	return &draft{
		document: d, store: s, splices: map[*file][]splice{}, overrides: d.readOverrides(), known: d.fingerprints,
		statuses: map[*item]backlog.Status{},
	}
}

// write locks and reloads the file, lets plan add changes to a draft, and saves them.
func (s *Store) write(plan func(*draft) error) (backlog.Edit, error) {
	unlock, err := s.lock()
	if err != nil {
		return backlog.Edit{}, err
	}
	defer unlock()
	if s.database != nil {
		s.database.exported = time.Time{}
	}
	now, err := s.load()
	if err != nil {
		return backlog.Edit{}, err
	}
	d := s.newDraft(now)
	if err := plan(d); err != nil {
		return backlog.Edit{}, err
	}
	return d.save()
}

func (d *draft) splice(it *item, s splice) {
	if it.file.at(s.span) != s.text {
		d.splices[it.file] = append(d.splices[it.file], s)
	}
}

// result returns the document that the files would hold after the draft's changes.
func (d *draft) result() (*document, error) {
	overrides := d.document.overrides
	if !maps.Equal(d.overrides, d.readOverrides()) {
		text, err := json.MarshalIndent(d.overrides, "", "  ")
		if err != nil {
			return nil, err
		}
		overrides = &file{path: d.store.statePath(overridesFile), text: string(text) + "\n"}
	} else if len(d.splices) == 0 {
		return d.document, nil
	}
	files := slices.Clone(d.files)
	for i, f := range files {
		if splices := d.splices[f]; splices != nil {
			files[i] = f.spliced(splices)
		}
	}
	next, err := d.store.parse(files)
	if err != nil {
		return nil, err
	}
	return d.store.finish(next, overrides, d.known), nil
}

// isAsIntended reports whether next differs from the draft's document only in the intended ways.
func (d *draft) isAsIntended(next *document) bool {
	isNew := func(it *item) bool { return d.byID[it.ID] == nil }
	count := len(d.items)
	if d.added != nil {
		count++
		// A description with a list in it can be read as the task, in place of the line that has the mark.
		if slices.ContainsFunc(next.items, func(it *item) bool { return isNew(it) && d.added.Filed && !it.Filed }) {
			return false
		}
	}
	if len(next.items) != count {
		return false
	}
	for _, it := range d.items {
		want, given := d.statuses[it]
		if !given {
			want = it.Status
		}
		if now := next.byID[it.ID]; it.indicators != nil && d.byID[it.ID] == it && (now == nil || now.Status != want && want != "") {
			return false
		}
	}
	return true
}

func (d *draft) save() (backlog.Edit, error) {
	s, edit := d.store, backlog.Edit{Completed: d.closed}
	next, err := d.result()
	if err != nil || !d.isAsIntended(next) {
		return edit, backlog.Refusef("%s would not read as intended after this change, so it was left as it is; edit it by hand", s.name)
	}
	if next == d.document {
		return edit, nil
	}
	var changed []*file
	for i, f := range next.files {
		if f == d.files[i] || s.database != nil {
			continue
		}
		changed = append(changed, f)
		edit.Advice = d.advice
	}
	if next.overrides != d.document.overrides {
		changed = append(changed, next.overrides)
	}
	if s.database != nil {
		if err := s.writeDatabase(d.document, next); err != nil {
			return backlog.Edit{}, err
		}
	}
	if err := s.writeFiles(changed...); err != nil {
		return backlog.Edit{}, err
	}
	s.doc = next
	return edit, s.remember(next)
}

// writeFiles writes files whole, and in order. A file that exists keeps its mode.
func (s *Store) writeFiles(files ...*file) error {
	all := make([]atomicfile.File, len(files))
	for i, f := range files {
		all[i] = atomicfile.File{Path: f.path, Data: []byte(f.text), Mode: 0o666}
	}
	written, err := atomicfile.WriteAll(all)
	for _, f := range files[:written] {
		s.cache[f.path] = cached{file: f}
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", files[written].path, err)
	}
	return nil
}
