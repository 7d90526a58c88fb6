package project

import (
	"context"
	"slices"

	"hench/internal/backlog"
	"hench/internal/backlog/taskfile"
	"hench/internal/core"
	"hench/internal/deliver"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/slot"
)

// crashReason is the reason on the shelves that recovery makes.
const crashReason = "crash"

// deadRun is a run that has crashed, with what its recovery needs.
type deadRun struct {
	*RunState
	project *Project // in the user's checkout
	results Held     // the checkout in which the work lands; zero if it has been deleted
	tell    func(string)
	// reopen lists further tasks to open again if the landing is taken back.
	reopen []core.ItemID
	// onPending, if set, is told of each shelf that the next run takes up.
	onPending func(slot.Shelf)
}

// recover saves the run's work, gives the user's checkout back, and closes the run's attempts. It returns the new shelves.
func (d *deadRun) recover(ctx context.Context) (shelves []slot.Shelf, err error) {
	opts := slot.Options{Checkout: d.project.Repo, Project: d.Prefix, Writable: writableFor(d.Confined), Warn: d.tell, Secrets: d.project.Secrets(ctx, "HEAD")}
	if d.Slots != "" {
		if shelves, err = slot.Recover(ctx, d.Slots, opts); err != nil {
			return shelves, err
		}
	}
	landed, err := d.hasLanded(ctx)
	if err != nil {
		return shelves, err
	}
	untouched, edited := d.untouchedBacklogFiles()
	switch {
	case d.results.Repo == nil:
	case d.Slots == "":
		opts.Checkout = d.results.Repo
		shelves, err = slot.Reclaim(ctx, opts, d.results.Keeper)
	case !landed:
		err = d.takeBackLanding(ctx)
	}
	if err != nil {
		return shelves, err
	}

	parked, err := d.closeAttempts(ctx, landed)
	shelves = append(shelves, parked...)
	if err != nil || !d.usesCopy() {
		return shelves, err
	}
	backlogCopy := d.project.BacklogCopy()
	if d.Slots == "" {
		if err := deliver.Mirror(backlogCopy.Repo.Root, d.Checkout, untouched); err != nil {
			return shelves, err
		}
	}
	if d.Slots != "" || edited {
		shelf, err := backlogCopy.Shelve(ctx, git.Hash(d.Branch.Ref()), d.Backlog)
		if err != nil {
			return shelves, err
		}
		if shelf.ID != "" {
			shelves = append(shelves, shelf)
		}
	}
	return shelves, backlogCopy.Remove()
}

func (d *deadRun) usesCopy() bool {
	return d.results.Repo != nil && d.results.Repo.Root == d.project.Repo.Root && d.project.BacklogCopy().Exists()
}

// untouchedBacklogFiles lists the backlog's files that the user has not changed since the crash, and reports whether the user has changed any.
func (d *deadRun) untouchedBacklogFiles() (untouched []string, edited bool) {
	if !d.usesCopy() {
		return nil, false
	}
	d.Checkout = d.project.Repo.Root
	end := d.results.Keeper.PreviousEnd()
	files := deliver.FilesAt(d.Backlog, d.Checkout, d.project.BacklogCopy().Repo.Root)
	untouched = slices.DeleteFunc(slices.Clone(files), func(name string) bool {
		return !end.IsZero() && slot.ChangedSince(d.Checkout, name, end)
	})
	return untouched, len(untouched) < len(files)
}

// hasLanded reports whether the branch holds the commit of the run's latest landing. A branch that has been deleted holds nothing.
func (d *deadRun) hasLanded(ctx context.Context) (bool, error) {
	if d.Landing.To == "" {
		return false, nil
	}
	tip, err := d.project.Repo.Resolve(ctx, d.Landing.Branch.Ref())
	if err != nil || tip == "" {
		return false, err
	}
	return d.project.Repo.IsAncestor(ctx, d.Landing.To, tip)
}

func (d *deadRun) takeBackLanding(ctx context.Context) error {
	checkout := d.results.Repo.WithRunner(d.results.Keeper)
	if head, err := checkout.Resolve(ctx, "HEAD"); err != nil || d.Landing.To == "" || head != d.Landing.From {
		return err
	}
	return deliver.TakeBack(ctx, checkout, d.Landing.From, d.Landing.To, d.Backlog)
}

