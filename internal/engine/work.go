package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// work opens an attempt, calls the agent, takes the snapshot and runs the hooks.
func (r *Run) work(ctx context.Context, c core.Work) (core.Event, error) {
	assignment, transcript, err := r.openAttempt(ctx, c)
	if err != nil {
		return nil, err
	}
	if c.GateOnly {
		return r.reuseWork(ctx, transcript)
	}
	reply, failed := r.callWorker(ctx, assignment, transcript, c)
	writeErr := transcript.Close()
	if assignment.Output != nil {
		writeErr = errors.Join(writeErr, assignment.Output.Close())
	}
	// What the agent left is taken in even when the run has been told to stop.
	inspection, err := r.collect(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	if writeErr != nil {
		return nil, fmt.Errorf("write the transcript: %w", writeErr)
	}

	a := r.job.attempt
	worked := core.Worked{Tokens: reply.Usage.Tokens, Overage: reply.Overage, Stop: a.Result.Stop}
	switch {
	case failed != nil && (inspection.Outcome != core.Withdrawn || !failed.outcome.Failed()):
		worked.Outcome, a.Detail, worked.Reset = failed.outcome, failed.detail, failed.reset
	case inspection.Outcome != "":
		worked.Outcome, a.Detail = inspection.Outcome, inspection.Detail
	case inspection.Split && !r.job.work.Changed:
		worked.Outcome, a.Detail = core.Withdrawn, "the task was split into subtasks"
	case a.Result.Needs == core.NeedsPerson, a.Result.Needs == core.NeedsNoChange && (!r.job.work.Changed || !a.Result.Success):
		worked.Outcome = core.Declined
	case !a.Result.Success:
		worked.Outcome = core.GaveUp
	case r.job.work.Fault != "":
		worked.Outcome, a.Detail = core.Unusable, r.job.work.Fault
	case r.job.work.Changed:
		if worked.Outcome, err = r.vet(ctx); err != nil {
			return nil, err
		}
	}
	if worked.Outcome == "" && !r.job.work.Changed {
		worked.Outcome, worked.DoneBefore = core.NoChange, r.explainNoChange(context.WithoutCancel(ctx))
	}
	worked.Changed = r.job.work.Changed
	return worked, nil
}

func (r *Run) callWorker(ctx context.Context, assignment Assignment, transcript io.Writer, c core.Work) (agent.Reply, *failedCall) {
	a, record, worker := r.job.attempt, r.job.record, r.job.worker
	request := agent.Request{Prompt: assignment.Prompt, Schema: assignment.Schema, Transcript: transcript}
	if assignment.Output != nil {
		request.Transcript = io.MultiWriter(transcript, assignment.Output)
	}
	if c.Resume || a.Repair != nil && a.Repair.By == core.NeedsFixes {
		request.Session = r.job.session
	}
	reply, failed := r.call(ctx, worker, request)

	r.job.session, a.Model = cmp.Or(reply.Session, request.Session), reply.Model
	a.Weight = worker.Weight(cmp.Or(worker.Model, reply.Model))
	if failed == nil {
		a.Result = *reply.Result
	}
	record.Model, record.Weight, record.Turns, record.DeniedCommands = a.Model, a.Weight, reply.Turns, reply.Denied
	record.SetResult(a.Result)
	return reply, failed
}

// collect takes the snapshot, and has the source look over its own files.
func (r *Run) collect(ctx context.Context) (Inspection, error) {
	if err := r.snapshot(ctx); err != nil {
		return Inspection{}, err
	}
	r.Records.Relink(r.job.attempt.ID)
	inspection, err := r.Source.Inspect(r.job.attempt)
	r.hold(inspection.Hold)
	if err == nil && inspection.Repaired {
		err = r.Workspace.Rescan(ctx)
	}
	for _, path := range r.Workspace.ChangedSettings() {
		r.toCheck(path + " changed during an attempt, and the next run will go by it")
	}
	return inspection, err
}

// hold keeps the agent's request for completion.
func (r *Run) hold(hold *core.Hold) {
	if r.job.attempt.Hold = hold; hold != nil {
		r.job.record.CompletionHold = &journal.CompletionHold{Outcome: "not-applied", Hold: *hold}
	}
}

func (r *Run) snapshot(ctx context.Context) error {
	work, err := r.Workspace.Snapshot(ctx, r.job.work)
	if err != nil {
		r.job.work.Changed = true // as far as anyone knows
		return err
	}
	r.job.work = work
	r.job.record.LeftOut = work.LeftOut[:min(len(work.LeftOut), 100)]
	r.reportLeftOut(work)
	shelves, err := r.Workspace.ShelveStrays(ctx, work, r.label(""))
	r.reportShelves(shelves)
	return err
}

func (r *Run) reportLeftOut(work workspace.Work) {
	for _, left := range work.LeftOut {
		if r.isNews(left.Path) {
			r.Journal.Add(journal.Event{Kind: journal.LeftOut, LeftOut: &left})
		}
	}
}

// isNews reports whether the run has yet to tell of something.
func (r *Run) isNews(key string) bool {
	told := r.reported[key]
	r.reported[key] = true
	return !told
}
