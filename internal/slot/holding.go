package slot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"hench/internal/atomicfile"
)

// formatVersion covers the files that a slot keeps about itself.
const formatVersion = 1

// heldWorkFile names a file that exists while a slot may hold the only copy of an agent's work.
const heldWorkFile = "holding.json"

// heldWork is the content of heldWorkFile: what recovery needs in order to shelve the slot's work after a crash.
type heldWork struct {
	At      Position
	Label   Label
	Marks   marks
	Ignored []string
	// Backlog and Settings are those of the run's Options.
	Backlog, Settings []string
}

// BeginWork says that an agent is about to work in the slot. From here to EndWork, what it writes outlasts a crash.
func (s *Slot) BeginWork(label Label) error {
	s.label = label
	s.working = true
	f := s.files
	return writeState(filepath.Join(s.stateDir, heldWorkFile), heldWork{
		At: f.at, Label: label, Marks: f.marks, Ignored: slices.Collect(maps.Keys(f.ignored)), Backlog: s.rules.backlog, Settings: s.rules.settings,
	})
}

// EndWork says that the caller has saved the last snapshot, or has no use for it.
func (s *Slot) EndWork() error {
	if err := os.Remove(filepath.Join(s.stateDir, heldWorkFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// shelveHeldWork saves the work that was begun in the slot and never ended.
func (s *Slot) shelveHeldWork(ctx context.Context) error {
	if s.working {
		return nil
	}
	var held heldWork
	if found, err := readState(filepath.Join(s.stateDir, heldWorkFile), &held); err != nil || !found {
		return err
	}
	if err := s.shelveWork(ctx, held); err != nil {
		return fmt.Errorf("save the work that was left in %s: %w", s.Root(), err)
	}
	return s.EndWork()
}

func (s *Slot) shelveWork(ctx context.Context, held heldWork) error {
	defer func(current rules) { s.rules = current }(s.rules)
	s.rules.backlog = held.Backlog
	s.rules.settings = held.Settings
	s.label = held.Label
	f := s.files
	f.at = held.At
	f.marks = held.Marks
	f.ignored = newPathSet(held.Ignored)
	if err := f.openAllSubmodules(ctx, s); err != nil {
		return err
	}
	work, err := s.Snapshot(ctx, Work{})
	if err != nil {
		return err
	}
	if err := SaveGenerated(ctx, f.user, work, held.Label.Attempt); err != nil || !work.Changed {
		return err
	}
	return f.shelve(ctx, s, work, held.Label)
}

func (f *repoFiles) openAllSubmodules(ctx context.Context, s *Slot) error {
	if _, err := f.openSubmodules(ctx, s); err != nil {
		return err
	}
	for _, sub := range f.submodules {
		if err := sub.openAllSubmodules(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// versioned is the JSON form of a slot's state files.
type versioned[T any] struct {
	Version int `json:"formatVersion"`
	Value   T   `json:"value"`
}

func writeState[T any](path string, value T) error {
	data, err := json.Marshal(versioned[T]{formatVersion, value})
	if err == nil {
		err = atomicfile.WriteUnsynced(path, data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func readState[T any](path string, value *T) (found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	file := versioned[*T]{Value: value}
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	switch {
	case err != nil:
		return false, fmt.Errorf("read %s: %w\nSave what you need from the slot, and then delete that file.", path, err)
	case file.Version > formatVersion:
		return false, fmt.Errorf("%s has format version %d\nUpgrade hench to use it.", path, file.Version)
	default:
		return true, nil
	}
}

// ReadLastLine decodes the last whole line of a recovery file, and reports whether there is such a file.
func ReadLastLine[T any](path string, value *T) (found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("read the recovery file: %w", err)
	}
	data = data[:max(bytes.LastIndexByte(data, '\n'), 0)]
	if err := json.Unmarshal(data[bytes.LastIndexByte(data, '\n')+1:], value); err != nil {
		return false, fmt.Errorf("%s is damaged: %w\nCheck `git status`, and then delete the file.", path, err)
	}
	return true, nil
}
