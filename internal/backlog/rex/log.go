package rex

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"hench/internal/backlog"
)

const (
	logFile    = "execution-log.jsonl"
	oldLogFile = "execution-log.1.jsonl"

	maxLogSize = 1 << 20

	eventAutoCompleted = "auto_completed"
)

// Log appends to the execution log. A zero time means now.
func (s *Store) Log(entry backlog.LogEntry) error {
	if err := s.appendToLog(logLine(entry.Stored())); err != nil {
		return fmt.Errorf("write execution log: %w", err)
	}
	return nil
}

func logLine(entry backlog.LogEntry) string {
	fields := []field{textField("timestamp", timestamp(entry.Time)), textField("event", entry.Event)}
	if entry.ItemID != "" {
		fields = append(fields, textField("itemId", entry.ItemID))
	}
	if entry.Detail != "" {
		fields = append(fields, textField("detail", entry.Detail))
	}
	return renderObject(fields) + "\n"
}

func (s *Store) appendToLog(line string) error {
	path := s.abs(s.path(logFile))
	info, err := os.Stat(path)
	switch {
	case err != nil: // an agent may have removed the whole folder
		err = os.MkdirAll(s.abs(s.dir), 0o777)
	case info.Size() >= maxLogSize:
		err = os.Rename(path, s.abs(s.path(oldLogFile)))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // another writer may have rotated it first
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, newFileMode)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line)
	return errors.Join(err, f.Close())
}

// ReadLog returns the entries of the rotated log and then those of the current log. It skips lines that do not parse.
func (s *Store) ReadLog() ([]backlog.LogEntry, error) {
	text, err := s.logText()
	return backlog.ParseLog(text), err
}

func (s *Store) logText() (string, error) {
	old, errOld := s.readOptional(oldLogFile)
	current, err := s.readOptional(logFile)
	return old + "\n" + current, errors.Join(errOld, err)
}
