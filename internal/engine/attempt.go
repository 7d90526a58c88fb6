package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/google/uuid"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// openAttempt gets the assignment, and leaves the traces that a crash from here on will need.
func (j *job) openAttempt(ctx context.Context, c core.Work) (Assignment, *journal.LineFile, error) {
	j.unswept, j.Weakenings, j.GateBase = false, nil, ""
	if j.Steering != nil && !c.GateOnly {
		j.Notes = append(j.Notes, j.Steering()...)
	}
	if worker := j.plan.Workers[c.Agent]; j.worker.Agent == nil || worker.Agent.Name() == j.worker.Agent.Name() {
		j.worker = worker
	} else {
		j.worker, j.session = worker, ""
	}
	a := &Attempt{
		ID: uuid.NewString(), RunID: j.ID, Item: j.Item, Number: c.Number, Started: j.Clock.Now(),
		Agent: j.worker.Agent.Name(), Model: j.worker.Model, Subjects: j.subjects, Resumed: c.Resume,
		GateAdvises: c.Gate.Mode == core.GateAuto, GateOnly: c.GateOnly, Context: j.plan.Context,
		Branch: j.branch(), Steering: j.Notes, Metric: j.Metric.describe(),
	}
	if !j.plan.SkipGate {
		a.Gate = j.withBase(GateCommand(c.Gate, j.site.dir))
	}
	j.Attempt = a
	if err := j.checkDisk(); err != nil {
		return Assignment{}, nil, err
	}
	j.mark = j.site.ws.Begin(j.Work.Changed)
	if err := j.takeUpShelf(context.WithoutCancel(ctx)); err != nil {
		return Assignment{}, nil, err
	}
	if c.Gate.Red && a.Gate != "" {
		j.mu.Lock()
		a.StartFailure = j.branchFailure
		j.mu.Unlock()
	}
	if c.Repair {
		a.Repair = j.Refusal
	}
	if j.errand != nil { // the agent's tools find the slot's copy of the source, so that is the one to use
		if err := j.openSource(j.site); err != nil {
			return Assignment{}, nil, err
		}
	}
	assignment, err := j.source.Assign(a)
	if err != nil {
		return assignment, nil, err
	}

	j.SourceEnv, j.Asked = assignment.Env, assignment.Asked
	if err := j.site.lease.leaveTrace(j.trace()); err != nil {
		return assignment, nil, err
	}
	record := j.newRecord()
	transcript, err := j.Records.Create(record, j.redactor.Replace(assignment.Prompt))
	if err != nil {
		return assignment, nil, fmt.Errorf("start the attempt's record: %w", err)
	}
	j.Record = record
	j.log(journal.Event{Kind: journal.AttemptStart, Item: a.Item, Number: a.Number, Repair: a.Repair != nil})
	// The slot's trace now covers the work.
	return assignment, transcript, j.leaveQueue(context.WithoutCancel(ctx))
}

func (j *job) newRecord() *journal.Record {
	a := j.Attempt
	record := &journal.Record{
		ID: a.ID, RunID: j.ID, TaskID: a.Item.ID, TaskTitle: a.Item.Title, Attempt: a.Number, PID: os.Getpid(),
		StartedAt: a.Started.UTC(), Status: journal.Running, Vendor: a.Agent, Model: a.Model, ModelSource: j.worker.ModelSource,
		Branch: a.Branch, StartHead: string(j.mark.Tip),
	}
	if j.errand != nil {
		record.Worker = j.errand.Machine
	}
	return record
}

// takeUpShelf brings the refused work that came with the item into the checkout.
func (j *job) takeUpShelf(ctx context.Context) error {
	shelf := j.TakeUp
	if shelf == "" {
		return nil
	}
	j.TakeUp = ""
	if err := j.site.lease.leaveTrace(j.trace()); err != nil {
		return err
	}
	work, err := j.site.ws.TakeUp(ctx, shelf)
	if j.Work = work; !work.Changed && j.Reused == nil {
		j.Refusal = nil
		j.Journal.Warn("the work from an earlier run no longer applies to the branch; it stays on the shelf as " + shelf.Short())
	}
	return err
}

