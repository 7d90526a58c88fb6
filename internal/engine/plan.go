package engine

import (
	"context"

	"hench/internal/agent"
	"hench/internal/core"
)

// Plan is how one item is to be worked on.
type Plan struct {
	Workers     []Worker // in the order of core.State.Agents
	SkipGate    bool
	MaxTurns    int
	TokenBudget int64
	Context     string   // for the brief
	Warnings    []string // about the item's own settings
}

// Review is who looks over the first agent's work, or nil for none.
func (p Plan) Review() *Review {
	if len(p.Workers) == 0 { // a plan that could not be made
		return nil
	}
	return p.Workers[0].Reviewer
}

// Worker is an agent, with what to ask of it.
type Worker struct {
	Agent       agent.Agent
	Access      agent.Access
	Model       string // may be empty
	ModelSource string // the setting that chose it
	// Weight gives the tier of a model.
	Weight func(model string) string
	// Reviewer reviews this agent's work. If it is nil, the first agent's reviewer does.
	Reviewer *Review
}

// Review is who looks over an item's work before the gate.
type Review struct {
	Worker
	Mode     string
	Optional bool // work goes on when the reviewer fails
	// OnCall says that the reviewer sees only work whose evidence calls for one.
	OnCall bool
	// Saved says that only this item's own settings ask for the reviewer, so the reviewer's permanent error does not end the run.
	Saved bool
}

// GateRules are the parts of the gate that the core does not decide.
type GateRules struct {
	Rerun   string   // the template for running failed suites again; empty runs the whole gate
	Protect []string // globs from the run's folder
	// RequireNewTest refuses a change of code that no test shows.
	RequireNewTest     bool
	AllowKnownFailures bool
	// ConfirmRedStart, if set, asks whether to pay for work although the gate or a hook fails on the branch.
	ConfirmRedStart func(ctx context.Context, failure string) bool
	// Ask, if set, asks the user what to do about a failed gate, in place of the automatic re-run.
	Ask func(ctx context.Context, digest string) Choice
}

// Choice is what a user makes of a failed gate.
type Choice int

// The choices.
const (
	ChooseRepair Choice = iota
	ChooseRerun
	ChooseAbort
	ChooseSkip
)

// Pricer returns what a model's tokens cost in dollars, if the price is known.
type Pricer func(model string, tokens core.Tokens) (dollars float64, known bool)
