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

// attemptWork opens an attempt, calls the agent, takes the snapshot and runs the hooks.
func (j *job) attemptWork(ctx context.Context, c core.Work) (core.Event, error) {
	j.Record = nil
	if err := j.takeSlot(ctx, c.Slot); err != nil {
		return core.Worked{JobRef: j.of(), Outcome: core.Interrupted, Changed: j.Work.Changed}, ignoreCancel(ctx, err)
	}
	assignment, transcript, err := j.openAttempt(ctx, c)
	if err != nil {
		return nil, err
	}
	if c.GateOnly {
		return j.reuseWork(ctx, transcript)
	}
	reply, failed := j.callWorker(ctx, assignment, transcript, c)
	writeErr := transcript.Close()
	if assignment.Output != nil {
		writeErr = errors.Join(writeErr, assignment.Output.Close())
	}
	// What the agent left is taken in even when the run has been told to stop.
	inspection, err := j.collect(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	if writeErr != nil {
		return nil, fmt.Errorf("write the transcript: %w", writeErr)
	}

	a := j.Attempt
	worked := core.Worked{JobRef: j.of(), Usage: reply.Usage, Overage: reply.Overage, Windows: reply.Windows, Stop: a.Result.Stop}
	switch {
	case failed != nil && (inspection.Outcome != core.Withdrawn || !failed.outcome.Failed()):
		worked.Outcome, a.Detail, worked.Reset = failed.outcome, failed.detail, failed.reset
	case inspection.Outcome != "":
		worked.Outcome, a.Detail = inspection.Outcome, inspection.Detail
	case inspection.Split && !j.Work.Changed:
		worked.Outcome, a.Detail = core.Withdrawn, "the task was split into subtasks"
	case a.Result.Question != "":
		worked.Outcome, a.Detail, j.Record.Question = core.Parked, a.Result.Question, a.Result.Question
		j.log(journal.Event{Kind: journal.Question, Item: a.Item, Text: a.Result.Question})
	case a.Result.Needs == core.NeedsPerson, a.Result.Needs == core.NeedsNoChange && (!j.Work.Changed || !a.Result.Success):
		worked.Outcome = core.Declined
	case !a.Result.Success:
		worked.Outcome = core.GaveUp
	case j.Work.Fault != "":
		worked.Outcome, a.Detail = core.Unusable, j.Work.Fault
	case j.Pool != nil && j.Work.MovesSubmodule():
		worked.Outcome, a.Detail = core.Unusable, "A submodule's new commit would exist only in this worktree. Run this task without --parallel."
	case j.Work.Changed:
		if worked.Outcome, err = j.vet(ctx); err != nil {
			return nil, err
		}
	}
	if worked.Outcome == "" && !j.Work.Changed {
		worked.Outcome, worked.DoneBefore = core.NoChange, j.explainNoChange(context.WithoutCancel(ctx))
	}
	worked.Changed = j.Work.Changed
	return worked, nil
}

func (j *job) callWorker(ctx context.Context, assignment Assignment, transcript io.Writer, c core.Work) (agent.Reply, *failedCall) {
	a, record, worker := j.Attempt, j.Record, j.worker
	request := agent.Request{Prompt: assignment.Prompt, Schema: assignment.Schema, Transcript: transcript}
	if assignment.Output != nil {
		request.Transcript = io.MultiWriter(transcript, assignment.Output)
	}
	if c.Resume || a.Repair != nil && a.Repair.By == core.NeedsFixes {
		request.Session = j.session
	}
	reply, failed := j.call(ctx, worker, request)

	j.session, a.Model = cmp.Or(reply.Session, request.Session), reply.Model
	a.Weight = worker.Weight(cmp.Or(worker.Model, reply.Model))
	if failed == nil {
		a.Result = *reply.Result
	}
	record.Model, record.Weight, record.Turns, record.DeniedCommands = a.Model, a.Weight, reply.Turns, reply.Denied
	record.SetResult(a.Result)
	return reply, failed
}

// collect takes the snapshot, and has the source look over its own files.
func (j *job) collect(ctx context.Context) (Inspection, error) {
	take := j.site.ws.Stage
	if j.Pool != nil { // the queue takes trees
		take = j.site.ws.Snapshot
	}
	if err := j.takeIn(ctx, take); err != nil {
		return Inspection{}, err
	}
	j.Records.Relink(j.Attempt.ID)
	inspection, err := j.source.Inspect(j.Attempt)
	j.hold(inspection.Hold)
	if err == nil && inspection.Repaired {
		err = j.site.ws.Rescan(ctx)
	}
	for _, path := range j.site.ws.ChangedSettings() {
		j.toCheck(path + " changed during an attempt, and the next run will go by it")
	}
	return inspection, err
}

// hold keeps the agent's request for completion.
func (j *job) hold(hold *core.Hold) {
	j.Attempt.Hold = hold
	if hold != nil {
		j.Record.CompletionHold = &journal.CompletionHold{Outcome: "not-applied", Hold: *hold}
	}
}

func (j *job) snapshot(ctx context.Context) error { return j.takeIn(ctx, j.site.ws.Snapshot) }

// writeTree comes before any use of the work but the gate's and the landing's. See workspace.Stage.
func (j *job) writeTree(ctx context.Context) (err error) {
	j.Work, err = j.Workspace.WriteTree(context.WithoutCancel(ctx), j.Work)
	return err
}

func (j *job) takeIn(ctx context.Context, take func(context.Context, workspace.Work) (workspace.Work, error)) error {
	work, err := take(ctx, j.Work)
	if err != nil {
		j.Work.Changed = true // as far as anyone knows
		return err
	}
	j.Work = work
	j.Record.LeftOut = work.LeftOut[:min(len(work.LeftOut), 100)]
	j.reportLeftOut(work)
	shelves, err := j.site.ws.ShelveStrays(ctx, work, j.label(""))
	j.reportShelves(shelves)
	return err
}

func (j *job) reportLeftOut(work workspace.Work) {
	for _, left := range work.LeftOut {
		if j.isNews(left.Path) {
			j.log(journal.Event{Kind: journal.LeftOut, LeftOut: &left})
		}
	}
}
