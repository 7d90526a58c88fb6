package engine

import (
	"cmp"
	"fmt"
	"sync"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/journal"
)

// leastDollars stands for a cap that is all but spent, since 0 would mean none.
const leastDollars = 1e-6

// budget is what calls need to know of the run's caps, and what they have found out about who pays.
type budget struct {
	mu        sync.Mutex
	left      float64 // dollars, with nothing taken off for the calls under way; 0 is no cap
	reserving bool
	uncosted  string // the agent and model that ended the run as core.CostUnknown

	accounts sync.Map // those that have been told
}

func (b *budget) follow(state core.State) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if limit := state.Policy.MaxCost; limit != nil {
		b.left = max(*limit-state.Used.CostUSD, leastDollars)
	}
	b.reserving = state.Policy.Reserve > 0
}

func (b *budget) dollarsLeft() float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.left
}

// Account returns the event that says who pays for an agent, if that is known and the run has yet to say so.
func (r *Run) Account(a agent.Agent, payer agent.Payer) (_ journal.Event, news bool) {
	text := payer.Name + " (" + a.Name() + ")"
	_, told := r.budget.accounts.LoadOrStore(text, true)
	return journal.Event{Kind: journal.Account, Text: text, Subscription: payer.Subscription}, !told && payer.Name != ""
}

// Uncosted names the agent and model whose cost could not be known, once a run has ended for that.
func (r *Run) Uncosted() string { return r.budget.uncosted }

// haltIfCapped ends a run with a cap on cost, for a call whose cost is unknown.
// Only a call that is still spending is cut short: finished work may land.
func (j *job) haltIfCapped(worker Worker, model string, spending bool) {
	if j.budget.dollarsLeft() == 0 {
		return
	}
	j.budget.mu.Lock()
	j.budget.uncosted = fmt.Sprintf("%s with %s", worker.Agent.Name(), cmp.Or(model, "its own choice of model"))
	j.budget.mu.Unlock()
	j.events <- core.Halt{Ending: core.CostUnknown, Force: spending}
}

// warnIfReserving follows a call that told of no usage window.
func (j *job) warnIfReserving(worker Worker) {
	j.budget.mu.Lock()
	reserving := j.budget.reserving
	j.budget.mu.Unlock()
	text := worker.Agent.Name() + " reported no usage window, so --reserve holds nothing back; only a subscription has one"
	if reserving && j.isNews(text) {
		j.Journal.Warn(text)
	}
}
