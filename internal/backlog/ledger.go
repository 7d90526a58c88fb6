package backlog

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"hench/internal/atomicfile"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
)

const (
	ledgerVersion = 1

	maxKeptAttempts  = 10
	maxKeptLearnings = 10
	maxKeptText      = 2000
)

// Ledger keeps each task's history from one run to the next, in one file for each task.
// It also keeps the suggestions that agents have left to the user.
type Ledger struct {
	Dir string // if empty, nothing is kept
}

type ledgerFile struct {
	Version int         `json:"version"`
	Task    core.ItemID `json:"task"`
	History
	Suggestion *Suggestion `json:"suggestion,omitempty"` // a file with a suggestion holds no history
}

func (l Ledger) all() (histories map[core.ItemID]History, suggestions map[core.ItemID][]Suggestion, err error) {
	entries, err := os.ReadDir(l.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("read attempts: %w", err)
	}
	histories = make(map[core.ItemID]History, len(entries))
	suggestions = map[core.ItemID][]Suggestion{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		path := filepath.Join(l.Dir, entry.Name())
		file, err := readLedgerFile(path)
		if err != nil {
			return nil, nil, err
		}
		if s := file.Suggestion; s != nil {
			s.path = path
			suggestions[s.Task] = append(suggestions[s.Task], *s)
		}
		if file.Task != "" {
			histories[file.Task] = file.History
		}
	}
	return histories, suggestions, nil
}

// Shelves lists the commits that hold the tasks' earlier work.
func (l Ledger) Shelves() (shelves []git.Hash, err error) {
	histories, _, err := l.all()
	for _, history := range histories {
		if history.Shelf != "" {
			shelves = append(shelves, git.Hash(history.Shelf))
		}
		if pending := history.Pending; pending != nil && string(pending.Shelf) != history.Shelf {
			shelves = append(shelves, pending.Shelf)
		}
	}
	return shelves, err
}

// DropPending keeps runs from taking up the pending work for which stale reports true. The work stays on the shelf.
func (l Ledger) DropPending(stale func(core.ItemID, *engine.Pending) bool) error {
	histories, _, err := l.all()
	for id, history := range histories {
		if history.Pending != nil && stale(id, history.Pending) {
			err = errors.Join(err, l.dropPending(id))
		}
	}
	return err
}

func (l Ledger) dropPending(id core.ItemID) error {
	history, err := l.history(id)
	if err != nil || history.Pending == nil {
		return err
	}
	history.Pending = nil
	return l.write(id, history)
}

func (l Ledger) history(id core.ItemID) (History, error) {
	file, err := readLedgerFile(l.path(id))
	return file.History, err
}

// addFailure adds a failed attempt.
// A second call for the same record replaces the first, so that recovery from a crash does not count the attempt twice.
func (l Ledger) addFailure(id core.ItemID, attempt PastAttempt) error {
	history, err := l.history(id)
	if err != nil {
		return err
	}
	if last := len(history.Attempts) - 1; last >= 0 && attempt.Record != "" && history.Attempts[last].Record == attempt.Record {
		history.Attempts = history.Attempts[:last]
	} else if !attempt.GateOnly && !attempt.AsAtStart && !attempt.branchMoved {
		history.Failures++
	}
	history.Attempts = append(history.Attempts, attempt.clipped())
	history.Attempts = history.Attempts[max(0, len(history.Attempts)-maxKeptAttempts):]
	return l.write(id, history)
}

// resetFailures clears a task's count of failures and its decline. It keeps what the attempts learned.
func (l Ledger) resetFailures(id core.ItemID) error {
	history, err := l.history(id)
	if err != nil || history.Failures == 0 && history.Declined == nil {
		return err
	}
	history.Failures = 0
	history.Declined = nil
	return l.write(id, history)
}

// setTitle saves a task's title in its history, by which a later task with the same id is told apart.
func (l Ledger) setTitle(t *Task) error {
	history, err := l.history(t.ID)
	if err != nil || history.Title == t.Title {
		return err
	}
	history.Title = t.Title
	return l.write(t.ID, history)
}

// retitle moves a history that has questions to the task's new title, so that the answers are not lost.
func (l Ledger) retitle(t *Task, title string) error {
	history, err := l.history(t.ID)
	if err != nil || history.Title == "" || len(history.Questions) == 0 || history.belongsToEarlierTask(t) {
		return err
	}
	history.Title = title
	return l.write(t.ID, history)
}

// clearIfReused drops the history of an earlier task that had the id of t.
func (l Ledger) clearIfReused(t *Task) error {
	history, err := l.history(t.ID)
	if err != nil || !history.belongsToEarlierTask(t) {
		return err
	}
	return l.clear(t.ID)
}

func (l Ledger) clear(id core.ItemID) error {
	if err := os.Remove(l.path(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("clear attempts of task %q: %w", id, err)
	}
	return nil
}

func (l Ledger) write(id core.ItemID, history History) error {
	if err := l.save(l.path(id), ledgerFile{Version: ledgerVersion, Task: id, History: history}); err != nil {
		return fmt.Errorf("save attempts of task %q: %w", id, err)
	}
	return nil
}

func (l Ledger) save(path string, file any) error {
	if l.Dir == "" {
		return nil
	}
	data, err := json.MarshalIndent(file, "", "  ")
	if err == nil {
		err = os.MkdirAll(l.Dir, 0o755)
	}
	if err == nil {
		err = atomicfile.Write(path, append(data, '\n'), 0o644)
	}
	return err
}

// path returns the file of a task's history.
// The id is hashed, since it may hold slashes, be very long, or differ from another only in case.
func (l Ledger) path(id core.ItemID) string {
	if l.Dir == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(id))
	return filepath.Join(l.Dir, fmt.Sprintf("%x.json", sum[:16]))
}

// readLedgerFile treats a missing or damaged file as empty.
// That costs a few more attempts, where an error would stop every command.
func readLedgerFile(path string) (ledgerFile, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ledgerFile{}, fmt.Errorf("read attempts: %w", err)
	}
	var file ledgerFile
	damaged := json.Unmarshal(data, &file) != nil
	if file.Version > ledgerVersion {
		return ledgerFile{}, fmt.Errorf("%s has format %d, from a newer hench; upgrade hench or remove the file", path, file.Version)
	}
	if damaged {
		file = ledgerFile{}
	}
	return file, nil
}
