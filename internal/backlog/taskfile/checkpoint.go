package taskfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/backlog"
	"hench/internal/core"
)

type checkpoint struct {
	store  *Store
	before *document
	writes int64 // where the file of writes ended
	ticked bool
}

var _ backlog.TickCheckpoint = (*checkpoint)(nil)

// Checkpoint remembers the file as it is now, on disk too, for Recover.
func (s *Store) Checkpoint() (backlog.Checkpoint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &checkpoint{store: s}
	_, err := s.write(func(d *draft) error {
		if info, err := os.Stat(s.statePath(writesFile)); err == nil {
			c.writes = info.Size()
		}
		c.before, s.before = d.document, d.document
		if !s.isFolder && s.project.State != "" {
			if err := atomicfile.WriteUnsynced(s.statePath(savedFile), []byte(d.files[0].text), 0o666); err != nil {
				return err
			}
		}
		return s.remember(d.document)
	})
	return c, err
}

// Recover is Open after a crash. If the file can no longer be read, it brings back the one that the last attempt found.
func Recover(p Project, name string) (*Store, error) {
	s := locate(p, name)
	text, err := os.ReadFile(s.statePath(savedFile))
	if err != nil {
		return s, s.open()
	}
	saved := &file{path: s.path, name: s.name, text: string(text)}
	if s.open() != nil {
		if _, err := s.putBack(saved); err != nil {
			return nil, err
		}
		return s, s.open()
	}
	if d, err := s.parse([]*file{saved}); err == nil {
		s.before = s.finish(d, nil, s.known)
	}
	return s, nil
}

func (c *checkpoint) Read() *backlog.Contents { return nil } // one file is soon read

func (c *checkpoint) Ticked() bool { return c.ticked }

// Repair brings back the tasks that are gone, and takes back each tick that hench did not make. Other edits stay.
func (c *checkpoint) Repair(current core.ItemID) (undone []string, err error) {
	s := c.store
	s.mu.Lock()
	defer s.mu.Unlock()
	c.ticked = false
	if now, err := s.load(); err == nil && slices.Equal(now.files, c.before.files) {
		return nil, nil
	}
	entries, err := s.readEntries(writesFile, c.writes)
	if err != nil {
		return nil, err
	}
	given := map[core.ItemID]backlog.Status{}
	for _, entry := range entries {
		given[entry.ItemID] = backlog.Status(entry.Event)
	}

	if undone, err = c.bringBack(); err != nil {
		return undone, err
	}
	if _, err = s.write(func(d *draft) error {
		undone = append(undone, c.takeBackTicks(d, current, given)...)
		return nil
	}); err != nil || len(undone) == 0 && !c.ticked {
		return undone, err
	}
	// The old text knows nothing of what hench has written since.
	for id, status := range given {
		if it := s.doc.byID[id]; it != nil && it.Status != status {
			if _, err := s.write(func(d *draft) error { return d.setStatus(d.byID[id], status) }); err != nil {
				return undone, err
			}
		}
	}
	return undone, nil
}

func (c *checkpoint) takeBackTicks(d *draft, current core.ItemID, given map[core.ItemID]backlog.Status) (undone []string) {
	for _, it := range d.items {
		was := c.before.byID[it.ID]
		if was == nil || d.byID[it.ID] != it || it.slots == nil || was.slots == nil || it.file.at(it.span) == was.file.at(was.span) || given[it.ID] == backlog.Completed {
			continue
		}
		old := slotsByName(was)
		completed := it.inFile == backlog.Completed && was.inFile != backlog.Completed
		ticked := completed || slices.ContainsFunc(it.slots(), func(s slot) bool {
			w, existed := old[s.name]
			return s.ticked && existed && !w.ticked
		})
		if !ticked && (it.ID != current || given[it.ID] != "" || it.inFile == was.inFile) {
			continue
		}
		d.restore(it, was)
		d.statuses[it] = "" // whatever the old bytes say
		switch {
		case it.ID == current && completed:
			c.ticked = true
		case completed:
			undone = append(undone, fmt.Sprintf("Opened %q again, since it was marked as done in %s during an attempt; if it is done: %s",
				it.Title, it.file.name, d.contents.File.MoveCommand(it.ID, backlog.Completed)))
		default:
			undone = append(undone, fmt.Sprintf("Put the progress of %q back as it was, since %s was edited directly.", it.Title, it.file.name))
		}
	}
	return undone
}

