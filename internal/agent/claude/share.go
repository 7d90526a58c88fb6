package claude

import (
	"github.com/tidwall/gjson"

	"hench/internal/agent"
)

// budgetFlag caps a call's cost, and budgetStop is the subtype of the result when the CLI stops at that cap.
const (
	budgetFlag = "--max-budget-usd"
	budgetStop = "error_max_budget_usd"
)

// capsCost reports whether the CLI is told the call's share of the run's cap.
func (a *Agent) capsCost(req agent.Request) bool { return req.MaxCost > 0 && !a.Sets(budgetFlag) }

// keepAnswer saves the result in an assistant event, in case the CLI stops before it accepts it.
// A result that comes while work goes on in the background is not final, and is not saved.
func (s *stream) keepAnswer(line []byte) {
	s.answer = nil
	if s.answering && s.background == 0 {
		s.answer = []byte(gjson.GetBytes(line, `message.content.#(name=="StructuredOutput").input`).Raw)
	}
}

// stoppedAtShare reports whether the CLI has stopped at the call's share, given the call's error.
// When a subagent in the background spends the share, the CLI kills it and gives the interim answer as a success.
func (s *stream) stoppedAtShare(err error) bool {
	if err == nil {
		return s.lostSubagent && s.meter.ownCost >= s.req.MaxCost
	}
	return s.failure != nil && s.failure.subtype == budgetStop
}

// stopAtShare returns the error of a call that the CLI has stopped at its share.
// The CLI stops even after the reply that holds the result; that work is finished, so the error is nil.
func (s *stream) stopAtShare() error {
	// With subagents, the stop may break off another request, which the result does not count.
	if billed := s.meter.billed; billed != nil && s.delegated {
		billed.TokensPartial = true
		billed.CostPartial = true
	}
	if s.reply.Result = s.req.Schema.Parse(s.answer); s.reply.Result == nil {
		return agent.ErrMaxCost
	}
	return nil
}
