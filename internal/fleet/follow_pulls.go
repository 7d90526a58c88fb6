package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/pulls"
	"hench/internal/slot"
)

// notePull tracks each task's pull request, and reports whether the journal
// already has an event's news. Every worker reports all the pull requests that
// it sees.
func (f *Follower) notePull(e journal.Event) (isKnown bool) {
	before := f.pulls[e.Item.ID]
	if e.Kind == journal.Landed && f.Spec.Start.PullRequests && before.State != journal.PullOpen {
		f.unopened[e.Item.ID] = e.Item.Title
	}
	if e.Pull == nil {
		return false
	}
	now := *e.Pull
	now.News = ""
	f.pulls[e.Item.ID] = now
	if now.Number != 0 {
		delete(f.unopened, e.Item.ID)
	}
	return before == *e.Pull
}

// isOnBranch reports whether the user's checkout is still on the run's branch,
// and is not lent to another run.
func (f *Follower) isOnBranch(ctx context.Context) bool {
	on, _ := f.Store.Repo.CurrentBranch(ctx)
	return on == git.Branch(f.Spec.Branch) && !slot.IsLent(f.Store.Repo)
}

// completeMerged completes the tasks in the user's backlog whose pull requests the workers have seen merged.
func (f *Follower) completeMerged(ctx context.Context) error {
	if f.Spec.Pulls == nil || len(f.Spec.Paths) == 0 || !f.isOnBranch(ctx) {
		return nil
	}
	v, err := f.Backlog.View()
	if err != nil {
		return err
	}
	named, _ := v.Find(f.Spec.Options.Task) // The user has asked for that task to be run again.
	for _, t := range v.Units(backlog.Filter{}) {
		pull := v.Pull(t)
		if pull.State != backlog.Merged || t == named {
			continue
		}
		if completed, err := f.Backlog.CompleteMerged(t.ID, pull.URL); err != nil {
			return err
		} else if completed {
			told := f.pulls[t.ID]
			told = journal.Pull{Number: pull.Number, URL: pull.URL, Branch: told.Branch, Base: told.Base, State: journal.PullMerged, News: "its task is completed"}
			f.Journal.Add(journal.Event{Kind: journal.PullChanged, Item: core.Item{ID: t.ID, Title: t.Title}, Pull: &told})
		}
	}
	return nil
}

// unopenedPulls returns an error for each delivered task that has no pull
// request yet. It covers a run that ended before any worker could report that.
func (f *Follower) unopenedPulls() error {
	var errs []error
	for _, title := range slices.Sorted(maps.Values(f.unopened)) {
		errs = append(errs, pulls.UnfinishedError(title))
	}
	return errors.Join(errs...)
}
