package taskfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"hench/internal/backlog"
)

// Log appends to the execution log. Outside git there is none.
func (s *Store) Log(entry backlog.LogEntry) error {
	if s.project.State == "" {
		return nil
	}
	if err := os.MkdirAll(s.StateDir(), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(s.statePath(logFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(f).Encode(entry.Stored()), f.Close())
}

// ReadLog returns the log's entries. It skips lines that do not parse.
func (s *Store) ReadLog() ([]backlog.LogEntry, error) {
	data, err := os.ReadFile(s.statePath(logFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the execution log: %w", err)
	}
	return backlog.ParseLog(string(data)), nil
}
