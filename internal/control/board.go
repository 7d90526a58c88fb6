// Package control lets the user find a repo's runs, and steer them from another
// process. It works through files in the user's state folder, which the sandbox
// keeps agents from writing. The git folder would not be safe from them.
package control

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/proc"
)

// Board is where the runs of one repo, in all its worktrees, are posted.
type Board struct {
	runs, notes string // folders that all repos share
	repo        string // the prefix of this repo's entries
}

// StateDir returns hench's folder for state that belongs to this machine and to
// no repo.
func StateDir() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "hench"), nil
}

// BoardOf returns the board of the repo with the given common git folder.
func BoardOf(commonDir string) (Board, error) {
	dir, err := StateDir()
	if err != nil {
		return Board{}, err
	}
	return Board{runs: filepath.Join(dir, "runs"), notes: filepath.Join(dir, "notes"), repo: digest(commonDir) + "-"}, nil
}

// Run is a run as it is posted.
type Run struct {
	ID      string    `json:"runId"`
	PID     int       `json:"pid"`
	Began   time.Time `json:"startedAt"`
	Dir     string    `json:"dir"`
	Tasks   string    `json:"tasks,omitempty"` // its task file, from Dir
	Branch  string    `json:"branch"`
	Journal string    `json:"journal"`
	Offset  int64     `json:"offset"` // of its first event; a goal's journal holds earlier runs too

	board Board
}

func (r Run) path(name string) string { return filepath.Join(r.board.runs, r.board.repo+r.ID, name) }

// Going reports whether the run is still going.
func (r Run) Going() bool {
	_, held := proc.Holder(r.path("lock"))
	return held
}

// Runs lists the runs that are going, oldest first. It removes the entries of
// runs that crashed.
func (b Board) Runs() []Run {
	var runs []Run
	for _, name := range list(b.runs, b.repo) {
		run := Run{board: b}
		data, err := os.ReadFile(filepath.Join(b.runs, name, "run.json"))
		switch {
		case err != nil || json.Unmarshal(data, &run) != nil: // The run is still writing its entry.
		case run.Going():
			runs = append(runs, run)
		default:
			_ = os.RemoveAll(filepath.Join(b.runs, name))
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return a.Began.Compare(b.Began) })
	return runs
}

// Post is a run's own side of its entry on the board.
type Post struct {
	Run
	// Woken receives a value as soon as a request is sent, where the system has
	// named pipes. The run must still look for requests now and then.
	Woken         <-chan struct{}
	release       func() error
	stopListening func()
}

// Post announces this process's run until Close. The run takes over the notes
// that belong to no live run.
func (b Board) Post(run Run) (*Post, error) {
	run.board = b
	run.PID = os.Getpid()
	if err := os.MkdirAll(run.path(""), 0o700); err != nil {
		return nil, err
	}
	release, err := proc.Hold(run.path("lock"))
	if err != nil {
		return nil, err
	}
	woken := make(chan struct{}, 1)
	post := &Post{Run: run, Woken: woken, release: release, stopListening: listenForWake(run.path(wakePipe), woken)}
	data, err := json.Marshal(run)
	if err == nil {
		err = atomicfile.WriteUnsynced(run.path("run.json"), data, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, post.Close())
	}
	post.adoptNotes()
	return post, nil
}

// Close takes the run off the board.
func (p *Post) Close() error {
	p.stopListening()
	return errors.Join(p.release(), os.RemoveAll(p.path("")))
}

// list returns the names in dir that have a prefix, in order. It skips files
// that are still being written.
func list(dir, prefix string) []string {
	entries, _ := os.ReadDir(dir) // A missing folder holds nothing.
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, prefix) && !strings.HasSuffix(name, ".tmp") {
			names = append(names, name)
		}
	}
	return names
}

// stamp returns a unique name that sorts by time.
func stamp() string { return fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid()) }

// digest is a short name for any text.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
