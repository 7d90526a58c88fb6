package agents

import (
	"cmp"
	"fmt"
	"slices"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/settings"
)

// PriceFix is the way forward where the cost of a model is unknown.
const PriceFix = `Give the model's price in hench.prices, as in {"MODEL": {"input": 3, "output": 15}}, name a model that has one with --model, or cap the run with --max-tokens instead.`

// CheckCaps refuses a cap that cannot be enforced with a plan's agents.
func CheckCaps(set *settings.Settings, plan engine.Plan) error {
	for _, worker := range plan.Workers {
		if set.Reserve != nil && *set.Reserve > 0 && !worker.Agent.Traits().ReportsWindows {
			return fmt.Errorf("--reserve cannot be enforced, since %s does not report how much of a usage window is used\n"+
				"Use claude or codex, or give --reserve 0%%.", worker.Agent.Name())
		}
	}
	for _, worker := range PaidWorkers(plan) {
		if set.MaxTokens != nil && worker.Agent.Traits().Counts == agent.Never {
			return fmt.Errorf("--max-tokens cannot be enforced, since %s reports no tokens\nCap the run with --max-iterations or --max-time instead.", worker.Agent.Name())
		}
		if err := checkCostIsKnown(set, worker); err != nil {
			return err
		}
	}
	return nil
}

// PaidWorkers lists a plan's authors, and then their reviewers.
func PaidWorkers(plan engine.Plan) []engine.Worker {
	paid := slices.Clone(plan.Workers)
	for _, worker := range plan.Workers {
		if worker.Reviewer != nil {
			paid = append(paid, worker.Reviewer.Worker)
		}
	}
	return paid
}

func checkCostIsKnown(set *settings.Settings, worker engine.Worker) error {
	name, traits := worker.Agent.Name(), worker.Agent.Traits()
	switch _, priced := set.Cost(worker.Model, core.Tokens{}); {
	case set.MaxCost == nil || traits.ReportsCost:
		return nil
	case traits.Counts == agent.Never:
		return fmt.Errorf("--max-cost cannot be enforced, since %s reports neither cost nor tokens\nCap the run with --max-iterations or --max-time instead.", name)
	case worker.Model == "" && traits.Counts == agent.AsItGoes: // the agent names its model with its first request, and the price is checked then
		return nil
	case !priced:
		return fmt.Errorf("--max-cost cannot be enforced, since %s reports no cost and hench has no price for %s\n%s",
			name, cmp.Or(worker.Model, "the model that it chooses for itself"), PriceFix)
	default:
		return nil
	}
}

// LateCounters names the agents of a plan that may overshoot --max-cost or --max-tokens, since they report their tokens only when a call ends.
func LateCounters(set *settings.Settings, plan engine.Plan) []string {
	var late []string
	for _, worker := range PaidWorkers(plan) {
		if (set.MaxCost != nil || set.MaxTokens != nil) && worker.Agent.Traits().Counts == agent.AtTheEnd {
			late = append(late, worker.Agent.Name())
		}
	}
	slices.Sort(late)
	return slices.Compact(late)
}
