// Package issues is the backlog.Store of a forge's issues.
// It reads a snapshot on disk, which holds only text that may reach an agent.
package issues

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"hench/internal/atomicfile"
	"hench/internal/backlog"
	"hench/internal/core"
)

const formatVersion = 1

// Store is the open issues with one label. It is safe for concurrent use.
type Store struct {
	label string
	dir   string

	mu       sync.Mutex
	data     []byte // the snapshot's file, as it was last read
	issues   map[core.ItemID]Issue
	contents *backlog.Contents
}

var _ backlog.Store = (*Store)(nil)

type snapshot struct {
	Version int     `json:"version"`
	Issues  []Issue `json:"issues"`
}

// Open returns the store whose files are under a project's state folder.
func Open(stateDir, label string) *Store {
	return &Store{label: label, dir: filepath.Join(stateDir, "issues")}
}

// Name returns the name of the backlog, as --tasks takes it.
func (s *Store) Name() string { return core.IssuesWith(s.label) }

// StateDir returns the folder for the claims and attempts of issues. All labels share it.
func (s *Store) StateDir() string { return s.dir }

func (s *Store) path() string {
	sum := sha256.Sum256([]byte(strings.ToLower(s.label)))
	return filepath.Join(s.dir, fmt.Sprintf("label-%x.json", sum[:8]))
}

// Load implements backlog.Store. Before the first Refresh there are no tasks.
func (s *Store) Load() (*backlog.Contents, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, err := os.ReadFile(s.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the issues: %w", err)
	}
	if s.contents != nil && bytes.Equal(data, s.data) {
		return s.contents, nil
	}
	var saved snapshot
	if json.Unmarshal(data, &saved) != nil || saved.Version != formatVersion {
		saved = snapshot{} // the next Refresh writes the file again
	}
	s.data = data
	s.issues = make(map[core.ItemID]Issue, len(saved.Issues))
	for _, issue := range saved.Issues {
		s.issues[issue.ID()] = issue
	}
	s.contents = &backlog.Contents{Roots: s.tasks(saved.Issues), Problems: unreadEdits(saved.Issues), File: &backlog.File{Name: s.Name(), Format: "issues"}}
	return s.contents, nil
}

// Issue returns an issue as the last Load or Refresh found it.
func (s *Store) Issue(id core.ItemID) (_ Issue, listed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	issue, listed := s.issues[id]
	return issue, listed
}

func (s *Store) save(issues []Issue) error {
	data, err := json.Marshal(snapshot{Version: formatVersion, Issues: issues})
	s.mu.Lock()
	same := bytes.Equal(data, s.data)
	s.mu.Unlock()
	if err == nil && !same {
		if err = os.MkdirAll(s.dir, 0o777); err == nil {
			err = atomicfile.Write(s.path(), data, 0o666)
		}
	}
	if err != nil {
		return fmt.Errorf("save the issues: %w", err)
	}
	_, err = s.Load()
	return err
}

func readOnly() error {
	return backlog.Refusef("this backlog is the repo's issues, which only a person changes, on the forge\nAn agent says in its summary what should change.")
}

// Add implements backlog.Store.
func (s *Store) Add(core.ItemID, backlog.Task) (core.ItemID, backlog.Edit, error) {
	return "", backlog.Edit{}, readOnly()
}

// Update implements backlog.Store.
func (s *Store) Update(core.ItemID, backlog.Change) (backlog.Edit, error) {
	return backlog.Edit{}, readOnly()
}

// Paths implements backlog.Store. The store has no file in the repo.
func (s *Store) Paths() []string { return nil }

// Reset implements backlog.Store. No issue is deferred or failing.
func (s *Store) Reset([]core.ItemID) error { return nil }

// Log implements backlog.Store. It keeps nothing, since the forge has each issue's history.
func (s *Store) Log(backlog.LogEntry) error { return nil }

// ReadLog implements backlog.Store.
func (s *Store) ReadLog() ([]backlog.LogEntry, error) { return nil, nil }

// Workflow implements backlog.Store.
func (s *Store) Workflow() (string, error) { return "", nil }
