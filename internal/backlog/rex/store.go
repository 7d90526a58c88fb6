// Package rex reads and writes a Rex task store in place, as a folder tree or as prd.json.
// It follows Rex's protocols for locks, claims and the log, so that Rex can work beside it.
package rex

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"hench/internal/backlog"
	"hench/internal/core"
)

// ErrNoStore says that the folder holds no Rex store.
var ErrNoStore = errors.New("no Rex store")

// Store is a Rex store. It is safe for concurrent use.
type Store struct {
	root string // the project's folder
	dir  string // the Rex folder, from root, with slashes

	mu    sync.Mutex
	cache *cache
	last  *snapshot
}

var _ backlog.Store = (*Store)(nil)

// Open opens the store in dir, which is ".rex" or ".ndx/rex", of the project at root.
// It fails with ErrNoStore if there is none, and refuses a schema or a form that it does not read.
func Open(root, dir string) (*Store, error) {
	s := newStore(root, dir)
	if _, err := s.detect(); err != nil {
		return nil, err
	}
	return s, nil
}

func newStore(root, dir string) *Store {
	return &Store{root: root, dir: path.Clean(filepath.ToSlash(dir)), cache: newCache(root)}
}

// Paths lists the store's folder.
func (s *Store) Paths() []string { return []string{s.dir} }

// Transient lists gitignore patterns, from the project's root,
// for the store's locks, temporary files and execution logs.
func (s *Store) Transient() []string {
	var patterns []string
	for _, name := range transientNames() {
		patterns = append(patterns, "/"+s.path(name))
	}
	return append(patterns, "/"+s.path("**/"+tempPattern))
}

// tempPattern matches the name under which renameio writes a file.
const tempPattern = ".*.*[0-9][0-9][0-9][0-9]"

func transientNames() []string {
	return []string{treeLock + "*", prdLock + "*", logFile, oldLogFile}
}

// Load reads the store. While no item changes, Load returns the same Contents, which callers must not modify.
func (s *Store) Load() (*backlog.Contents, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, err := s.load()
	if err != nil {
		return nil, err
	}
	return now.contents, nil
}

// snapshot is the store at one moment. It never changes.
type snapshot struct {
	*scan
	*index
}

func (s *Store) load() (*snapshot, error) {
	found, err := s.scan()
	if err != nil {
		return nil, err
	}
	now := &snapshot{scan: found}
	if s.last != nil && slices.Equal(found.files, s.last.files) && slices.Equal(found.faults, s.last.faults) {
		now.index = s.last.index
	} else {
		now.index = newIndex(found)
	}
	s.last = now
	return now, nil
}

// write locks and reloads the store, lets plan add changes to a draft, and saves them.
func (s *Store) write(plan func(*snapshot, *draft) error) (backlog.Edit, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The schema is checked before locking, since a store of another schema must not even get a lock file.
	if _, err := s.detect(); err != nil {
		return backlog.Edit{}, err
	}
	unlock, err := s.lock()
	if err != nil {
		return backlog.Edit{}, err
	}
	defer unlock()

	now, err := s.load()
	if err != nil {
		return backlog.Edit{}, err
	}
	d := s.newDraft()
	if err := plan(now, d); err != nil {
		return backlog.Edit{}, err
	}
	return d.save()
}

// lock takes both locks, since each version of Rex looks at only one.
func (s *Store) lock() (unlock func(), err error) {
	return lock(s.abs(s.path(treeLock)), s.abs(s.path(prdLock)))
}

// find returns the one item that has the id.
func (s *snapshot) find(id core.ItemID) (*item, error) {
	it := s.byID[id]
	if it == nil {
		return nil, fmt.Errorf("%w: %q", backlog.ErrNoTask, id)
	}
	if other := s.duplicates[id]; other != nil {
		return nil, fmt.Errorf("id %q is used at both %s and %s; give one of them a new id", id, it.task.Place, other.task.Place)
	}
	return it, nil
}

// path returns the path, from the project's root, of a name in the Rex folder.
func (s *Store) path(name string) string { return s.dir + "/" + name }

func (s *Store) abs(path string) string { return s.cache.abs(path) }
