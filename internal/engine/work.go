package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/slot"
)

// maxLeftOut bounds the list in a record.
const maxLeftOut = 100

// work opens an attempt, calls the agent, takes the snapshot and runs the checks. The work then leaves its slot as a commit.
func (r *Run) work(ctx context.Context, c core.Work, p *Progress) (core.Event, error) {
	noCancel := context.WithoutCancel(ctx)
	p.Record = nil
	p.Slot = c.Slot
	plan, err := r.Plan(p.Selection)
	if err != nil {
		return nil, err
	}
	base, err := r.Delivery.Base(noCancel, p.Item.ID)
	if err != nil {
		return nil, err
	}
	at, err := r.startingPoint(noCancel, base, p)
	if err != nil {
		return nil, err
	}
	use, err := r.take(ctx, r.Slots.forAgent(c.Slot), p)
	if err != nil {
		return nil, err
	}
	defer use.done()
	if err := use.checkOutWork(ctx, at); err != nil {
		return core.Worked{JobRef: p.job(), Outcome: core.Interrupted, Changed: p.Work.Changed}, ignoreCancel(ctx, err)
	}

	assignment, transcript, err := use.openAttempt(noCancel, c, plan)
	if err != nil {
		return nil, err
	}
	var worked core.Worked
	switch {
	case !c.GateOnly:
		worked, err = use.callAuthor(ctx, c, plan, assignment, transcript)
	case p.Reused != nil:
		worked, err = use.reuseWork(ctx, assignment, transcript)
	default:
		worked, err = use.moveWork(ctx, transcript)
	}
	if err != nil {
		return nil, err
	}
	worked.Examine = use.needsExamining
	worked.AsAtStart = p.Attempt.AsAtStart
	if err := r.park(noCancel, p, worked.Changed); err != nil {
		return nil, err
	}
	return worked, use.EndWork()
}

// callAuthor calls the agent to do the work, takes a snapshot, and runs the checks on finished work.
func (u *slotUse) callAuthor(ctx context.Context, c core.Work, plan Plan, assignment Assignment, transcript io.WriteCloser) (core.Worked, error) {
	r, p, worker := u.run, u.p, plan.Workers[c.Agent]
	a := &p.Attempt
	request := agent.Request{Prompt: assignment.Prompt, Schema: assignment.Schema, Transcript: transcript, MaxTurns: plan.MaxTurns}
	if assignment.Output != nil {
		request.Transcript = io.MultiWriter(transcript, assignment.Output)
	}
	session := Session{ID: p.Session.ID, Agent: worker.Agent.Name(), Machine: r.Machine, Dir: u.Dir()}
	goesOn := c.Resume || a.Repair != nil && a.Repair.By == core.NeedsFixes
	if goesOn && session == p.Session {
		request.Session = session.ID
	}
	before := u.Position().Tree
	reply, failed := u.call(ctx, worker, request)
	session.ID = cmp.Or(reply.Session, request.Session)
	if failed != nil && failed.refusal != "" {
		session.ID = "" // the session may be what is at fault
	}
	p.Session = session
	if failed == nil {
		a.Result = *reply.Result
	}
	p.noteReply(worker, reply)

	claimsSuccess := failed == nil && a.Result.Success && a.Result.Question == "" && a.Result.Needs != core.NeedsPerson
	saveErr := r.saveFinished(p, claimsSuccess)
	writeErr := transcript.Close()
	if assignment.Output != nil {
		writeErr = errors.Join(writeErr, assignment.Output.Close())
	}
	if err := cmp.Or(u.snapshot(ctx), saveErr); err != nil {
		return core.Worked{}, err
	}
	if writeErr != nil {
		return core.Worked{}, fmt.Errorf("write the transcript: %w", writeErr)
	}
	r.Records.Relink(a.ID)
	a.Unchanged = !p.Work.Changed
	if assignment.Schema.Task { // a goal's learnings are about its objective
		r.tellOfLessons(p)
	}
	inspection, err := r.Source.Inspect(context.WithoutCancel(ctx), *a)
	if err != nil {
		return core.Worked{}, fmt.Errorf("look at %q after its agent: %w", p.Item.Title, err)
	}
	p.hold(inspection.Hold)

	worked := core.Worked{JobRef: p.job(), Usage: reply.Usage, Overage: reply.Overage, Windows: reply.Windows, Stop: a.Result.Stop}
	withdrawnFirst := inspection.Outcome == core.Withdrawn && failed != nil && failed.outcome.Failed()
	if failed != nil && !withdrawnFirst {
		worked.Outcome = failed.outcome
		worked.Reset = failed.reset
		a.Detail = failed.detail
		if edited := p.Work.Changed && p.Work.Tree != before; !edited { // edits show that a model has answered, so this is no refusal
			worked.Refusal = failed.refusal
		}
	} else {
		worked.Outcome = r.judgeAnswer(p, inspection)
	}
	finished := worked.Outcome == "" && p.Work.Changed
	if err := r.saveFinished(p, finished); err != nil {
		return worked, err
	}
	if finished {
		if worked.Outcome, err = u.check(ctx); err != nil {
			return worked, err
		}
	}
	if worked.Outcome == "" && !p.Work.Changed {
		worked.Outcome = core.NoChange
		worked.Learned = inspection.Learned
		worked.DoneBefore = u.explainNoChange(context.WithoutCancel(ctx))
	}
	worked.Changed = p.Work.Changed
	return worked, nil
}

