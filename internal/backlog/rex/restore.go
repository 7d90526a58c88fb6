package rex

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/core"
	"hench/internal/jsonedit"
)

func (r *repair) restoreFile(old *file) error {
	if err := r.store.writeFiles(old); err != nil {
		return err
	}
	r.report("Restored %s, which was removed or broken.", old.path)
	return nil
}

// restoreSettings brings back the JSON files without which the rest cannot be read.
func (r *repair) restoreSettings() error {
	s := r.store
	migrated := s.occupied(s.path(treeFolder)) && s.exists(s.path(jsonFile+".migrated"))
	for _, old := range slices.Concat(r.others, r.before.documents) {
		kind := jsonFormat
		switch {
		case old.unread:
			continue
		case old.path == s.path(configFile), old.path == s.path(metaFile):
			kind = plainFormat
		case migrated, !slices.Contains(r.before.documents, old):
			continue
		}
		if now := s.cache.read([]string{old.path}, kind)[0]; now == nil || !usable(now) && usable(old) {
			if err := r.restoreFile(old); err != nil {
				return err
			}
		}
	}
	return nil
}

func usable(f *file) bool {
	return f.wholeFault() == nil && knownSchema(f.schema) && checkJSON(f.text) == nil
}

// restoreItems brings back items that are gone or broken. It takes one level at a time,
// so that each item goes to wherever its parent is now.
func (r *repair) restoreItems() error {
	level := slices.DeleteFunc(slices.Clone(r.before.items), func(it *item) bool { return it.parent != nil })
	for len(level) > 0 {
		now, err := r.load()
		if err != nil {
			return err
		}
		p := restoration{repair: r, now: now, draft: r.store.newDraft(), found: readableIDs(now.files), at: filesByPath(now.files)}
		var below []*item
		for _, old := range level {
			below = append(below, old.children...)
			if !p.found[old.task.ID] && !r.tools.mayHaveRemoved(old) {
				if err := p.restore(old); err != nil {
					return fmt.Errorf("restore the item that was at %s: %w", old.task.Place, err)
				}
			}
		}
		if _, err := p.draft.save(); err != nil {
			return err
		}
		level = below
	}
	return nil
}

// readableIDs includes the items that a broken ancestor hides.
func readableIDs(files []*file) map[core.ItemID]bool {
	ids := map[core.ItemID]bool{}
	var collect func([]*entry)
	collect = func(entries []*entry) {
		for _, e := range entries {
			if e.fault == nil {
				ids[e.fields.ID] = true
			}
			collect(e.nested)
		}
	}
	for _, f := range files {
		collect(f.entries)
	}
	return ids
}

func filesByPath(files []*file) map[string]*file {
	at := make(map[string]*file, len(files))
	for _, f := range files {
		at[f.path] = f
	}
	return at
}

// restoration brings back the items of one level.
type restoration struct {
	*repair
	now   *snapshot
	draft *draft
	found map[core.ItemID]bool
	at    map[string]*file
}

func (p *restoration) restore(old *item) error {
	var parent *item
	if old.parent != nil {
		parent = p.now.byID[old.parent.task.ID]
		if parent == nil {
			return nil // it is under a broken item that the checkpoint never saw
		}
	}
	if (p.now.tree == "") != (p.before.tree == "") {
		return fmt.Errorf("a new %s hides the items; move it away", cmp.Or(p.now.tree, jsonFile))
	}
	switch record := old.record.(type) {
	case jsonRecord:
		p.restoreObject(old, record, parent)
	case sectionRecord:
		text, err := record.copyTo(p.draft.text(parent.file), old.file.text)
		if err != nil {
			return err
		}
		p.draft.rewrite(parent.file, text)
	default:
		p.restoreMarkdown(old, parent)
	}
	p.report("Restored %q in %s, which was removed or broken.", old.task.Title, old.file.path)
	return nil
}

