package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/proc"
)

// maxToolCalls bounds the list in a record. The transcript has them all.
const maxToolCalls = 500

// failedCall is why a call gave no result.
type failedCall struct {
	outcome core.Outcome
	detail  string
	reset   time.Time // of a limit
}

// call makes one call for the open attempt, to do its work or to review it, and puts what that used on the books.
func (j *job) call(ctx context.Context, worker Worker, request agent.Request) (agent.Reply, *failedCall) {
	request.Dir, request.Model, request.Access, request.MaxTurns = j.site.dir, worker.Model, worker.Access, j.plan.MaxTurns
	request.Runner, request.NewKeeper, request.Env = j.site.lease.keeper, j.site.lease.newKeeper, append(j.env(), request.Env...)
	request.Timeout, request.IdleTimeout = j.Limits.Attempt, j.Limits.Idle
	request.Transcript, request.Stderr = io.MultiWriter(request.Transcript, &j.denials), &j.denials
	request.Secrets, request.MaxCost = j.Secrets, j.allowed().Dollars
	var heard bool
	request.OnEvent = func(e agent.Event) {
		heard = heard || e.Kind == agent.Text || e.Kind == agent.ToolCall
		j.onAgentEvent(e, worker)
	}

	record := j.Record
	j.onAgentEvent(worker.Agent.Traits().Payer.Event(), worker)
	j.log(journal.Event{Kind: journal.AgentStart, Text: worker.Agent.Name()})
	reply, err := agent.Run(ctx, worker.Agent, request)
	reply.Model = cmp.Or(reply.Model, worker.Model)
	usage, estimated := j.priced(reply.Usage, reply.Model, worker.Model)
	reply.Usage = usage
	record.AddCall(journal.Call{Agent: worker.Agent.Name(), Model: reply.Model, Review: request.Schema.Findings, Usage: usage, Estimated: estimated})

	end := journal.Event{Kind: journal.AgentEnd, Usage: &usage, Denied: reply.Denied}
	var failed *failedCall
	if err != nil {
		failed = j.classify(ctx, worker.Agent.Name(), err)
		end.Kind, end.Error = journal.AgentError, &journal.Error{Message: failed.detail}
	}
	j.log(end)

	if worked := heard || err == nil; !estimated && uncosted(usage) && (worked || usage.Tokens.Total() > 0) && ctx.Err() == nil {
		j.haltIfCapped(worker, reply.Model, false)
	}
	if err == nil && len(reply.Windows) == 0 && !request.Schema.Findings {
		j.warnIfReserving(worker)
	}
	return reply, failed
}

// priced fills in a cost that the agent does not report, at the price of the first of the models that has one.
func (r *Run) priced(usage core.Usage, models ...string) (_ core.Usage, estimated bool) {
	if !uncosted(usage) || usage.Tokens.Total() == 0 {
		return usage, false
	}
	for _, model := range models {
		if dollars, known := r.Price(model, usage.Tokens); known {
			usage.CostUSD, usage.CostPartial = dollars, usage.TokensPartial
			return usage, true
		}
	}
	return usage, false
}

func uncosted(usage core.Usage) bool { return usage.CostPartial && usage.CostUSD == 0 }

func (j *job) onAgentEvent(e agent.Event, worker Worker) {
	if e.Kind == agent.Account {
		if event := Account(worker.Agent, agent.Payer{Name: e.Text, Subscription: e.Subscription}); e.Text != "" && j.isNews(event.Text) {
			j.log(event)
		}
		return
	}
	if e.Kind == agent.Spent {
		usage, estimated := j.priced(e.Usage, e.Model, worker.Model)
		j.log(journal.Event{Kind: journal.Spending, Usage: &usage})
		if e.Final {
			return
		}
		j.events <- core.Spending{JobRef: j.of(), Usage: usage}
		if !estimated && uncosted(usage) && usage.Tokens.Total() > 0 && !worker.Agent.Traits().StopsAtCost {
			j.haltIfCapped(worker, cmp.Or(e.Model, worker.Model), true)
		}
		return
	}
	text := clip(e.Text, 400)
	if record := j.Record; e.Kind == agent.ToolCall && len(record.ToolCalls) < maxToolCalls {
		record.ToolCalls = append(record.ToolCalls, journal.ToolCall{Tool: e.Tool, Input: text})
	}
	j.log(journal.Event{Kind: journal.Activity, Tool: e.Tool, Text: text})
}

// classify says what a failed call means for the attempt.
func (r *Run) classify(ctx context.Context, name string, err error) *failedCall {
	if e, ok := errors.AsType[*agent.Error](err); ok {
		outcomes := map[agent.Class]core.Outcome{agent.Transient: core.Unavailable, agent.Limit: core.Limited, agent.Permanent: core.Rejected}
		return &failedCall{outcomes[e.Class], e.Error(), e.Reset}
	}
	switch {
	case ctx.Err() != nil:
		return &failedCall{outcome: core.Interrupted, detail: "the call was cut short"}
	case errors.Is(err, proc.ErrIdle):
		return &failedCall{outcome: core.TimedOut, detail: fmt.Sprintf("%s timed out: it printed nothing for %v (--idle-timeout)", name, r.Limits.Idle)}
	case errors.Is(err, proc.ErrTimeout):
		return &failedCall{outcome: core.TimedOut, detail: fmt.Sprintf("%s timed out: it was still working after %v (--attempt-timeout)", name, r.Limits.Attempt)}
	default:
		return &failedCall{outcome: core.AgentError, detail: err.Error()}
	}
}

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
