package rex

import (
	"path"
	"slices"
	"strings"

	"hench/internal/backlog"
	"hench/internal/core"
)

// index links the entries of a store's files into one hierarchy.
type index struct {
	contents   *backlog.Contents
	items      []*item // parents before their children
	byID       map[core.ItemID]*item
	duplicates map[core.ItemID]*item // a second item with the same id
}

// item is an entry at its place in the hierarchy.
type item struct {
	*entry
	task     *backlog.Task
	file     *file
	folder   string // the folder of the tree that holds its children, if it has one
	parent   *item
	children []*item
}

// subtree returns the item and its descendants, children before their parents.
func (it *item) subtree() []*item {
	var all []*item
	for _, child := range it.children {
		all = append(all, child.subtree()...)
	}
	return append(all, it)
}

// listedIn returns the file whose table may list the item, or nil, and the item's link there.
func (it *item) listedIn() (f *file, link string) {
	if it.parent == nil || it.parent.folder == "" || it.entry != it.file.own {
		return nil, ""
	}
	return it.parent.file, strings.TrimPrefix(it.file.path, it.parent.folder+"/")
}

func newIndex(found *scan) *index {
	x := &index{
		contents:   &backlog.Contents{Incomplete: map[*backlog.Task]bool{}},
		byID:       make(map[core.ItemID]*item, len(found.files)),
		duplicates: map[core.ItemID]*item{},
	}
	if found.top != nil {
		x.addChildren(found.top, nil, nil)
	}
	for _, f := range found.documents {
		x.addFile(f, nil, nil)
	}
	return x
}

// addChildren adds the items in dir to parent, except those in owner, which is the parent's own file.
func (x *index) addChildren(dir *folder, owner *file, parent *item) {
	for _, sub := range dir.folders {
		x.addFolder(sub, parent)
	}
	for _, f := range dir.files {
		if f != owner {
			x.addFile(f, nil, parent)
		}
	}
}

func (x *index) addFolder(dir *folder, parent *item) {
	if dir.fault != "" {
		x.reportUnreadable(parent, dir.path, fault{1, dir.fault})
		return
	}
	var owners []*file // with no index.md, a lone item file stands for the folder
	for _, f := range dir.files {
		if path.Base(f.path) == indexFile {
			owners = []*file{f}
			break
		}
		if len(f.entries) > 0 {
			owners = append(owners, f)
		}
	}
	switch {
	case len(owners) == 1 && len(owners[0].entries) > 0:
		x.addFile(owners[0], dir, parent)
	case dir.holdsItems():
		x.reportUnreadable(parent, dir.path+"/"+indexFile, fault{1, "the folder holds items, but no index.md with front matter " +
			"says whose they are; restore that file, or write one with an id, a level, a title and a status"})
	}
}

// addFile adds the items in f, and those in dir if f stands for that folder.
func (x *index) addFile(f *file, dir *folder, parent *item) {
	for _, e := range f.entries {
		x.addEntry(e, f, dir, parent)
	}
}

func (x *index) addEntry(e *entry, f *file, dir *folder, parent *item) {
	if e.fault != nil {
		x.reportUnreadable(parent, f.path, *e.fault)
		return
	}
	it := x.byID[e.fields.ID]
	switch {
	case it != nil && e.carried() && (it == parent || it.parent == parent):
		// Several children may carry the same parent.
	case it != nil && e.inBody() && it.parent == parent && it.file != f:
		return // the subtask has since been given a file
	default:
		it = x.link(e, f, parent)
	}
	if dir != nil && e == f.own {
		it.folder = dir.path
		x.addChildren(dir, f, it)
	}
	for _, child := range e.nested {
		x.addEntry(child, f, dir, it)
	}
}

func (x *index) link(e *entry, f *file, parent *item) *item {
	task := e.fields
	task.Place.File = f.path
	it := &item{entry: e, task: &task, file: f, parent: parent}
	if parent == nil {
		x.contents.Roots = append(x.contents.Roots, it.task)
	} else {
		task.Parent = parent.task
		parent.task.Children = append(parent.task.Children, it.task)
		parent.children = append(parent.children, it)
	}
	x.items = append(x.items, it)
	if x.byID[task.ID] == nil {
		x.byID[task.ID] = it
	} else {
		x.duplicates[task.ID] = it
	}
	return it
}

// reportUnreadable records that a child of parent could not be read.
func (x *index) reportUnreadable(parent *item, file string, why fault) {
	x.contents.Problems = append(x.contents.Problems,
		backlog.Problem{Place: backlog.Place{File: file, Line: why.line}, Message: why.message})
	if parent != nil {
		x.contents.Incomplete[parent.task] = true
	}
}

// closesWith reports whether the parent of child completes when child does.
func (x *index) closesWith(child *item) bool {
	parent := child.parent
	return parent != nil && parent.task.Status == backlog.Pending && !x.contents.Incomplete[parent.task] &&
		!slices.ContainsFunc(parent.children, func(it *item) bool {
			return it != child && it.task.Status != backlog.Completed
		})
}
