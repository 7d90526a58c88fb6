package rex

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/backlog"
)

const newFileMode fs.FileMode = 0o666 // less the umask

// draft gathers the changes of one write, so that nothing is touched until all are known to be possible.
// Each step of saving is atomic, and the steps are ordered so that no item is ever in two files or in none.
type draft struct {
	store *Store
	now   time.Time

	rewritten []*file
	texts     map[*file]string
	removed   []string // files, and folders that are removed only if they are empty
	moved     []move
	created   []*file
	completed []*item // the ancestors that complete along with the item
}

type move struct{ from, to string }

func (s *Store) newDraft() *draft {
	return &draft{store: s, now: time.Now(), texts: map[*file]string{}}
}

// text returns a file's text with the changes so far.
func (d *draft) text(f *file) string { return cmp.Or(d.texts[f], f.text) }

func (d *draft) rewrite(f *file, text string) {
	if d.texts[f] == "" {
		d.rewritten = append(d.rewritten, f)
	}
	d.texts[f] = text
}

// set writes fields of an item, and updates the item's row in its parent's table.
func (d *draft) set(it *item, fields ...field) error {
	for _, f := range fields {
		if err := d.setField(it, f); err != nil {
			return err
		}
		d.editRow(it, func(text, link string) string { return setRow(text, link, f) })
	}
	return nil
}

func (d *draft) setField(it *item, f field) error {
	text, err := it.record.set(d.text(it.file), f)
	if err != nil {
		return fmt.Errorf("set %s of the item at %s: %w", f.key, it.task.Place, err)
	}
	d.rewrite(it.file, text)
	return nil
}

// editRow edits the file whose table lists an item, if there is one.
func (d *draft) editRow(it *item, edit func(text, link string) string) {
	if f, link := it.listedIn(); f != nil {
		d.rewrite(f, edit(d.text(f), link))
	}
}

// move gives an item's file another path under the same parent.
func (d *draft) move(it *item, to string) {
	d.moved = append(d.moved, move{it.file.path, to})
	d.editRow(it, func(text, link string) string {
		return relinkRow(text, link, strings.TrimPrefix(to, it.parent.folder+"/"))
	})
}

// folderOf returns the folder for an item's children. An item with no folder yet is moved to the index.md of a new one.
func (d *draft) folderOf(it *item) string {
	if it.folder != "" {
		return it.folder
	}
	if at := slices.IndexFunc(d.moved, func(m move) bool { return m.from == it.file.path }); at >= 0 {
		return path.Dir(d.moved[at].to)
	}
	folder := firstFree(strings.TrimSuffix(it.file.path, ".md"), 2, d.store.occupied)
	d.move(it, folder+"/"+indexFile)
	return folder
}

func (d *draft) save() (backlog.Edit, error) {
	var edit backlog.Edit
	if err := d.checkSizes(); err != nil {
		return edit, err
	}
	s := d.store
	var changed []*file
	for _, f := range d.rewritten {
		if d.texts[f] != f.text {
			changed = append(changed, &file{path: f.path, text: d.texts[f], mode: f.mode})
		}
	}
	if err := s.writeFiles(changed...); err != nil {
		return edit, err
	}
	for _, p := range d.removed {
		if isFolder(s.abs(p)) {
			s.removeIfEmpty(p)
			continue
		}
		if err := os.Remove(s.abs(p)); err != nil {
			return edit, fmt.Errorf("remove item: %w", err)
		}
	}
	for _, m := range d.moved {
		if err := s.moveFile(m); err != nil {
			return edit, fmt.Errorf("move item: %w", err)
		}
	}
	if err := s.writeFiles(d.created...); err != nil {
		return edit, err
	}

	for _, it := range d.completed {
		edit.Completed = append(edit.Completed, it.task.ID)
		detail := fmt.Sprintf("All children of %s %q are completed", it.task.Level, it.task.Title)
		if err := s.Log(backlog.LogEntry{Event: eventAutoCompleted, ItemID: it.task.ID, Detail: detail}); err != nil {
			return edit, err
		}
	}
	return edit, nil
}

// checkSizes refuses to write what could not be read back.
func (d *draft) checkSizes() error {
	for _, f := range slices.Concat(d.rewritten, d.created) {
		kind := markdownFormat
		if path.Ext(f.path) == ".json" {
			kind = jsonFormat
		}
		if int64(len(d.text(f))) > kind.limit() {
			return fmt.Errorf("%s would be over the limit of %d MB; use a shorter text", f.path, kind.limit()>>20)
		}
	}
	return nil
}

// writeFiles writes files whole, and in order. A file that exists keeps its mode.
func (s *Store) writeFiles(files ...*file) error {
	all := make([]atomicfile.File, len(files))
	for i, f := range files {
		all[i] = atomicfile.File{Path: s.abs(f.path), Data: []byte(f.text), Mode: f.mode}
	}
	if written, err := atomicfile.WriteAll(all); err != nil {
		return fmt.Errorf("write %s: %w", files[written].path, err)
	}
	return nil
}

func (s *Store) moveFile(m move) error {
	if err := os.MkdirAll(s.abs(path.Dir(m.to)), 0o777); err != nil {
		return err
	}
	if err := os.Rename(s.abs(m.from), s.abs(m.to)); err != nil {
		return err
	}
	s.removeIfEmpty(path.Dir(m.from))
	return nil
}

func (s *Store) removeIfEmpty(folder string) { _ = os.Remove(s.abs(folder)) }

func (s *Store) exists(path string) bool {
	_, err := os.Lstat(s.abs(path))
	return err == nil
}

// occupied reports whether anything but an empty folder is at path.
func (s *Store) occupied(path string) bool {
	names, err := os.ReadDir(s.abs(path))
	return len(names) > 0 || err != nil && s.exists(path)
}
