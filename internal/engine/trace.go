package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"hench/internal/atomicfile"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// Origin says where a run's work came from, so that the run after a crash can open that source again.
type Origin struct {
	Dir     string `json:"dir"`             // the project's folder
	Journal string `json:"journal"`         // the path of the run's journal
	Goal    string `json:"goal,omitempty"`  // an objective's run folder; empty for a backlog
	Tasks   string `json:"tasks,omitempty"` // a backlog's task file; empty for a Rex store
}

// trace is what a run leaves in the checkout's git folder while the checkout may hold its work.
// One that is there when a run starts was left by a crash. Of the file's lines, the last whole one counts.
type trace struct {
	Version int            `json:"formatVersion"`
	Origin  Origin         `json:"origin"`
	Mark    workspace.Mark `json:"mark"`
	Attempt string         `json:"attempt,omitempty"` // the id of its record
	Open    []core.ItemID  `json:"open,omitempty"`
	Landing git.Hash       `json:"landing,omitempty"` // the commit that the branch is about to move to

	// For a parallel run, which does no work in the checkout itself:
	Pool   string               `json:"pool,omitempty"`   // the folder of its worktrees
	Moving *workspace.Candidate `json:"moving,omitempty"` // whose files are being written there
}

// maxTraceFile is the size at which the file starts afresh. Until then, appending is the cheaper write.
const maxTraceFile = 1 << 20

func (j *job) trace() trace {
	return trace{Origin: j.Origin, Mark: j.mark, Attempt: j.Attempt.ID, Open: j.Attempt.Open}
}

func (l *Lease) tracePath() string { return filepath.Join(l.repo.GitDir, "hench", "trace") }

func (l *Lease) hasTrace() bool {
	_, err := os.Stat(l.tracePath())
	return err == nil
}

func (l *Lease) leaveTrace(t trace) error {
	t.Version = journal.FormatVersion
	line, err := json.Marshal(t)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	l.traced += len(line)
	if l.traced == len(line) || l.traced > maxTraceFile {
		l.traced = len(line)
		return atomicfile.Write(l.tracePath(), line, 0o666)
	}
	file, err := journal.OpenLines(l.tracePath(), 0)
	if err != nil {
		return err
	}
	_, _ = file.Write(line) // Close reports a failure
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
	data = data[:max(bytes.LastIndexByte(data, '\n'), 0)]
	var t trace
	if err := json.Unmarshal(data[bytes.LastIndexByte(data, '\n')+1:], &t); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w\nCheck `git status`, and then delete the file.", l.tracePath(), err)
	}
	return &t, nil
}

// settle removes the trace: the checkout holds nothing of the run's.
func (l *Lease) settle() error {
	l.traced = 0
	if err := os.Remove(l.tracePath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
