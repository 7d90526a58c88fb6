package engine

import (
	"cmp"
	"fmt"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/journal"
)

func (r *Run) allow(allowance core.Allowance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allowance = allowance
}

func (r *Run) allowed() core.Allowance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.allowance
}

// Account returns the event that says who pays for an agent.
func Account(a agent.Agent, payer agent.Payer) journal.Event {
	return journal.Event{Kind: journal.Account, Text: payer.Name + " (" + a.Name() + ")", Subscription: payer.Subscription}
}

// haltIfCapped ends a run with a cap on cost, for a call whose cost is unknown.
// Only a call that is still spending is cut short: finished work may land.
func (j *job) haltIfCapped(worker Worker, model string, spending bool) {
	if j.allowed().Dollars > 0 {
		cause := fmt.Sprintf("%s with %s", worker.Agent.Name(), cmp.Or(model, "its own choice of model"))
		j.events <- core.Halt{Ending: core.CostUnknown, Force: spending, Cause: cause}
	}
}

// warnIfReserving follows a call that told of no usage window.
func (j *job) warnIfReserving(worker Worker) {
	text := worker.Agent.Name() + " reported no usage window, so --reserve holds nothing back; only a subscription has one"
	if j.allowed().Reserving && j.isNews(text) {
		j.Journal.Warn(text)
	}
}