// bringBack restores what is missing of the checkpoint's tasks.
func (c *checkpoint) bringBack() (undone []string, err error) {
	s := c.store
	unlock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()

	files := c.before.files
	if now, err := s.load(); err == nil {
		lost := c.lostIn(now)
		if len(lost) == 0 {
			return nil, nil
		}
		if !s.isFolder && len(now.problems) <= len(c.before.problems) {
			if next, err := c.reinsert(now); err == nil && len(c.lostIn(next)) == 0 {
				text := fmt.Sprintf("Put %q back into %s, from which it had been removed.", lost[0].Title, s.name)
				if len(lost) > 1 {
					text = fmt.Sprintf("Put %q and %d more back into %s, from which they had been removed.", lost[0].Title, len(lost)-1, s.name)
				}
				return []string{text}, s.writeFiles(next.files[0])
			}
		}
		files = nil
		for _, it := range lost {
			files = append(files, it.file)
		}
	}
	for _, f := range slices.Compact(slices.Clone(files)) {
		text, err := s.putBack(f)
		if err != nil {
			return undone, err
		}
		if text != "" {
			undone = append(undone, text)
		}
	}
	if len(undone) > 3 {
		undone = append(undone[:3], fmt.Sprintf("Brought back %d more files of %s.", len(undone)-3, s.name))
	}
	return undone, nil
}

func (c *checkpoint) lostIn(now *document) []*item {
	return slices.DeleteFunc(slices.Clone(c.before.items), func(was *item) bool { return was.slots == nil || now.byID[was.ID] != nil })
}

// reinsert puts the text of each lost task beside a neighbour that it had, or else under the line that it followed.
func (c *checkpoint) reinsert(now *document) (*document, error) {
	d := c.store.newDraft(now)
	d.known = c.store.known
	items, f := c.before.items, now.files[0]
	survivor := func(i int) *item {
		if i < 0 || i >= len(items) || items[i].slots == nil {
			return nil
		}
		return now.byID[items[i].ID]
	}
	for i := 0; i < len(items); i++ {
		first := i
		for i < len(items) && items[i].slots != nil && survivor(i) == nil {
			i++
		}
		if first == i {
			continue
		}
		old := items[first].file
		text, separator := old.text[items[first].start:items[i-1].end], separatorBefore(items[first])
		if previous := survivor(first - 1); previous != nil {
			d.splices[f] = append(d.splices[f], insert(previous.end, separator+text))
		} else if next := survivor(i); next != nil {
			d.splices[f] = append(d.splices[f], insert(next.start, text+separator))
		} else {
			above := strings.TrimRight(old.text[:items[first].start], " \t\r\n")
			line := above[strings.LastIndexByte(above, '\n')+1:]
			if line == "" || strings.Count(f.text, line) != 1 {
				return nil, errors.New("no place for it")
			}
			d.splices[f] = append(d.splices[f], insert(strings.Index(f.text, line)+len(line), old.text[len(above):items[first].start]+text))
		}
	}
	return d.result()
}

// putBack writes an earlier version of a file, and keeps the one that it replaces. It says what it did.
func (s *Store) putBack(f *file) (string, error) {
	spoilt, err := os.ReadFile(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Sprintf("Brought back %s, which had been deleted.", f.name), s.writeFiles(f)
	case err != nil || string(spoilt) == f.text:
		return "", err
	}
	kept := s.statePath(fmt.Sprint("spoilt-", time.Now().UnixNano()))
	if err := os.WriteFile(kept, spoilt, 0o666); err != nil {
		return "", err
	}
	return fmt.Sprintf("Brought back %s, whose tasks could no longer be read; that version is kept as %s.", f.name, kept), s.writeFiles(f)
}
