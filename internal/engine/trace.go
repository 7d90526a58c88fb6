package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"

	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// Origin says where a run's work came from, so that the run after a crash can open that source again.
type Origin struct {
	Dir     string `json:"dir"`            // the project's folder
	Journal string `json:"journal"`        // the path of the run's journal
	Goal    string `json:"goal,omitempty"` // an objective's run folder; empty for a backlog
}

// trace is what a run leaves in the checkout's git folder while the checkout may hold its work.
// One that is there when a run starts was left by a crash.
type trace struct {
	Version int            `json:"formatVersion"`
	Origin  Origin         `json:"origin"`
	Mark    workspace.Mark `json:"mark"`
	Attempt string         `json:"attempt,omitempty"` // the id of its record

	landing git.Hash // a second line, added just before the branch moves to it
}

func (r *Run) trace() trace {
	return trace{Origin: r.Origin, Mark: r.job.mark, Attempt: r.job.attempt.ID}
}

func (l *Lease) tracePath() string { return filepath.Join(l.repo.GitDir, "hench", "trace") }

func (l *Lease) leaveTrace(t trace) error {
	t.Version = journal.FormatVersion
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return maybe.WriteFile(l.tracePath(), append(data, '\n'), 0o666)
}

func (l *Lease) traceLanding(commit git.Hash) error {
	file, err := journal.OpenLines(l.tracePath(), 0)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(file, commit) // Close reports a failure
	return file.Close()
}

// readTrace returns nil if there is none.
func (l *Lease) readTrace() (*trace, error) {
	data, err := os.ReadFile(l.tracePath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	first, second, _ := bytes.Cut(data, []byte("\n"))
	t := trace{landing: git.Hash(bytes.TrimSpace(second))}
	if err := json.Unmarshal(first, &t); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w\nCheck `git status`, and then delete the file.", l.tracePath(), err)
	}
	return &t, nil
}

// settle removes the trace, unless the run leaves work behind for the next one to shelve.
func (l *Lease) settle(workLeft bool) error {
	if workLeft {
		return nil
	}
	if err := os.Remove(l.tracePath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
