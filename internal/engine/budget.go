package engine

import (
	"cmp"
	"fmt"
	"slices"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/journal"
)

// Allow says what the calls that start from now on may spend.
func (r *Run) Allow(allowance core.Allowance) {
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

// haltIfCapped ends a run that has a cap on cost, after a call whose cost is unknown.
// Only a call that is still spending is cut short, so finished work may land.
func (r *Run) haltIfCapped(worker Worker, model string, spending bool) {
	if r.allowed().Dollars > 0 {
		cause := fmt.Sprintf("%s with %s", worker.Agent.Name(), cmp.Or(model, "its own choice of model"))
		r.Events <- core.Halt{Ending: core.CostUnknown, Force: spending, Cause: cause}
	}
}

// warnOfGuess warns once that a cost rests on the agent's guess at a model's price.
// With an empty model it does nothing.
func (r *Run) warnOfGuess(worker Worker, model string) {
	if model == "" {
		return
	}
	text := fmt.Sprintf("the cost of %s is a guess of %s's, since neither it nor hench has a price for that model; give one in hench.prices", clip(model, 100), worker.Agent.Name())
	if r.firstTime(text) {
		r.Journal.Warn(text)
	}
}

// warnIfReserving warns once that --reserve has no effect, after a call that reported no usage window.
func (r *Run) warnIfReserving(worker Worker) {
	text := worker.Agent.Name() + " reported no usage window, so --reserve holds nothing back; only a subscription has one"
	if r.allowed().Reserving && r.firstTime(text) {
		r.Journal.Warn(text)
	}
}

// firstAccount reports whether the user has yet to hear that an account pays.
func (r *Run) firstAccount(account string) bool {
	return !slices.Contains(r.Told, account) && r.firstTime(account)
}
