package claude

import (
	"github.com/tidwall/gjson"

	"hench/internal/agent"
)

// The flag that caps a call's cost, and the subtype of the result when the CLI stops there.
const (
	budgetFlag = "--max-budget-usd"
	budgetStop = "error_max_budget_usd"
)

// capsCost reports whether the CLI is told the call's share of the run's cap.
func (a *Agent) capsCost(req agent.Request) bool { return req.MaxCost > 0 && !a.Sets(budgetFlag) }

// keepAnswer follows an assistant event.
func (s *stream) keepAnswer(line []byte) {
	s.answer = nil
	if s.answering {
		s.answer = []byte(gjson.GetBytes(line, `message.content.#(name=="StructuredOutput").input`).Raw)
	}
}

// stopAtShare gives the error of a call that the CLI has stopped at its share.
// The CLI does that even after the reply that holds the answer, and such work is finished all the same.
func (s *stream) stopAtShare() error {
	// With subagents, the stop may break off another request, which the result does not count.
	if billed := s.meter.billed; billed != nil && s.delegated {
		billed.TokensPartial = true
		billed.CostPartial = true
	}
	if result := s.req.Schema.Parse(s.answer); result != nil {
		s.reply.Result = result
		return nil
	}
	return agent.ErrMaxCost
}
