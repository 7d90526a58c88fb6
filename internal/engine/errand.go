package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// Errand is a job's next commands, for a machine that holds nothing of the job before them or after.
// Work leaves its slot with each, and what lands does so only at the machine's desk, for the caller to push.
type Errand struct {
	Commands []core.Command // each but the last must be answered by Done for the next to follow
	Progress Progress       // Send brings it up to date
	Machine  string
	Place    int // the number of the worktree for an agent or a gate
	// Tip is the branch. View is that, or a commit on it with changes to the source's files that have yet to land.
	Tip, View git.Hash

	Allowance     core.Allowance
	BranchFailure string   // the gate's digest for the branch, if it fails there
	Notes         []string // the user's, for the next brief
	// Source opens the source in a checkout's project folder, with an item taken already, unless that is empty.
	Source  func(dir string, taken core.ItemID) (Source, error)
	Journal *journal.Journal
	Records journal.Records
	Events  chan<- core.Event

	// What came of it:
	Landed  git.Hash
	Edited  git.Hash // a commit on View, if the source's files were changed
	Shelves []workspace.Shelf
}

// Send carries out an errand, and returns the event that answers the last command that it came to. OpenDesk comes first.
func (r *Run) Send(ctx context.Context, e *Errand) (core.Event, error) {
	j := r.jobFor(e)
	defer func() { e.Progress = j.Progress }()
	inTurn := func() (event core.Event, err error) {
		for _, command := range e.Commands {
			event, err = j.visit(ctx, command)
			if _, done := event.(core.Done); !done || err != nil {
				break
			}
		}
		return event, err
	}
	switch e.Commands[0].(type) {
	case core.Select, core.Land, core.Record, core.Release:
		return j.atDesk(ctx, inTurn)
	default:
		return inTurn()
	}
}

func (j *job) visit(ctx context.Context, command core.Command) (core.Event, error) {
	switch c := command.(type) {
	case core.Select:
		selected, event, err := j.selectItem(ctx, c)
		if selected != nil {
			j.Progress = selected.Progress
		}
		return event, err
	case core.Work:
		return j.workAndLeave(ctx, c)
	case core.Review:
		return j.reviewAndLeave(ctx, c)
	default:
		return j.carryOut(ctx, c)
	}
}

func (r *Run) jobFor(e *Errand) *job {
	own := *r
	own.errand, own.Journal, own.Records, own.events = e, e.Journal, e.Records, e.Events
	own.Steering = func() []string { return e.Notes }
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allowance, r.branchFailure = e.Allowance, e.BranchFailure
	return &job{Run: &own, Progress: e.Progress}
}

// openSource opens the source's files at a site, for an errand.
func (j *job) openSource(s *site) error {
	source, err := j.errand.Source(s.dir, j.Item.ID)
	if err == nil {
		j.source = &sharedSource{source: source}
	}
	return err
}

// closeSource gives up the item, and keeps what has changed in the source's files at a site.
func (j *job) closeSource(ctx context.Context, s *site) (err error) {
	if j.Item.ID != "" {
		err = j.source.Release(j.Item.ID, ReleaseInfo{})
	}
	j.source = nil
	if j.errand.Landed != "" { // the commit has them all
		return err
	}
	edited, editErr := s.ws.SourceEdits(context.WithoutCancel(ctx), j.errand.View)
	j.errand.Edited = edited
	return errors.Join(err, editErr)
}

func (j *job) workAndLeave(ctx context.Context, c core.Work) (_ core.Event, err error) {
	if j.plan, err = j.Plan(&j.Selection); err != nil {
		return nil, err
	}
	if err := j.updateDesk(ctx); err != nil { // briefs tell of the code that is there
		return nil, err
	}
	event, err := j.attemptWork(ctx, c)
	steady := context.WithoutCancel(ctx)
	if j.source != nil {
		err = errors.Join(err, j.closeSource(steady, j.site))
	}
	switch {
	case j.site == nil || j.Entry.Shelf.Ref != "": // the work never got there
		return event, err
	case err != nil:
		return nil, errors.Join(err, j.shelve(steady, false, core.Interrupted))
	case j.Work.Changed:
		return event, j.park(steady)
	default:
		return event, j.vacate()
	}
}

func (j *job) reviewAndLeave(ctx context.Context, c core.Review) (_ core.Event, err error) {
	if j.plan, err = j.Plan(&j.Selection); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(j.plan.Workers, func(w Worker) bool { return w.Agent.Name() == j.Attempt.Agent }); i >= 0 {
		j.worker = j.plan.Workers[i]
	}
	if j.reviewer() == nil {
		return nil, fmt.Errorf("the settings on %s name no reviewer", j.errand.Machine)
	}
	parked := j.Work
	defer func() { j.Work = parked }()
	if err := j.enter(ctx, j.errand.Place, parked.Base); err != nil {
		return core.Reviewed{JobRef: j.of(), Outcome: core.Interrupted}, ignoreCancel(ctx, err)
	}
	if j.Work, _, err = j.site.ws.Rebase(context.WithoutCancel(ctx), parked); err != nil {
		return nil, err
	}
	c.Again = true
	event, err := j.review(ctx, c)
	return event, errors.Join(err, j.site.lease.settle())
}

// WriteOff answers a Work or a Review whose machine was lost, from the events that were heard of it.
func (r *Run) WriteOff(e *Errand, heard []journal.Event, why string) core.Event {
	j, command := r.jobFor(e), e.Commands[len(e.Commands)-1]
	defer func() { e.Progress = j.Progress }()
	if i := slices.IndexFunc(heard, func(e journal.Event) bool { return e.Kind == journal.AttemptStart }); i >= 0 {
		start := heard[i]
		e.Machine, j.Slot = start.Worker, start.Slot
		j.Attempt = &Attempt{ID: start.Attempt, RunID: j.ID, Item: j.Item, Number: start.Number, Started: start.Time, Branch: j.branch()}
		j.Record = j.newRecord()
	} else if _, working := command.(core.Work); working {
		return core.Untaken{JobRef: j.of()}
	}

	_, reviewing := command.(core.Review)
	spent := spendingIn(slices.Values(heard), j.Record)
	if spent.agent != "" {
		j.Record.Vendor = cmp.Or(j.Record.Vendor, spent.agent)
		j.Record.AddCall(journal.Call{Agent: spent.agent, Review: reviewing, Usage: spent.total()})
	}
	if spent.running != (core.Usage{}) {
		j.log(journal.Event{Kind: journal.AgentError, Usage: &spent.running, Error: &journal.Error{Message: why}})
	}
	j.Attempt.Detail = why
	if reviewing {
		return core.Reviewed{JobRef: j.of(), Outcome: core.Unavailable, Usage: spent.total()}
	}
	return core.Worked{JobRef: j.of(), Outcome: core.Lost, Changed: j.Work.Changed, Usage: spent.total()}
}
