package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// recoverPool puts right what a parallel run has left: in the user's checkout, in its worktrees and in its queue.
func (l *Lease) recoverPool(ctx context.Context, t *trace, landed bool, records journal.Records) (crashed []crashedAttempt, shelves []workspace.Shelf, err error) {
	if t.Moving != nil && !landed {
		if err := workspace.TakeBack(ctx, l.repo, *t.Moving, t.Landing); err != nil {
			return nil, nil, err
		}
	}
	if shelves, err = ClearPool(ctx, l.repo, t.Pool, records); err != nil {
		return nil, shelves, err
	}

	commits, attempts := map[string]git.Hash{}, []string{}
	if landed {
		commits[t.Attempt] = t.Landing
	}
	for e := range journal.ReadFrom(t.Origin.Journal, 0) {
		switch e.Kind {
		case journal.AttemptStart:
			attempts = append(attempts, e.Attempt)
		case journal.Landed:
			commits[e.Attempt] = git.Hash(e.Commit)
		default:
		}
	}
	queued, err := l.recoverQueue(ctx, attempts, commits)
	shelves = append(shelves, queued...)
	if err != nil {
		return nil, shelves, err
	}
	for _, id := range attempts {
		if record, err := records.Load(id); err == nil && (record.Status == journal.Running || id == t.Attempt) {
			crashed = append(crashed, crashedAttempt{record: record, commit: commits[id]})
		}
	}
	return crashed, shelves, nil
}

// ClearPool shelves the work that a pool's worktrees hold, and removes them.
func ClearPool(ctx context.Context, repo *git.Repo, dir string, records journal.Records) (shelves []workspace.Shelf, err error) {
	entries, _ := os.ReadDir(dir) // it may be gone
	for _, entry := range entries {
		if entry.Name() == deskName {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		shelved, err := recoverSlot(ctx, path, records)
		shelves = append(shelves, shelved...)
		if err != nil {
			return shelves, fmt.Errorf("%s: %w", path, err)
		}
	}
	return shelves, removePool(repo, dir)
}

// recoverSlot shelves the work in one of a dead run's worktrees.
func recoverSlot(ctx context.Context, path string, records journal.Records) ([]workspace.Shelf, error) {
	repo, err := git.Open(ctx, path)
	if err != nil || repo.Root != path {
		return nil, nil //nolint:nilerr // one that is half made or half removed holds no work
	}
	lease, err := Acquire(repo, nil) // which waits until all that ran there has ended
	if err != nil {
		return nil, err
	}
	defer lease.Close()
	t, err := lease.readTrace()
	if t == nil {
		return nil, err
	}
	shelves, err := workspace.Recover(ctx, repo, t.Mark, time.Now().Add(time.Hour), crashLabel(records, t.Attempt))
	if err != nil {
		return shelves, err
	}
	return shelves, lease.settle()
}

// recoverQueue returns the shelves of the work that was in the queue, and drops those of work that landed.
func (l *Lease) recoverQueue(ctx context.Context, attempts []string, commits map[string]git.Hash) ([]workspace.Shelf, error) {
	all, err := workspace.Shelves(ctx, l.repo)
	var queued []workspace.Shelf
	for _, shelf := range all {
		switch {
		case err != nil || shelf.Reason != queuedReason || !slices.Contains(attempts, shelf.Attempt):
		case commits[shelf.Attempt] != "":
			err = l.repo.DeleteRef(ctx, shelf.Ref)
		default:
			queued = append(queued, shelf)
		}
	}
	return queued, err
}
