package slot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/proc"
)

// BackupRefs holds the copies of an uncommitted backlog that runs of format version 1 began with.
const BackupRefs = "refs/hench/backlog/"

// OldRun is the recovery file of a dead run of format version 1, which worked in a checkout or in worktrees beside it.
type OldRun struct {
	Origin struct {
		Dir     string `json:"dir"` // the project's folder
		Journal string `json:"journal"`
		Goal    string `json:"goal"`
		Tasks   string `json:"tasks"`
	} `json:"origin"`
	Mark    oldMark       `json:"mark"`
	Attempt string        `json:"attempt"`
	Open    []core.ItemID `json:"open"`    // the tasks that were open when the attempt began
	Landing git.Hash      `json:"landing"` // the commit that the branch was about to move to
	Pool    string        `json:"pool"`    // the folder of a parallel run's worktrees
}

// oldMark is how the checkout stood when the attempt began.
type oldMark struct {
	Branch git.Branch `json:"branch"`
	Tip    git.Hash   `json:"tip"` // empty means wherever HEAD is
	// Ignored lists what git ignored, Source the backlog's paths, and Private the settings.
	Ignored []string  `json:"ignored"`
	Source  []string  `json:"source"`
	Private []string  `json:"private"`
	Backup  git.Hash  `json:"backup"` // a commit of the backlog's uncommitted files
	HeadLog git.Stamp `json:"headLog"`
	Stashes git.Stamp `json:"stashes"`
}

// OldRunFile is where a checkout has such a file.
func OldRunFile(checkout *git.Repo) string { return filepath.Join(checkout.GitDir, "hench", "trace") }

// Reclaim shelves the work that the run has left in a checkout, which the keeper holds. The backlog and the settings stay as they are.
func (r OldRun) Reclaim(ctx context.Context, checkout *git.Repo, keeper *proc.Keeper, label Label) ([]Shelf, error) {
	return r.reclaim(ctx, checkout, keeper, label, keeper.PreviousEnd())
}

func (r OldRun) reclaim(ctx context.Context, checkout *git.Repo, keeper *proc.Keeper, label Label, end time.Time) ([]Shelf, error) {
	mark, opts := r.Mark, Options{Checkout: checkout, Writable: func(*git.Repo) []string { return nil }}
	s := newLentSlot(opts, keeper, loan{Branch: mark.Branch, Untracked: mark.Ignored})
	s.rules.isUsers = func(name string) bool { return under(name, mark.Source) || under(name, mark.Private) }
	if err := os.MkdirAll(s.stateDir, 0o700); err != nil {
		return nil, err
	}
	f, revision := s.files, "HEAD"
	if mark.Tip != "" {
		revision = string(mark.Tip)
	}
	if err := f.startLent(ctx, revision); err != nil {
		return nil, err
	}
	f.at.Branch = mark.Branch
	f.at.AtTip = mark.Tip != "" && mark.Branch != ""
	if mark.Tip != "" {
		f.marks = marks{HeadLog: mark.HeadLog, Stashes: mark.Stashes}
	}
	err := s.BeginWork(label)
	s.working = false
	if err == nil {
		err = s.reclaim(ctx, end)
	}
	if err == nil {
		err = restoreBackup(ctx, checkout, mark.Backup)
	}
	return s.Shelved(), err
}

// restoreBackup brings back a backlog's new files if they are all gone, as they are after a `git clean`.
func restoreBackup(ctx context.Context, checkout *git.Repo, backup git.Hash) error {
	if backup == "" {
		return nil
	}
	changes, err := checkout.Changes(ctx, backup+"^", backup)
	if err != nil {
		return err
	}
	var gone []string
	for _, change := range changes {
		if !change.Added {
			continue
		}
		if exists(filepath.Join(checkout.Root, change.Path)) {
			return nil
		}
		gone = append(gone, change.Path)
	}
	return checkout.Restore(ctx, backup, gone)
}

// ClearOldPool shelves the work in the worktrees that a run of format version 1 has left in dir, and removes them.
func ClearOldPool(ctx context.Context, repo *git.Repo, dir string, labelOf func(attempt string) Label) (shelves []Shelf, err error) {
	entries, _ := os.ReadDir(dir) // it may be gone
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		shelved, err := shelveOldWorktree(ctx, path, labelOf)
		shelves = append(shelves, shelved...)
		if err == nil {
			err = repo.DeleteWorktree(ctx, path)
		}
		if err != nil {
			return shelves, fmt.Errorf("clear %s: %w", path, err)
		}
	}
	return shelves, os.RemoveAll(dir)
}

func shelveOldWorktree(ctx context.Context, path string, labelOf func(attempt string) Label) ([]Shelf, error) {
	repo, err := git.Open(ctx, path)
	if err != nil || repo.Root != path {
		return nil, nil //nolint:nilerr // one that is half made or half removed holds no work
	}
	keeper, err := StartKeeper(path, LockFile(repo), nil) // this waits until every process that ran there has ended
	if err != nil {
		return nil, err
	}
	defer keeper.Close()
	var run OldRun
	if found, err := ReadLastLine(OldRunFile(repo), &run); !found {
		return nil, err
	}
	shelves, err := run.reclaim(ctx, repo, keeper, labelOf(run.Attempt), time.Now().Add(time.Hour))
	if err != nil {
		return shelves, err
	}
	return shelves, os.Remove(OldRunFile(repo))
}
