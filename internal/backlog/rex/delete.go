package rex

import (
	"fmt"
	"os"
	"path"
	"slices"

	"hench/internal/core"
)

// delete removes an item with its descendants, and takes their ids out of every blockedBy.
// Files that are not items stay.
func (d *draft) delete(now *snapshot, it *item) error {
	deleted := it.subtree()
	gone := map[core.ItemID]bool{}
	for _, each := range deleted {
		if now.contents.Incomplete[each.task] {
			return fmt.Errorf("the item at %s has a child that cannot be read; fix or remove that first", each.task.Place)
		}
		gone[each.task.ID] = true
	}
	for _, other := range now.items {
		if gone[other.task.ID] {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(other.task.BlockedBy), func(id core.ItemID) bool { return gone[id] })
		if err := d.set(other, changedList(keyBlockedBy, other.task.BlockedBy, &kept)...); err != nil {
			return err
		}
	}

	switch r := it.record.(type) {
	case jsonRecord:
		d.rewrite(it.file, r.remove(d.text(it.file)))
		return nil
	case sectionRecord:
		text, err := r.remove(d.text(it.file))
		if err == nil {
			d.rewrite(it.file, text)
		}
		return err
	}
	if it.parent != nil && it.parent.file == it.file {
		return fmt.Errorf("delete the item at %s: %w", it.task.Place, errOldForm)
	}
	for _, each := range deleted {
		if each.entry == each.file.own {
			d.removed = append(d.removed, each.file.path)
		}
		if each.folder != "" {
			d.removed = append(d.removed, each.folder)
		}
	}
	d.editRow(it, removeRow)
	if it.parent != nil && len(it.parent.children) == 1 {
		d.collapse(it.parent)
	}
	return nil
}

// collapse turns an item's folder back into a single file when its last child is deleted, unless the folder holds other files.
func (d *draft) collapse(it *item) {
	if it.folder == "" || path.Base(it.folder)+".md" == indexFile || d.store.exists(it.folder+".md") {
		return
	}
	if names, err := os.ReadDir(d.store.abs(it.folder)); err == nil && len(names) == 2 {
		d.move(it, it.folder+".md")
	}
}