// closeAttempt hands the outcome to the source, the record and the journal.
func (j *job) closeAttempt(outcome core.Outcome) error {
	a, record := j.Attempt, j.Record
	if record == nil {
		return nil // it could not be opened
	}
	a.Outcome = outcome
	if outcome == core.OverBudget {
		a.Detail = fmt.Sprintf("the token budget of %d is used up (hench.tokenBudget)", j.TokenBudget)
	}
	j.auditConfinement()
	if j.site != nil && !j.Work.Changed {
		j.untidy = errors.Join(j.untidy, j.vacate())
	}
	text := a.Detail
	if text == "" {
		text = a.Result.Summary
	}
	if record.Finish(outcome, j.Clock.Now()); record.Status != journal.Completed {
		record.Error = text
	}
	// The record goes last: while it says "running", recovery will hand the outcome to the source.
	err := errors.Join(j.untidy, j.source.Record(a), j.Records.Save(record))
	j.log(journal.Event{
		Kind: journal.AttemptEnd, Item: a.Item, Number: a.Number,
		Success: new(record.Status == journal.Completed), Outcome: outcome, Text: text,
	})
	return err
}

// shelve saves the work in the checkout, and takes it out unless keep is set.
func (j *job) shelve(ctx context.Context, keep bool, why core.Outcome) error {
	if j.Attempt == nil {
		return nil
	}
	if pushed := j.Work.Pushed; pushed != "" && !keep {
		j.Journal.Warn("the agent pushed " + pushed.Short() + ", which has not landed; it is still on the remote")
	}
	var shelves []workspace.Shelf
	var err error
	switch label := j.label(string(why)); {
	case j.Entry.Shelf.Ref != "" && keep:
	case j.Entry.Shelf.Ref != "": // the work is in no checkout
		var shelf workspace.Shelf
		if shelf, err = workspace.Park(ctx, j.Workspace.Repo, j.Work, label); err == nil {
			shelves, j.Work, err = append(shelves, shelf), workspace.Work{}, j.leaveQueue(ctx)
		}
	case j.site == nil || j.Pool != nil && j.mark.Tip == "":
	case keep:
		var shelf workspace.Shelf
		if shelf, err = j.site.ws.Shelve(ctx, j.Work, label); err == nil {
			shelves = append(shelves, shelf)
		}
	case j.site.away && !j.Work.Changed: // what is there is the user's
	default:
		if err = j.comeBack(ctx); err != nil {
			j.Journal.Warn(err.Error())
		}
		if shelves, err = j.site.ws.Discard(ctx, j.Work, label); err == nil {
			j.Work = workspace.Work{}
			err = j.vacate()
		}
	}
	if !keep {
		j.MustFix, j.Rounds = nil, nil
	}
	j.reportShelves(shelves)
	if len(shelves) == 0 || j.Record == nil {
		return err
	}
	a, record := j.Attempt, j.Record
	if !a.GateOnly || why.Failed() { // with no verdict, the earlier work may be tested again
		j.Shelf = shelves[0]
		j.Shelf.Attempt = a.ID
	}
	a.Shelf, record.Shelf = shelves[0].ID, shelves[0].ID
	if record.Status != journal.Running {
		err = errors.Join(err, j.Records.Save(record))
	}
	return err
}

// branch is the one that work lands on.
func (r *Run) branch() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(cmp.Or(r.Branch, r.trunk.ws.Branch()))
}

func (j *job) label(reason string) workspace.Label {
	a := j.Attempt
	return workspace.Label{Title: a.Item.Title, Reason: reason, Item: a.Item.ID, Attempt: a.ID}
}

func (j *job) reportShelves(shelves []workspace.Shelf) {
	if j.errand != nil {
		j.errand.Shelves = append(j.errand.Shelves, shelves...)
	}
	for _, shelf := range shelves {
		if j.isNews(shelf.Ref) {
			j.log(Shelved(shelf))
		}
	}
}

// Shelved returns the event that tells of a shelf.
func Shelved(shelf workspace.Shelf) journal.Event {
	text := shelf.Reason
	if shelf.Submodule != "" {
		text += "; it is on the shelf of the submodule " + shelf.Submodule
	}
	return journal.Event{Kind: journal.Shelved, Item: core.Item{ID: shelf.Item, Title: shelf.Title}, Shelf: shelf.ID, Text: text}
}
