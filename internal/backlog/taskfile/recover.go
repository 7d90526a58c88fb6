package taskfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/backlog"
)

var _ backlog.IDKeeper = (*Store)(nil)

// KeepIDs implements backlog.IDKeeper.
func (s *Store) KeepIDs() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.write(func(d *draft) error { return s.remember(d.document) })
	return err
}

// saveBefore keeps the file as it is just before a completion. It also saves the text on disk, for Recover.
func (s *Store) saveBefore(d *document) error {
	s.before = d
	if s.isFolder || s.project.State == "" {
		return nil
	}
	return atomicfile.WriteUnsynced(s.statePath(savedFile), []byte(d.files[0].text), 0o666)
}

// Recover is Open after a crash. A task that is then opened again gets the bytes that it had before its completion.
func Recover(p Project, name string) (*Store, error) {
	s, err := Open(p, name)
	if err != nil {
		return nil, err
	}
	s.loadBefore()
	return s, nil
}

// loadBefore loads the version of the file that another process saved before a completion.
func (s *Store) loadBefore() {
	if saved := s.saved(); saved != nil {
		if d, err := s.parse([]*file{saved}); err == nil {
			s.before = s.finish(d, nil, s.known)
		}
	}
}

func (s *Store) saved() *file {
	text, err := os.ReadFile(s.statePath(savedFile))
	if err != nil {
		return nil
	}
	return &file{path: s.path, name: s.name, text: string(text)}
}

// PutBack restores the saved version of a file that can no longer be read, and keeps a copy of the damaged one.
// It serves the recovery of a run of format version 1, whose agent could write the file.
func PutBack(p Project, name string) error {
	s := locate(p, name)
	saved := s.saved()
	if saved == nil || s.open() == nil || s.database != nil {
		return nil
	}
	damaged, err := os.ReadFile(s.path)
	if err == nil {
		err = os.WriteFile(s.statePath(fmt.Sprint("spoilt-", time.Now().UnixNano())), damaged, 0o666)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.writeFiles(saved)
}
