package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"hench/internal/atomicfile"
	"hench/internal/deliver"
	"hench/internal/git"
	"hench/internal/journal"
)

const (
	recoveryVersion = 2
	// maxRecoveryFile is the size at which the file starts afresh. Until then, appending is the cheaper write.
	maxRecoveryFile = 64 << 10
)

// RunState is what the command after a crash needs to know of a run.
type RunState struct {
	Version int    `json:"formatVersion"`
	ID      string `json:"runId"`
	// Checkout is the root of the user's checkout, and Results that of the one in which work lands.
	Checkout string `json:"checkout"`
	Results  string `json:"results"`
	Prefix   string `json:"prefix,omitempty"`
	Confined bool   `json:"confined,omitempty"`
	Slots    string `json:"slots,omitempty"` // the slots' folder; empty if the checkout is lent

	// StateDir is the project's StateDir when the run started. The repo may be moved before the run is recovered.
	StateDir string `json:"stateDir"`
	Journal  string `json:"journal"`
	Goal     string `json:"goal,omitempty"`  // an objective's run folder; empty for a backlog
	Tasks    string `json:"tasks,omitempty"` // a backlog's task file; empty for a Rex store
	// Revision is true if the run revises landed work. Its outcome is then not written to the backlog.
	Revision bool `json:"revision,omitempty"`
	// PullRequests is true if the run's work goes to the remote, where the next such run finds what has arrived.
	PullRequests bool `json:"pullRequests,omitempty"`

	Branch  git.Branch   `json:"branch"`            // the branch that the run began on
	Backlog []string     `json:"backlog,omitempty"` // the backlog's paths, from the repo's root
	Landing deliver.Note `json:"landing,omitzero"`  // the latest landing
}

// RecoveryFile holds a run's state for as long as a crash would need recovery.
// The file is JSON lines, of which the last whole one counts.
type RecoveryFile struct {
	path    string
	state   RunState
	written int
}

// StartRecoveryFile creates a run's recovery file. The caller must hold the lock of the checkout in which the run's work lands.
func (p *Project) StartRecoveryFile(state RunState) (*RecoveryFile, error) {
	state.Version = recoveryVersion
	state.StateDir = p.StateDir()
	f := &RecoveryFile{path: filepath.Join(p.recoveryDir(), state.ID+".jsonl"), state: state}
	if err := os.MkdirAll(p.recoveryDir(), 0o777); err != nil {
		return nil, fmt.Errorf("make the folder of recovery files: %w", err)
	}
	return f, f.NoteLanding(deliver.Note{})
}

// NoteLanding saves how far a landing has come. Calls must not overlap.
func (f *RecoveryFile) NoteLanding(note deliver.Note) error {
	f.state.Landing = note
	line, err := json.Marshal(f.state)
	if err == nil {
		err = f.write(append(line, '\n'))
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", f.path, err)
	}
	return nil
}

func (f *RecoveryFile) write(line []byte) error {
	if f.written == 0 || f.written > maxRecoveryFile {
		f.written = len(line)
		return atomicfile.Write(f.path, line, 0o666)
	}
	f.written += len(line)
	file, err := journal.OpenLines(f.path, 0)
	if err != nil {
		return err
	}
	_, _ = file.Write(line) // Close reports a failure
	return file.Close()
}

// Remove deletes the file, once the run has left nothing to recover.
func (f *RecoveryFile) Remove() error {
	if err := os.Remove(f.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (p *Project) recoveryFiles() (paths []string) {
	entries, _ := os.ReadDir(p.recoveryDir()) // the folder is missing until the first run
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".jsonl" {
			paths = append(paths, filepath.Join(p.recoveryDir(), entry.Name()))
		}
	}
	return paths
}

// HasRuns reports whether any checkout of the repo has a run that is under way, or has yet to be recovered.
func (p *Project) HasRuns() bool { return len(p.recoveryFiles()) > 0 }
