package engine

import (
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
	j.unswept, j.weakenings, j.gateBase = false, nil, ""
	if j.Steering != nil && !c.GateOnly {
		j.steering = append(j.steering, j.Steering()...)
	}
	if worker := j.plan.Workers[c.Agent]; j.worker.Agent == nil || worker.Agent.Name() == j.worker.Agent.Name() {
		j.worker = worker
	} else {
		j.worker, j.session = worker, ""
	}
	a := &Attempt{
		ID: uuid.NewString(), RunID: j.ID, Item: c.Item, Number: c.Number, Started: j.Clock.Now(),
		Agent: j.worker.Agent.Name(), Model: j.worker.Model, Subjects: j.subjects, Resumed: c.Resume,
		GateAdvises: c.Gate.Mode == core.GateAuto, GateOnly: c.GateOnly, Context: j.plan.Context,
		Branch: j.branch(), Steering: j.steering, Metric: j.Metric.describe(),
	}
	if !j.plan.SkipGate {
		a.Gate = j.withBase(GateCommand(c.Gate, j.site.dir))
	}
	j.attempt = a
	if err := j.checkDisk(); err != nil {
		return Assignment{}, nil, err
	}
	j.mark = j.site.ws.Begin(j.work.Changed)
	if err := j.takeUpShelf(context.WithoutCancel(ctx)); err != nil {
		return Assignment{}, nil, err
	}
	if c.Gate.Red && a.Gate != "" {
		j.mu.Lock()
		a.StartFailure = j.branchFailure
		j.mu.Unlock()
	}
	if c.Repair {
		a.Repair = j.refusal
	}
	assignment, err := j.source.Assign(a)
	if err != nil {
		return assignment, nil, err
	}

	j.sourceEnv, j.asked = assignment.Env, assignment.Asked
	if err := j.site.lease.leaveTrace(j.trace()); err != nil {
		return assignment, nil, err
	}
	record := &journal.Record{
		ID: a.ID, RunID: j.ID, TaskID: a.Item.ID, TaskTitle: a.Item.Title, Attempt: a.Number, PID: os.Getpid(),
		StartedAt: a.Started.UTC(), Status: journal.Running, Vendor: a.Agent, Model: a.Model, ModelSource: j.worker.ModelSource,
		Branch: a.Branch, StartHead: string(j.mark.Tip),
	}
	transcript, err := j.Records.Create(record, j.redactor.Replace(assignment.Prompt))
	if err != nil {
		return assignment, nil, fmt.Errorf("start the attempt's record: %w", err)
	}
	j.record = record
	j.log(journal.Event{Kind: journal.AttemptStart, Item: a.Item, Number: a.Number, Repair: a.Repair != nil})
	// The slot's trace now covers the work.
	return assignment, transcript, j.leaveQueue(context.WithoutCancel(ctx))
}

// takeUpShelf brings the refused work that came with the item into the checkout.
func (j *job) takeUpShelf(ctx context.Context) error {
	shelf := j.takeUp
	if shelf == "" {
		return nil
	}
	j.takeUp = ""
	if err := j.site.lease.leaveTrace(j.trace()); err != nil {
		return err
	}
	work, err := j.site.ws.TakeUp(ctx, shelf)
	if j.work = work; !work.Changed && j.reused == nil {
		j.refusal = nil
		j.Journal.Warn("the work from an earlier run no longer applies to the branch; it stays on the shelf as " + shelf.Short())
	}
	return err
}

// closeAttempt hands the outcome to the source, the record and the journal.
func (j *job) closeAttempt(outcome core.Outcome) error {
	a, record := j.attempt, j.record
	if record == nil {
		return nil // it could not be opened
	}
	a.Outcome = outcome
	if outcome == core.OverBudget {
		a.Detail = fmt.Sprintf("the token budget of %d is used up (hench.tokenBudget)", j.plan.TokenBudget)
	}
	j.auditConfinement()
	if j.site != nil && !j.work.Changed {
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
	if j.attempt == nil {
		return nil
	}
	if pushed := j.work.Pushed; pushed != "" && !keep {
		j.Journal.Warn("the agent pushed " + pushed.Short() + ", which has not landed; it is still on the remote")
	}
	var shelves []workspace.Shelf
	var err error
	switch label := j.label(string(why)); {
	case j.entry.shelf.Ref != "": // the work is in no checkout
		var shelf workspace.Shelf
		if shelf, err = j.Workspace.Park(ctx, j.work, label); err == nil {
			shelves, j.work, err = append(shelves, shelf), workspace.Work{}, j.leaveQueue(ctx)
		}
	case j.site == nil || j.Pool != nil && j.mark.Tip == "":
	case keep:
		var shelf workspace.Shelf
		if shelf, err = j.site.ws.Shelve(ctx, j.work, label); err == nil {
			shelves = append(shelves, shelf)
		}
	case j.site.away && !j.work.Changed: // what is there is the user's
	default:
		if err = j.comeBack(ctx); err != nil {
			j.Journal.Warn(err.Error())
		}
		if shelves, err = j.site.ws.Discard(ctx, j.work, label); err == nil {
			j.work = workspace.Work{}
			err = j.vacate()
		}
	}
	if !keep {
		j.mustFix, j.rounds = nil, nil
	}
	j.reportShelves(shelves)
	if len(shelves) == 0 || j.record == nil {
		return err
	}
	a, record := j.attempt, j.record
	if !a.GateOnly || why.Failed() { // with no verdict, the earlier work may be tested again
		j.shelf = shelves[0]
		j.shelf.Attempt = a.ID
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
	return string(r.trunk.ws.Branch())
}

func (j *job) label(reason string) workspace.Label {
	a := j.attempt
	return workspace.Label{Title: a.Item.Title, Reason: reason, Item: a.Item.ID, Attempt: a.ID}
}

func (j *job) reportShelves(shelves []workspace.Shelf) {
	for _, shelf := range shelves {
		if !j.isNews(shelf.Ref) {
			continue
		}
		text := shelf.Reason
		if shelf.Submodule != "" {
			text += "; it is on the shelf of the submodule " + shelf.Submodule
		}
		j.log(journal.Event{Kind: journal.Shelved, Item: core.Item{ID: shelf.Item, Title: shelf.Title}, Shelf: shelf.ID, Text: text})
	}
}