func (p *Progress) noteReply(worker Worker, reply agent.Reply) {
	a, record := &p.Attempt, p.Record
	a.Model = reply.Model
	a.Weight = worker.Weight(cmp.Or(worker.Model, reply.Model))
	record.Model = a.Model
	record.Weight = a.Weight
	record.Turns = reply.Turns
	record.DeniedCommands = reply.Denied
	record.DeniedWrites = reply.DeniedWrites
	record.SetResult(a.Result)
}

// judgeAnswer returns the outcome that the agent's answer or the source gives the attempt, or "" if its work is to be checked.
func (r *Run) judgeAnswer(p *Progress, inspection Inspection) core.Outcome {
	a := &p.Attempt
	needsNoChange := a.Result.Needs == core.NeedsNoChange && (!p.Work.Changed || !a.Result.Success)
	switch {
	case inspection.Outcome != "":
		a.Detail = inspection.Detail
		return inspection.Outcome
	case inspection.Split && !p.Work.Changed:
		a.Detail = "the task was split into subtasks"
		return core.Withdrawn
	case a.Result.Question != "":
		a.Detail = a.Result.Question
		p.Record.Question = a.Result.Question
		r.log(p, journal.Event{Kind: journal.Question, Item: a.Item, Text: a.Result.Question})
		return core.Parked
	case a.Result.Needs == core.NeedsPerson, needsNoChange:
		return core.Declined
	case !a.Result.Success:
		return core.GaveUp
	case p.Work.Fault != "":
		a.Detail = p.Work.Fault
		return core.Unusable
	default:
		return ""
	}
}

// hold keeps the agent's request for completion.
func (p *Progress) hold(hold *core.Hold) {
	p.Attempt.Hold = hold
	if hold != nil {
		p.Record.CompletionHold = &journal.CompletionHold{Outcome: "not-applied", Hold: *hold}
	}
}

// snapshot makes what the slot holds the job's work, and tells of the files that it leaves out.
func (u *slotUse) snapshot(ctx context.Context) (err error) {
	r, p := u.run, u.p
	p.Work, err = u.Snapshot(ctx, p.Work)
	u.reportShelves()
	if err != nil {
		return err
	}
	p.noteWork()
	for _, left := range p.Work.LeftOut {
		if len(p.Record.LeftOut) < maxLeftOut && !slices.Contains(p.Record.LeftOut, left) {
			p.Record.LeftOut = append(p.Record.LeftOut, left)
		}
		if r.firstTime(left.Path) {
			r.log(p, journal.Event{Kind: journal.LeftOut, LeftOut: &left})
		}
	}
	for _, file := range p.Work.Redacted {
		if r.firstTime(p.Attempt.ID + file) {
			r.toCheck(p, "a secret was taken out of "+file+" in the work on "+p.Item.Title)
		}
	}
	if len(p.Work.LeftOut)+len(p.Work.Redacted) > 0 {
		r.tellOfSaved(p)
	}
	return nil
}

// tellOfSaved names, once, the folder that keeps the attempt's left-out files.
func (r *Run) tellOfSaved(p *Progress) {
	dir := slot.SavedDir(r.Repo, p.Attempt.ID)
	if _, err := os.Stat(dir); err != nil || !r.firstTime(dir) {
		return
	}
	if r.Machine != "" {
		dir += " on " + r.Machine
	}
	r.toCheck(p, "files that were left out of the work on "+p.Item.Title+" are kept in "+dir)
}
