package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"

	"hench/internal/agent"
	"hench/internal/backlog"
	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/ui"
)

// planner is the agent of `hench plan`, with the record of its calls.
type planner struct {
	*session
	worker     engine.Worker
	record     *journal.Record
	transcript io.Writer
}

// askPlanner fills in a proposal's tasks and what they cost.
func (s *session) askPlanner(ctx context.Context, input brief.PlanInput, plan *proposal) error {
	worker, sealed, err := s.preparePlanner(ctx)
	if err != nil {
		return refuse(err)
	}
	record := &journal.Record{
		ID: uuid.NewString(), RunID: s.run.ID, TaskID: "plan", TaskTitle: "Plan: " + plan.Title, Attempt: 1, PID: os.Getpid(),
		StartedAt: s.clock.Now().UTC(), Status: journal.Running, Vendor: worker.Agent.Name(), Model: worker.Model, ModelSource: worker.ModelSource,
	}
	watch, err := s.watchCheckout(ctx, sealed, record)
	if err != nil {
		return refusef("note the state of the checkout: %w", err)
	}
	records := s.project.records()
	transcript, err := records.Create(record, agent.NewRedactor(os.Environ()).Replace(brief.Plan(input)))
	if err != nil {
		return refusef("start the plan's record: %w", err)
	}

	working, stop := untilSignal(ctx)
	defer stop()
	s.notef("%s is reading the repo to plan %q", record.Vendor, plan.Title)
	outcome, failure := planner{s, worker, record, transcript}.propose(working, input, plan)
	s.closeAgents()
	if err := errors.Join(transcript.Close(), watch.putBack(ctx)); err != nil {
		s.warn(err.Error()) // the proposal is paid for, and still of use
	}

	record.Finish(outcome, s.clock.Now())
	if failure != nil {
		record.Error = failure.Error()
	}
	plan.Record, plan.TokenUsage, plan.CostUSD = record.ID, record.TokenUsage, record.CostUSD
	s.notef("tokens: %s\ncost: %s\nrecord: hench show %s\n", ui.Tokens(record.Usage()), ui.Cost(record.Usage()), ui.ShortID(record.ID))
	if err := records.Save(record); err != nil {
		s.warn(err.Error())
	}
	if outcome == core.Interrupted {
		return context.Cause(working)
	}
	return failure
}

// preparePlanner takes the checkout for an agent that only reads. sealed says that it cannot write there.
func (s *session) preparePlanner(ctx context.Context) (worker engine.Worker, sealed bool, err error) {
	reading := []string{"ls", "cat", "head", "tail", "wc", "grep", "git status", "git log", "git show", "git diff", "git ls-files", "git grep"}
	if worker, err = s.author(s.resolve(0, nil), agent.Access{ReadOnly: true, Commands: reading}); err != nil {
		return worker, false, err
	}
	if err := worker.Agent.Check(ctx); err != nil {
		return worker, false, err
	}

	repo := s.project.repo
	if engine.Busy(repo) {
		return worker, false, fmt.Errorf("another hench is running in %s\nWait for it to end, or plan in another worktree.", repo.Root)
	}
	writable := slices.DeleteFunc(s.writable(), func(path string) bool {
		return encloses(repo.Root, path) || encloses(repo.GitDir, path) || encloses(repo.CommonDir, path)
	})
	// Landlock cannot take a folder out of one that it allows, such as /tmp.
	sealed = writable != nil && !slices.ContainsFunc(writable, func(path string) bool { return encloses(path, repo.Root) })
	surviveHangups()
	if s.run.Lease, err = engine.Acquire(repo, writable); err != nil {
		return worker, false, err
	}
	if err := s.project.recover(ctx, s.run.Lease, s.tell); err != nil {
		return worker, false, err
	}
	return worker, sealed, s.project.hideOwnFiles()
}

// propose asks for tasks, and once more if they have faults.
func (p planner) propose(ctx context.Context, input brief.PlanInput, plan *proposal) (core.Outcome, error) {
	request := agent.Request{Schema: agent.Schema{Proposal: true}, MaxTurns: p.settings.MaxTurns, Transcript: p.transcript, OnEvent: p.show}
	for again := false; ; again = true {
		request.Prompt = brief.Plan(input)
		reply, outcome, err := p.run.Consult(ctx, p.worker, request, p.record)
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
			plan.Summary, plan.Tasks = result.Summary, tasks
			return core.Finished, nil
		}
		list := "\n  " + strings.Join(faults, "\n  ")
		if again {
			return core.AgentError, fmt.Errorf("the second plan has faults too, so nothing is saved:%s\n%s said: %s", list, p.record.Vendor, result.Summary)
		}
		p.notef("The plan has faults, so %s is asked once more:%s", p.record.Vendor, list)
		request.Session, input.Refused, input.Faults = reply.Session, result.Tasks, faults
	}
}

func (p planner) show(e agent.Event) {
	if e.Kind == agent.ToolCall {
		p.notef("  %s", ui.Clip(ui.OneLine(e.Tool+" "+e.Text), 100))
	}
}
