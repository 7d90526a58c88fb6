package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/workspace"
)

// maxToolCalls bounds the list in a record. The transcript has them all.
const maxToolCalls = 500

// work opens an attempt, calls the agent, takes the snapshot and runs the hooks.
func (r *Run) work(ctx context.Context, c core.Work) (core.Event, error) {
	assignment, transcript, err := r.openAttempt(ctx, c)
	if err != nil {
		return nil, err
	}
	reply, callErr := r.callAgent(ctx, assignment, transcript, c.Resume)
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
	worked := core.Worked{Tokens: reply.Usage.Tokens.Total(), Overage: reply.Overage, Stop: a.Result.Stop}
	switch {
	case callErr != nil:
		worked.Outcome, a.Detail = r.classify(ctx, callErr)
		if e, ok := errors.AsType[*agent.Error](callErr); ok {
			worked.Reset = e.Reset
		}
	case inspection.Outcome != "":
		worked.Outcome, a.Detail = inspection.Outcome, inspection.Detail
	case inspection.Split && !r.job.work.Changed:
		worked.Outcome, a.Detail = core.Withdrawn, "the task was split into subtasks"
	case !a.Result.Success:
		worked.Outcome = core.GaveUp
	case r.job.work.Fault != "":
		worked.Outcome, a.Detail = core.Unusable, r.job.work.Fault
	case r.job.work.Changed:
		if worked.Outcome, err = r.runCommitHooks(ctx); err != nil {
			return nil, err
		}
	}
	if worked.Outcome.Failed() && inspection.Outcome == core.Withdrawn {
		worked.Outcome = core.Withdrawn
	}
	if worked.Outcome == "" && !r.job.work.Changed {
		worked.Outcome = core.NoChange
	}
	worked.Changed = r.job.work.Changed
	return worked, nil
}

func (r *Run) callAgent(ctx context.Context, assignment Assignment, transcript io.Writer, resume bool) (agent.Reply, error) {
	request := agent.Request{
		Prompt: assignment.Prompt, Dir: r.Dir, Schema: assignment.Schema, Model: r.job.worker.Model, Access: r.Access,
		Runner: r.Lease.keeper, Env: r.env(), Timeout: r.Limits.Attempt, IdleTimeout: r.Limits.Idle,
		Transcript: transcript, OnEvent: r.onAgentEvent,
	}
	if assignment.Output != nil {
		request.Transcript = io.MultiWriter(transcript, assignment.Output)
	}
	if resume {
		request.Session = r.job.session
	}
	r.Journal.Add(journal.Event{Kind: journal.AgentStart})
	reply, err := agent.Run(ctx, r.job.worker.Agent, request)

	a, record := r.job.attempt, r.job.record
	if r.job.session = request.Session; reply.Session != "" {
		r.job.session = reply.Session
	}
	if reply.Model != "" {
		a.Model = reply.Model
	}
	if err == nil {
		a.Result = *reply.Result
	}
	record.Model, record.Turns, record.DeniedCommands = a.Model, reply.Turns, reply.Denied
	record.Summary, record.Learnings = a.Result.Summary, a.Result.Learnings
	record.SetUsage(reply.Usage)

	end := journal.Event{Kind: journal.AgentEnd, Attempt: a.ID, Usage: &reply.Usage, Denied: reply.Denied}
	if err != nil {
		_, message := r.classify(ctx, err)
		end.Kind, end.Error = journal.AgentError, &journal.Error{Message: message}
	}
	r.Journal.Add(end)
	return reply, err
}

func (r *Run) onAgentEvent(e agent.Event) {
	if e.Kind == agent.Spent {
		r.Journal.Add(journal.Event{Kind: journal.Spending, Attempt: r.job.attempt.ID, Usage: &e.Usage})
		if !e.Final {
			r.events <- core.Spending{Tokens: e.Usage.Tokens.Total()}
		}
		return
	}
	text := clip(e.Text, 400)
	if record := r.job.record; e.Kind == agent.ToolCall && len(record.ToolCalls) < maxToolCalls {
		record.ToolCalls = append(record.ToolCalls, journal.ToolCall{Tool: e.Tool, Input: text})
	}
	r.Journal.Add(journal.Event{Kind: journal.Activity, Tool: e.Tool, Text: text})
}

// classify says what a failed call means for the attempt, and why it failed.
func (r *Run) classify(ctx context.Context, err error) (core.Outcome, string) {
	if e, ok := errors.AsType[*agent.Error](err); ok {
		return map[agent.Class]core.Outcome{
			agent.Transient: core.Unavailable, agent.Limit: core.Limited, agent.Permanent: core.Rejected,
		}[e.Class], e.Error()
	}
	switch {
	case ctx.Err() != nil:
		return core.Interrupted, "the run was stopped"
	case errors.Is(err, proc.ErrIdle):
		return core.TimedOut, fmt.Sprintf("%s timed out: it printed nothing for %v (--idle-timeout)", r.job.attempt.Agent, r.Limits.Idle)
	case errors.Is(err, proc.ErrTimeout):
		return core.TimedOut, fmt.Sprintf("%s timed out: it was still working after %v (--attempt-timeout)", r.job.attempt.Agent, r.Limits.Attempt)
	default:
		return core.AgentError, err.Error()
	}
}

// collect takes the snapshot, and has the source look over its own files.
func (r *Run) collect(ctx context.Context) (Inspection, error) {
	if err := r.snapshot(ctx); err != nil {
		return Inspection{}, err
	}
	r.Records.Relink(r.job.attempt.ID)
	inspection, err := r.Source.Inspect(r.job.attempt)
	if inspection.Hold != nil {
		r.job.record.CompletionHold = &journal.CompletionHold{Outcome: "not-applied", Hold: *inspection.Hold}
	}
	if err == nil && inspection.Repaired {
		err = r.Workspace.Rescan(ctx)
	}
	for _, path := range r.Workspace.ChangedSettings() {
		r.Journal.Warn(path + " changed during an attempt, and the next run will go by it; check that the change is yours")
	}
	return inspection, err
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
		if !r.reported[left.Path] {
			r.reported[left.Path] = true
			r.Journal.Add(journal.Event{Kind: journal.LeftOut, LeftOut: &left})
		}
	}
}

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
