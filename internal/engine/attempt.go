package engine

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/google/uuid"

	"hench/internal/core"
	"hench/internal/journal"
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
	j.Work = work
	if !work.Changed && j.Reused == nil {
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
	record.Finish(outcome, j.Clock.Now())
	if record.Status != journal.Completed {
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