func (p *restoration) restoreMarkdown(old, parent *item) {
	if parent != nil && old.parent.file == old.file { // it carries its parent
		p.draft.rewrite(parent.file, old.file.text)
		return
	}
	owner := old.parent // of the folder that the file is in
	for owner != nil && owner.folder == "" {
		owner = owner.parent
	}
	from, folder := p.before.tree, p.now.tree
	if owner != nil && p.now.byID[owner.task.ID] != nil {
		from, folder = owner.folder, p.draft.folderOf(p.now.byID[owner.task.ID])
	}
	to := folder + strings.TrimPrefix(old.file.path, from)

	stem, suffix := strings.TrimSuffix(to, ".md"), ".md"
	if path.Base(to) == indexFile {
		stem, suffix = path.Dir(to), "/"+indexFile
	}
	if index := p.at[stem+"/"+indexFile]; p.at[to] == nil && index != nil && p.replaceable(index, old) {
		to = index.path // it had been given a child
	}
	if f := p.at[to]; f != nil && !p.replaceable(f, old) {
		to = firstFree(stem, 2, p.store.slugTaken) + suffix
	}
	p.draft.created = append(p.draft.created, &file{path: to, text: old.file.text, mode: old.file.mode})
	if owner != nil && owner == old.parent {
		if _, listed := findRow(owner.file.text, strings.TrimPrefix(old.file.path, from+"/")); listed {
			text := addRow(p.draft.text(parent.file), strings.TrimPrefix(to, folder+"/"), old.task.Title, old.task.Status)
			p.draft.rewrite(parent.file, text)
		}
	}
}

// replaceable reports whether f is what is left of old, and not some other item.
func (p *restoration) replaceable(f *file, old *item) bool {
	if len(f.entries) == 0 {
		return true
	}
	e := f.entries[0]
	return p.remainsOf(e.fields.ID, e.fields.Title, e.fault != nil, old)
}

// remainsOf reports whether what stands in the place of old is old itself, garbled or with its id changed.
func (p *restoration) remainsOf(id core.ItemID, title string, broken bool, old *item) bool {
	return id == old.task.ID || p.before.byID[id] == nil && (broken || title == old.task.Title)
}

// restoreObject puts an item back in a JSON file. Its children follow with the next level.
func (p *restoration) restoreObject(old *item, record jsonRecord, parent *item) {
	f := p.at[old.file.path]
	if parent != nil {
		f = parent.file
	}
	object := gjson.Get(old.file.text, record.path()).Raw
	listPath, text := childList(p.draft.text(f), parent)
	siblings := gjson.Get(text, listPath).Array()
	at := slices.IndexFunc(siblings, func(s gjson.Result) bool { return s.Get(keyID).String() == string(old.task.ID) })
	if at < 0 && record.index < len(siblings) {
		s := siblings[record.index]
		if id := core.ItemID(s.Get(keyID).String()); p.remainsOf(id, s.Get(keyTitle).String(), !p.found[id], old) {
			at = record.index
		}
	}
	children := "[]"
	if at >= 0 && siblings[at].Get(keyChildren).IsArray() {
		children = siblings[at].Get(keyChildren).Raw
	}
	if had := gjson.Get(object, keyChildren); had.IsArray() {
		object = object[:had.Index] + children + object[had.Index+len(had.Raw):]
	} else if children != "[]" {
		object = strings.TrimRight(object[:len(object)-1], " \t\r\n") + `, "children": ` + children + "}"
	}
	list := jsonedit.Open(text, listPath)
	if at < 0 {
		p.draft.rewrite(f, list.Insert(record.index, object))
		return
	}
	p.draft.rewrite(f, list.Replace(at, object))
}

// restoreStrays brings back the files that are gone and held no usable item, unless they only moved.
func (r *repair) restoreStrays() error {
	now, err := r.load()
	if err != nil || r.tools.reshaped {
		return err
	}
	type content struct{ name, text string }
	kept := map[content]int{} // how many more such files there are than there were
	strays := slices.Concat(r.others, r.before.files)
	for _, f := range slices.Concat(now.files, r.store.readOthers(now)) {
		kept[content{path.Base(f.path), f.text}]++
	}
	for _, f := range strays {
		kept[content{path.Base(f.path), f.text}]--
	}
	held := map[*file]bool{}
	for _, it := range r.before.items {
		held[it.file] = true
	}
	for _, old := range strays {
		moved := kept[content{path.Base(old.path), old.text}] >= 0 || old.own != nil && now.byID[old.own.fields.ID] != nil
		if held[old] || old.unread || moved || slices.Contains(r.before.documents, old) || r.store.exists(old.path) {
			continue
		}
		if err := r.restoreFile(old); err != nil {
			return err
		}
	}
	return nil
}
