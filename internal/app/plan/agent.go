package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"hench/internal/agent"
	"hench/internal/app/agents"
	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/backlog"
	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/slot"
	"hench/internal/ui"

	"github.com/google/uuid"
)

// planner is the agent of `hench plan`, with the record of its calls.
type planner struct {
	*Proposer
	worker     engine.Worker
	slot       *engine.Consultation
	record     *journal.Record
	transcript io.Writer
}

// ask fills in a proposal's tasks and what they cost.
func (p *Proposer) ask(ctx context.Context, input brief.PlanInput, plan *Proposal) error {
	worker, at, err := p.prepare(ctx)
	if err != nil {
		return exit.Refuse(err)
	}
	record := &journal.Record{
		ID: uuid.NewString(), RunID: p.Engine.ID, TaskID: "plan", TaskTitle: "Plan: " + plan.Title, Attempt: 1, PID: os.Getpid(),
		StartedAt: p.Engine.Clock.Now().UTC(), Status: journal.Running, Vendor: worker.Agent.Name(), Model: worker.Model, ModelSource: worker.ModelSource,
	}
	consultation, err := p.Engine.Consult(ctx, at, record)
	if err != nil {
		return exit.Refuse(err)
	}
	records := p.Records()
	transcript, err := records.Create(record, brief.Plan(input))
	if err != nil {
		return exit.Refusef("start the plan's record: %w", errors.Join(err, consultation.Close(ctx)))
	}

	working, stop := untilSignal(ctx)
	defer stop()
	p.Console.Notef("%s is reading the repo to plan %q", record.Vendor, plan.Title)
	outcome, failure := planner{p, worker, consultation, record, transcript}.propose(working, input, plan)
	p.Agents.Close(p.Console.Warn)
	if err := errors.Join(transcript.Close(), consultation.Close(ctx)); err != nil {
		p.Console.Warn(err.Error()) // the proposal is paid for, and still of use
	}

	record.Finish(outcome, p.Engine.Clock.Now())
	if failure != nil {
		record.Error = failure.Error()
	}
	plan.Record = record.ID
	plan.TokenUsage = record.TokenUsage
	plan.CostUSD = record.CostUSD
	p.Console.Notef("tokens: %s\ncost: %s\nrecord: hench show %s\n", ui.Tokens(record.Usage()), ui.Cost(record.Usage()), ui.ShortID(record.ID))
	if err := records.Save(record); err != nil {
		p.Console.Warn(err.Error())
	}
	if outcome == core.Interrupted {
		return context.Cause(working)
	}
	return failure
}

// prepare returns a read-only agent, and the position for its slot: the user's checkout with its uncommitted changes.
func (p *Proposer) prepare(ctx context.Context) (worker engine.Worker, at slot.Position, err error) {
	access := agent.Access{ReadOnly: true, Commands: agents.ChosenCommands(p.Agents.Settings)}
	if worker, err = p.Agents.Author(p.Agents.Resolve(0, nil), access); err != nil {
		return worker, at, err
	}
	if err := cmp.Or(worker.Agent.Check(ctx), p.Project.HideOwnFiles()); err != nil {
		return worker, at, err
	}
	console.SurviveHangups()
	p.TellOnConsole()
	opts := p.SlotOptions(p.Project.BacklogPaths())
	if at, err = slot.CheckoutPosition(ctx, opts); err != nil {
		return worker, at, err
	}
	return worker, at, p.OpenSlots(opts)
}

// propose asks for tasks, and once more if they have faults.
func (p planner) propose(ctx context.Context, input brief.PlanInput, plan *Proposal) (core.Outcome, error) {
	request := agent.Request{Schema: agent.Schema{Proposal: true}, MaxTurns: p.Agents.Settings.MaxTurns, Transcript: p.transcript, OnEvent: p.show}
	for again := false; ; again = true {
		request.Prompt = brief.Plan(input)
		reply, outcome, err := p.slot.Ask(ctx, p.worker, request)
		if err != nil {
			return outcome, err
		}
		result := reply.Result
		p.record.SetResult(*result)
		if !result.Success {
			return core.GaveUp, fmt.Errorf("%s has no plan: %s", p.record.Vendor, result.Summary)
		}
		tasks, faults := backlog.CheckProposal(result.Tasks)
		if faults == nil {
			plan.Summary = result.Summary
			plan.Tasks = tasks
			return core.Finished, nil
		}
		list := "\n  " + strings.Join(faults, "\n  ")
		if again {
			return core.AgentError, fmt.Errorf("the second plan has faults too, so nothing is saved:%s\n%s said: %s", list, p.record.Vendor, result.Summary)
		}
		p.Console.Notef("The plan has faults, so %s is asked once more:%s", p.record.Vendor, list)
		request.Session = reply.Session
		input.Refused = result.Tasks
		input.Faults = faults
	}
}

func (p planner) show(e agent.Event) {
	if e.Kind == agent.ToolCall {
		p.Console.Notef("  %s", ui.Clip(ui.OneLine(e.Tool+" "+e.Text), 100))
	}
}

// untilSignal returns a context whose cause is the exit that SIGINT or SIGTERM calls for.
func untilSignal(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		select {
		case <-ctx.Done():
		case sig := <-signals:
			stopped := &exit.Error{Code: exit.Interrupted, Err: errors.New("interrupted; nothing is saved")}
			if sig == syscall.SIGTERM {
				stopped.Code = exit.Terminated
			}
			cancel(stopped)
		}
	}()
	return ctx, func() { signal.Stop(signals); cancel(nil) }
}
