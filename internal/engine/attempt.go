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
func (r *Run) openAttempt(ctx context.Context, c core.Work) (Assignment, *journal.LineFile, error) {
	r.job.record, r.job.unswept, r.job.weakenings, r.job.gateBase = nil, false, nil, ""
	if worker := r.job.plan.Workers[c.Agent]; r.job.worker.Agent == nil || worker.Agent.Name() == r.job.worker.Agent.Name() {
		r.job.worker = worker
	} else {
		r.job.worker, r.job.session = worker, ""
	}
	a := &Attempt{
		ID: uuid.NewString(), RunID: r.ID, Item: c.Item, Number: c.Number, Started: r.Clock.Now(),
		Agent: r.job.worker.Agent.Name(), Model: r.job.worker.Model, Subjects: r.subjects, Resumed: c.Resume,
		GateAdvises: c.Gate.Mode == core.GateAuto, GateOnly: c.GateOnly, Context: r.job.plan.Context,
	}
	if !r.job.plan.SkipGate {
		a.Gate = r.withBase(GateCommand(c.Gate, r.Dir))
	}
	r.job.attempt = a
	if err := r.checkDisk(); err != nil {
		return Assignment{}, nil, err
	}
	r.job.mark = r.Workspace.Begin(r.job.work.Changed)
	if err := r.takeUpShelf(context.WithoutCancel(ctx)); err != nil {
		return Assignment{}, nil, err
	}
	if c.Gate.Red && a.Gate != "" {
		a.StartFailure = r.branchFailure
	}
	if c.Repair {
		a.Repair = r.job.refusal
	}
	assignment, err := r.Source.Assign(a)
	if err != nil {
		return assignment, nil, err
	}

	r.job.env, r.job.asked = assignment.Env, assignment.Asked
	if err := r.Lease.leaveTrace(r.trace()); err != nil {
		return assignment, nil, err
	}
	record := &journal.Record{
		ID: a.ID, RunID: r.ID, TaskID: a.Item.ID, TaskTitle: a.Item.Title, Attempt: a.Number, PID: os.Getpid(),
		StartedAt: a.Started.UTC(), Status: journal.Running, Vendor: a.Agent, Model: a.Model, ModelSource: r.job.worker.ModelSource,
		Branch: string(r.job.mark.Branch), StartHead: string(r.job.mark.Tip),
	}
	transcript, err := r.Records.Create(record, r.redactor.Replace(assignment.Prompt))
	if err != nil {
		return assignment, nil, fmt.Errorf("start the attempt's record: %w", err)
	}
	r.job.record = record
	r.Journal.Add(journal.Event{Kind: journal.AttemptStart, Item: a.Item, Attempt: a.ID, Number: a.Number, Repair: a.Repair != nil})
	return assignment, transcript, nil
}

// takeUpShelf brings the refused work that came with the item into the checkout.
func (r *Run) takeUpShelf(ctx context.Context) error {
	shelf := r.job.takeUp
	if shelf == "" {
		return nil
	}
	r.job.takeUp = ""
	if err := r.Lease.leaveTrace(r.trace()); err != nil {
		return err
	}
	work, err := r.Workspace.TakeUp(ctx, shelf)
	if r.job.work = work; !work.Changed && r.job.refusal != nil {
		r.job.refusal = nil
		r.Journal.Warn("the work that waits for a repair no longer applies to the branch; it stays on the shelf as " + shelf.Short())
	}
	return err
}

// closeAttempt hands the outcome to the source, the record and the journal.
func (r *Run) closeAttempt(outcome core.Outcome) error {
	a, record := r.job.attempt, r.job.record
	if record == nil {
		return nil // it could not be opened
	}
	a.Outcome = outcome
	if outcome == core.OverBudget {
		a.Detail = fmt.Sprintf("the token budget of %d is used up (hench.tokenBudget)", r.job.plan.TokenBudget)
	}
	r.auditConfinement()
	text := a.Detail
	if text == "" {
		text = a.Result.Summary
	}
	if record.Finish(outcome, r.Clock.Now()); record.Status != journal.Completed {
		record.Error = text
	}
	// The record goes last: while it says "running", recovery will hand the outcome to the source.
	err := errors.Join(r.untidy, r.Source.Record(a), r.Records.Save(record))
	r.Journal.Add(journal.Event{
		Kind: journal.AttemptEnd, Item: a.Item, Attempt: a.ID, Number: a.Number,
		Success: new(record.Status == journal.Completed), Outcome: outcome, Text: text,
	})
	return err
}

// shelve saves the work in the checkout, and takes it out unless keep is set.
func (r *Run) shelve(ctx context.Context, keep bool, why core.Outcome) error {
	if r.job.attempt == nil {
		return nil
	}
	if pushed := r.job.work.Pushed; pushed != "" && !keep {
		r.Journal.Warn("the agent pushed " + pushed.Short() + ", which has not landed; it is still on the remote")
	}
	var shelves []workspace.Shelf
	var err error
	if keep {
		var shelf workspace.Shelf
		if shelf, err = r.Workspace.Shelve(ctx, r.job.work, r.label(string(why))); err == nil {
			shelves = append(shelves, shelf)
		}
	} else if shelves, err = r.Workspace.Discard(ctx, r.job.work, r.label(string(why))); err == nil {
		r.job.work = workspace.Work{}
	}
	r.reportShelves(shelves)
	if len(shelves) == 0 || r.job.record == nil {
		return err
	}
	a, record := r.job.attempt, r.job.record
	r.job.shelf = shelves[0]
	r.job.shelf.Attempt = a.ID
	a.Shelf, record.Shelf = shelves[0].ID, shelves[0].ID
	if record.Status != journal.Running {
		err = errors.Join(err, r.Records.Save(record))
	}
	return err
}

func (r *Run) label(reason string) workspace.Label {
	a := r.job.attempt
	return workspace.Label{Title: a.Item.Title, Reason: reason, Item: a.Item.ID, Attempt: a.ID}
}

func (r *Run) reportShelves(shelves []workspace.Shelf) {
	for _, shelf := range shelves {
		if !r.isNews(shelf.Ref) {
			continue
		}
		text := shelf.Reason
		if shelf.Submodule != "" {
			text += "; it is on the shelf of the submodule " + shelf.Submodule
		}
		r.Journal.Add(journal.Event{Kind: journal.Shelved, Item: core.Item{ID: shelf.Item, Title: shelf.Title}, Shelf: shelf.ID, Text: text})
	}
}
