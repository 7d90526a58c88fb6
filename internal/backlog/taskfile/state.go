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

// These files in StateDir hold what a format cannot.
// A repo's worktrees share them, except that each copy of the task file has its own savedFile.
const (
	logFile          = "log.jsonl"
	overridesFile    = "statuses.json"
	fingerprintsFile = "ids.tsv"

	savedFile = "checkpoint" // the text just before the last completion
)

// StateFolder is the folder, in the project's state, that holds the StateDir of every task file.
const StateFolder = "task-files"

// StateDir returns the folder for what hench knows of these tasks, or "" outside git.
// Each task file has its own, since ids such as T001 repeat between files.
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

// statePath returns the path of a file in StateDir. Outside git it returns "", at which every read finds nothing.
func (s *Store) statePath(name string) string {
	if s.project.State == "" {
		return ""
	}
	if name == savedFile {
		name = shortHash(s.path) + "." + name
	}
	return filepath.Join(s.StateDir(), name)
}

// readState returns the file of overrides, and loads any fingerprints that another process has saved.
func (s *Store) readState() (overrides *file, err error) {
	read := func(name string) (*file, error) {
		f, err := s.cache.read(s.statePath(name), name)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return f, err
	}
	fingerprints, err := read(fingerprintsFile)
	if err != nil {
		return nil, err
	}
	if fingerprints != nil && fingerprints != s.knownFile {
		s.known = decodeFingerprints(fingerprints.text)
		s.knownFile = fingerprints
		s.doc = nil
	}
	return read(overridesFile)
}

// remember saves a document's ids, so that its tasks keep them through later edits.
// The ids of numbered tasks are kept only in this process, so that a renumbered task has its new number once the run is over.
func (s *Store) remember(d *document) error {
	s.known = d.fingerprints
	if len(d.fingerprints) == 0 || s.project.State == "" || slices.ContainsFunc(d.fingerprints, func(a fingerprint) bool { return a.label != "" }) {
		return nil
	}
	f := &file{path: s.statePath(fingerprintsFile), text: encodeFingerprints(d.fingerprints)}
	if s.knownFile != nil && s.knownFile.text == f.text {
		return nil
	}
	s.knownFile = f
	s.cache[f.path] = cached{file: f}
	return atomicfile.WriteUnsynced(f.path, []byte(f.text), 0o666)
}

// lock keeps other hench processes from writing.
func (s *Store) lock() (unlock func(), err error) {
	const timeout = 10 * time.Second
	if s.project.State == "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(s.StateDir(), 0o777); err != nil {
		return nil, fmt.Errorf("lock %s: %w", s.name, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	lock := flock.New(filepath.Join(s.StateDir(), "lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("wait for another hench to finish writing %s: %w", s.name, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
