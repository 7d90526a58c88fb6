package rex

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"hench/internal/backlog"
	"hench/internal/core"
)

// checkpoint holds a store's files in memory, which costs nothing beyond what the cache holds.
type checkpoint struct {
	store   *Store
	before  *snapshot
	others  []*file // settings, notes and whatever else is not an item
	mark    logMark
	changed bool // the last Repair found it so
}

// Checkpoint remembers the store as it is now, but for its log and for files over the size limit.
func (s *Store) Checkpoint() (backlog.Checkpoint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Mark first: an entry too many excuses nothing that was not done, one too few undoes a tool's work.
	mark := s.markLog()
	now, err := s.load()
	if err != nil {
		return nil, err
	}
	return &checkpoint{store: s, before: now, others: s.readOthers(now), mark: mark}, nil
}

func (s *Store) readOthers(now *snapshot) []*file {
	patterns := append(transientNames(), tempPattern)
	paths := slices.DeleteFunc(slices.Clone(now.others), func(p string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			ok, _ := path.Match(pattern, path.Base(p))
			return ok
		})
	})
	return present(s.cache.read(paths, plainFormat))
}

// Read implements backlog.Checkpoint.
func (c *checkpoint) Read() *backlog.Contents {
	if c.changed {
		return nil
	}
	return c.before.contents
}

// Repair undoes what only a tool may do and no tool did. It returns a sentence for each thing undone.
func (c *checkpoint) Repair(current core.ItemID) ([]string, error) {
	s := c.store
	s.mu.Lock()
	defer s.mu.Unlock()
	now, err := s.load()
	c.changed = err != nil || now.index != c.before.index || !slices.Equal(s.readOthers(now), c.others)
	if !c.changed {
		return nil, nil
	}

	if err := os.MkdirAll(s.abs(s.dir), 0o777); err != nil {
		return nil, fmt.Errorf("restore Rex store: %w", err)
	}
	unlock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	entries, err := s.logSince(c.mark)
	if err != nil {
		return nil, err
	}
	r := &repair{checkpoint: c, tools: readToolWork(entries)}
	for _, step := range []func() error{r.restoreSettings, r.restoreItems, r.restoreStrays} {
		if err := step(); err != nil {
			return r.undone, err
		}
	}
	err = r.restoreStatuses(current)
	return r.undone, err
}

// repair is one call of Repair.
type repair struct {
	*checkpoint
	tools  toolWork
	undone []string
}

func (r *repair) report(format string, args ...any) {
	r.undone = append(r.undone, fmt.Sprintf(format, args...))
}

// load reads the store, which is empty if nothing is left of it.
func (r *repair) load() (*snapshot, error) {
	now, err := r.store.load()
	if errors.Is(err, ErrNoStore) {
		empty := &scan{layout: layout{tree: r.before.tree}}
		return &snapshot{empty, newIndex(empty)}, nil
	}
	return now, err
}

// restoreStatuses takes back completions, and any change to the status of current.
func (r *repair) restoreStatuses(current core.ItemID) error {
	now, err := r.load()
	if err != nil {
		return err
	}
	d := r.store.newDraft()
	reopened := map[*item]bool{}                    // parents of a completion that was taken back
	for _, it := range slices.Backward(now.items) { // children first
		id, status := it.task.ID, it.task.Status
		was := r.before.byID[id]
		if was == nil || now.byID[id] != it || status == was.task.Status {
			continue
		}
		want := r.tools.status(was, status)
		if reopened[it] && status == backlog.Completed {
			want = was.task.Status
		}
		if want == status || id != current && status != backlog.Completed && status != backlog.Deleted {
			continue
		}
		if err := d.set(it, progressFields(it, was, want)...); err != nil {
			return err
		}
		reopened[it.parent] = reopened[it.parent] || status == backlog.Completed
		r.report("Set %q back from %s to %s, since its file was edited directly.", it.task.Title, status, want)
	}
	_, err = d.save()
	return err
}

// progressFields returns what gives an item a status, and the stamps and resolution that it had.
func progressFields(it, was *item, status backlog.Status) []field {
	now, old := it.progress, was.progress
	f := textField(keyStatus, status)
	if status == was.task.Status {
		f.spelling = old.spelling
	}
	return slices.Concat([]field{f},
		changedText(keyStartedAt, now.startedAt, &old.startedAt),
		changedText(keyCompletedAt, now.completedAt, &old.completedAt),
		changedText(keyEndedAt, now.endedAt, &old.endedAt),
		changedText(keyResolutionType, now.resolutionType, &old.resolutionType),
		changedText(keyResolutionDetail, now.resolutionDetail, &old.resolutionDetail))
}
