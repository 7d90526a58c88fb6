package cli

import (
	"cmp"
	"fmt"
	"slices"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/engine"
)

const (
	capTokensInstead = "or cap the run with --max-tokens instead."
	priceFix         = `Give the model's price in hench.prices, as in {"MODEL": {"input": 3, "output": 15}}, name a model that has one with --model, ` + capTokensInstead
)

// checkCaps refuses a cap that could not hold with a plan's agents.
func (s *session) checkCaps(plan engine.Plan) error {
	for _, worker := range plan.Workers {
		if s.state.Policy.Reserve > 0 && !worker.Agent.Traits().ReportsWindows {
			return fmt.Errorf("--reserve cannot hold, since %s does not report how much of a usage window is used\n"+
				"Use claude or codex, or give --reserve 0%%.", worker.Agent.Name())
		}
	}
	for _, worker := range paidWorkers(plan) {
		if err := s.checkCostIsKnown(worker); err != nil {
			return err
		}
	}
	return nil
}

// paidWorkers lists a plan's authors, and then their reviewers.
func paidWorkers(plan engine.Plan) []engine.Worker {
	paid := slices.Clone(plan.Workers)
	for _, worker := range plan.Workers {
		if worker.Reviewer != nil {
			paid = append(paid, worker.Reviewer.Worker)
		}
	}
	return paid
}

// tellOfBudget says which accounts will pay, and where a cap may be overshot.
func (s *session) tellOfBudget(plan engine.Plan) {
	paid := paidWorkers(plan)
	var late []string
	for _, worker := range paid {
		if s.settings.MaxCost != nil && worker.Agent.Traits().Counts == agent.AtTheEnd {
			late = append(late, worker.Agent.Name())
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(late))) {
		s.warning(name + " tells its tokens only when a call ends, so the last call may go past --max-cost")
	}
	for _, worker := range paid {
		payer := worker.Agent.Traits().Payer
		if event := engine.Account(worker.Agent, payer); payer.Name != "" && !slices.Contains(s.run.Told, event.Text) {
			s.early, s.run.Told = append(s.early, event), append(s.run.Told, event.Text)
			s.notef("paid by: %s", event.Text)
		}
	}
}

func (s *session) checkCostIsKnown(worker engine.Worker) error {
	name, traits := worker.Agent.Name(), worker.Agent.Traits()
	switch _, priced := s.settings.Cost(worker.Model, core.Tokens{}); {
	case s.settings.MaxCost == nil || traits.ReportsCost:
		return nil
	case traits.Counts == agent.Never:
		return fmt.Errorf("--max-cost cannot hold, since %s reports neither cost nor tokens\nCap the run with --max-iterations or --max-time instead.", name)
	case !priced:
		return fmt.Errorf("--max-cost cannot hold, since %s reports no cost and hench has no price for %s\n%s",
			name, cmp.Or(worker.Model, "the model that it chooses for itself"), priceFix)
	default:
		return nil
	}
}