// closeAttempts gives an outcome to each attempt that the run had under way.
// It returns the new shelves of the work that had already left its slot.
func (d *deadRun) closeAttempts(ctx context.Context, landed bool) (made []slot.Shelf, err error) {
	repo, records := d.project.Repo, journal.RecordsIn(d.project.StateDir())
	shelves, err := slot.Shelves(ctx, repo)
	if err != nil {
		return nil, err
	}
	source, b := d.openSource()
	for _, open := range journal.UnfinishedIn(journal.ReadFrom(d.Journal, 0)) {
		record, err := records.Load(open.Attempt)
		if err != nil || d.ID != "" && record.RunID != d.ID {
			continue // the run died before it had written the record, or even its own start
		}
		crashed := engine.Crashed{Record: record, Journal: d.Journal}
		if commit, inLanding := d.Landing.CommitOf(open.Attempt); open.Commit == "" && inLanding {
			if landed {
				open.Commit = string(commit)
			} else if b != nil {
				err = b.Reopen(append([]core.ItemID{open.Item}, d.reopen...)...)
			}
		}
		if err != nil {
			return made, err
		}
		if open.Commit != "" {
			commits, _ := repo.Log(ctx, git.Range{From: git.Hash(open.Commit), Max: 1}) // the user may have dropped the commit since
			crashed.Landed = append(commits, git.Commit{Hash: git.Hash(open.Commit)})[0]
		} else {
			var isNew bool
			if crashed.Shelf, isNew, err = d.shelfOf(ctx, record, shelves); err != nil {
				return made, err
			} else if isNew {
				made = append(made, crashed.Shelf)
			}
		}
		if pending, err := crashed.Close(ctx, source, records); err != nil {
			return made, err
		} else if pending && d.onPending != nil {
			d.onPending(crashed.Shelf)
		}
	}
	if d.ID == "" {
		return made, nil
	}
	return made, repo.DeleteRefs(ctx, slot.WorkRefs(d.ID))
}

// shelfOf returns the shelf of an attempt's work, which is zero if it has left none.
func (d *deadRun) shelfOf(ctx context.Context, record *journal.Record, shelves []slot.Shelf) (_ slot.Shelf, isNew bool, err error) {
	shelves = slices.DeleteFunc(slices.Clone(shelves), func(s slot.Shelf) bool { return s.Attempt != record.ID })
	if i := slices.IndexFunc(shelves, func(s slot.Shelf) bool { return s.ID == record.Shelf }); i >= 0 {
		return shelves[i], false, nil
	}
	if record.Status == journal.Running && record.TakeUp.Finished && record.TakeUp.Tree != "" {
		if shelf, isNew, err := d.shelfOfFinished(ctx, record, shelves); err == nil { // git may have pruned the tree
			return shelf, isNew, nil
		}
	}
	if i := slices.IndexFunc(shelves, func(s slot.Shelf) bool { return s.Reason == crashReason || s.Reason == oldQueueReason }); i >= 0 {
		return shelves[i], false, nil
	}
	if d.ID == "" {
		return slot.Shelf{}, false, nil
	}
	parked, err := d.project.Repo.Resolve(ctx, slot.WorkRef(d.ID, record.TaskID))
	if err != nil || parked == "" {
		return slot.Shelf{}, false, err
	}
	shelf, err := slot.Reshelve(ctx, d.project.Repo, parked, crashLabel(record))
	return shelf, err == nil, err
}

// shelfOfFinished returns a shelf of exactly the work that the agent had finished.
// The slot may hold more, since a hook, a reviewer or the user may have changed it.
func (d *deadRun) shelfOfFinished(ctx context.Context, record *journal.Record, shelves []slot.Shelf) (_ slot.Shelf, isNew bool, err error) {
	repo := d.project.Repo
	work := slot.Work{Base: git.Hash(record.StartHead), Tree: git.Hash(record.TakeUp.Tree), Messages: record.TakeUp.Messages}
	for _, shelf := range shelves {
		if held, err := slot.WorkIn(ctx, repo, shelf.Commit); err == nil && held.Tree == work.Tree && held.Base == work.Base {
			return shelf, false, nil
		}
	}
	shelf, err := slot.Shelve(ctx, repo, work, crashLabel(record))
	return shelf, err == nil, err
}

func crashLabel(record *journal.Record) slot.Label {
	return slot.Label{Title: record.TaskTitle, Reason: crashReason, Item: record.TaskID, Attempt: record.ID}
}

// openSource opens the source of the run's work, to record outcomes in. It also returns the source's backlog, if there is one.
func (d *deadRun) openSource() (engine.Source, *backlog.Backlog) {
	if d.Goal != "" {
		return goal.ForRecovery(d.Goal), nil
	}
	if d.Revision {
		return noSource{}, nil
	}
	p := d.project
	if d.usesCopy() {
		p = p.WithBacklogIn(p.BacklogCopy().Repo.Root)
	}
	var store backlog.Store
	var err error
	if label := core.LabelOf(d.Tasks); label != "" {
		store, err = p.openIssues(label)
	} else if d.Tasks != "" {
		store, err = taskfile.Recover(p.taskFiles(), d.Tasks)
	} else {
		store, err = p.openRex()
	}
	var source engine.Source
	var b *backlog.Backlog
	if err == nil {
		b = p.backlogOf(store)
		source, err = backlog.NewSource(b, backlog.Options{Prefix: p.Prefix, PullRequests: d.PullRequests})
	}
	if err != nil { // the user may have moved the backlog, and the run must still be closed
		return noSource{}, nil
	}
	return source, b
}

// noSource discards the outcomes of attempts that have no backlog, or whose backlog is gone.
type noSource struct{ engine.Source }

func (noSource) Record(context.Context, engine.Attempt) error { return nil }

func (noSource) Release(context.Context, core.ItemID, engine.ReleaseInfo) error { return nil }
