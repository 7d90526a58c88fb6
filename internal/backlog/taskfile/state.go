package taskfile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"hench/internal/atomicfile"
)

// What a format cannot hold. The first three are shared by a repo's worktrees; each copy of the file has its own of the last.
const (
	logFile     = "log.jsonl"
	marksFile   = "statuses.json"
	anchorsFile = "ids.tsv"

	savedFile = "checkpoint" // the text just before the last completion
)

// StateFolder is the folder, in the project's state, that holds the StateDir of every task file.
const StateFolder = "task-files"

// StateDir is the folder for what hench knows of these tasks. Each file has its own,
// since ids such as T001 repeat between files. It is empty outside git.
func (s *Store) StateDir() string {
	if s.project.State == "" {
		return ""
	}
	key := s.path
	if s.inRepo() {
		key, _ = filepath.Rel(s.project.Repo, s.path)
	}
	return filepath.Join(s.project.State, StateFolder, shortHash(key+"#"+s.hint.tag))
}

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// statePath is empty outside git, where every read finds nothing.
func (s *Store) statePath(name string) string {
	if s.project.State == "" {
		return ""
	}
	if name == savedFile {
		name = shortHash(s.path) + "." + name
	}
	return filepath.Join(s.StateDir(), name)
}

// readState returns the file of marks, and takes in the anchors that another process has saved.
func (s *Store) readState() (marks *file, err error) {
	read := func(name string) (*file, error) {
		f, err := s.cache.read(s.statePath(name), name)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return f, err
	}
	anchors, err := read(anchorsFile)
	if err != nil {
		return nil, err
	}
	if anchors != nil && anchors != s.knownFile {
		s.known, s.knownFile, s.doc = decodeAnchors(anchors.text), anchors, nil
	}
	return read(marksFile)
}

// remember makes a document's ids the ones to carry on from. Numbers hold only within this process:
// once a run is over, a task that has been renumbered goes by its new number.
func (s *Store) remember(d *document) error {
	s.known = d.anchors
	if len(d.anchors) == 0 || s.project.State == "" || slices.ContainsFunc(d.anchors, func(a anchor) bool { return a.label != "" }) {
		return nil
	}
	f := &file{path: s.statePath(anchorsFile), text: encodeAnchors(d.anchors)}
	if s.knownFile != nil && s.knownFile.text == f.text {
		return nil
	}
	s.knownFile, s.cache[f.path] = f, cached{file: f}
	return atomicfile.WriteUnsynced(f.path, []byte(f.text), 0o666)
}

// lock keeps other hench processes from writing.
func (s *Store) lock() (unlock func(), err error) {
	const patience = 10 * time.Second
	if s.project.State == "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(s.StateDir(), 0o777); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(filepath.Join(s.StateDir(), "lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another hench to finish writing %s: %w", s.name, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
