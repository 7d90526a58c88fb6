package project

import (
	"context"
	"path/filepath"
	"slices"

	"hench/internal/backlog/taskfile"
	"hench/internal/deliver"
	"hench/internal/journal"
	"hench/internal/slot"
)

// oldQueueReason is the reason on the shelves that held the merge queue of a run of format version 1.
const oldQueueReason = "was in the merge queue"

// recoverOldRun recovers a crashed run of format version 1 in a checkout.
func (p *Project) recoverOldRun(ctx context.Context, h Held) (shelves []slot.Shelf, err error) {
	var old slot.OldRun
	if _, err := slot.ReadLastLine(slot.OldRunFile(h.Repo), &old); err != nil {
		return nil, err
	}
	origin, err := Find(ctx, old.Origin.Dir)
	if err != nil || origin.Repo == nil { // the repo has been moved
		origin = p.In(h.Repo)
	}
	d := &deadRun{project: origin, results: h, RunState: &RunState{
		Journal: old.Origin.Journal, Goal: old.Origin.Goal, Tasks: old.Origin.Tasks, Backlog: old.Mark.Source,
		Landing: deliver.Note{Attempt: old.Attempt, Branch: old.Mark.Branch, To: old.Landing},
	}}
	landed, err := d.hasLanded(ctx)
	if err != nil {
		return nil, err
	}

	if old.Pool != "" {
		shelves, err = d.clearOldPool(ctx, old.Pool, landed)
	} else {
		if landed {
			old.Mark.Tip = old.Landing
		}
		d.reopen = old.Open // the agent could write the backlog, and the run had yet to check it
		shelves, err = old.Reclaim(ctx, h.Repo, h.Keeper, p.CrashLabel(old.Attempt))
	}
	if err == nil && d.Tasks != "" {
		err = taskfile.PutBack(origin.taskFiles(), d.Tasks)
	}
	if err != nil {
		return shelves, err
	}
	_, err = d.closeAttempts(ctx, landed)
	return shelves, err
}

// clearOldPool removes the worktrees of a parallel run of format version 1, and returns the shelves of the work in them and in its queue.
func (d *deadRun) clearOldPool(ctx context.Context, dir string, landed bool) ([]slot.Shelf, error) {
	repo := d.project.Repo
	if d.Landing.To != "" && !landed {
		d.Landing.From, _ = repo.Resolve(ctx, string(d.Landing.To)+"^") // if the commit is gone, there is no landing to take back
		if err := d.takeBackLanding(ctx); err != nil {
			return nil, err
		}
	}
	shelves, err := slot.ClearOldPool(ctx, repo, filepath.Clean(dir), d.project.CrashLabel)
	if err != nil {
		return shelves, err
	}
	all, err := slot.Shelves(ctx, repo)
	for _, open := range journal.UnfinishedIn(journal.ReadFrom(d.Journal, 0)) {
		i := slices.IndexFunc(all, func(s slot.Shelf) bool { return s.Attempt == open.Attempt && s.Reason == oldQueueReason })
		switch {
		case err != nil || i < 0:
		case open.Commit != "" || landed && open.Attempt == d.Landing.Attempt:
			err = repo.DeleteRef(ctx, all[i].Ref)
		default:
			shelves = append(shelves, all[i])
		}
	}
	return shelves, err
}

// CrashLabel is the label for the work of an attempt that a crash has cut short.
func (p *Project) CrashLabel(attempt string) slot.Label {
	record, err := journal.RecordsIn(p.StateDir()).Load(attempt)
	if err != nil {
		return slot.Label{Title: "Files that a run left behind", Reason: crashReason}
	}
	return crashLabel(record)
}
