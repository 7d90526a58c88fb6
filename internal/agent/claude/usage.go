package claude

import (
	"hench/internal/agent"
	"hench/internal/core"
)

// maxOpenMessages bounds the ids that a meter remembers.
// Only the messages of agents that run side by side interleave.
const maxOpenMessages = 4096

// bill is the figures of a result event.
type bill struct {
	// SinceLast is exact: it has the subagents, and nothing from before a resume.
	SinceLast modelUsage `json:"model_usage_since_last_result"`
	// Session and SessionCost cover the whole session, with its earlier calls.
	Session     modelUsage `json:"modelUsage"`
	SessionCost *float64   `json:"total_cost_usd"`
	// Process leaves out subagents, and is zero after a budget stop.
	Process *tokens `json:"usage"`
}

// tokens converts to core.Tokens.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
}

// modelUsage is keyed by model.
type modelUsage map[string]struct {
	Input      int64    `json:"inputTokens"`
	Output     int64    `json:"outputTokens"`
	CacheWrite int64    `json:"cacheCreationInputTokens"`
	CacheRead  int64    `json:"cacheReadInputTokens"`
	Cost       *float64 `json:"costUSD"`
}

func (models modelUsage) sum() (sum core.Usage) {
	for _, m := range models {
		sum.Tokens = sum.Tokens.Plus(core.Tokens{Input: m.Input, Output: m.Output, CacheWrite: m.CacheWrite, CacheRead: m.CacheRead})
		if m.Cost == nil {
			sum.CostPartial = true
		} else {
			sum.CostUSD += *m.Cost
		}
	}
	return sum
}

// meter counts each token of one call once: from the messages as they come,
// and then from the result, whose figures replace theirs.
type meter struct {
	resumed bool

	billed *core.Usage            // by the result events; nil before one with figures
	open   map[string]core.Tokens // the messages since then, by id; nil before the first
	live   core.Tokens            // the sum of all of them
}

// count takes in a message, which comes once for each of its blocks,
// and reports whether the total changed.
func (m *meter) count(msg message) bool {
	if m.open == nil || len(m.open) > maxOpenMessages {
		m.open = map[string]core.Tokens{}
	}
	if msg.Usage == nil {
		return false
	}
	now, before := core.Tokens(*msg.Usage), m.open[msg.ID]
	if msg.ID != "" { // a block may come after the message's true output count
		now.Output = max(now.Output, before.Output)
	}
	m.open[msg.ID] = now
	growth, shrank := agent.Growth(before, now)
	// With no id, only a figure that shrank shows a new message.
	if msg.ID == "" && shrank {
		growth = now
	}
	m.live = m.live.Plus(growth)
	return growth != core.Tokens{}
}

// countOutput replaces the placeholder of a message that has been counted.
func (m *meter) countOutput(id string, output int64) {
	usage := tokens(m.open[id])
	usage.Output = output
	m.count(message{ID: id, Usage: &usage})
}

// settle takes in a result's figures, and reports whether it had any to go by.
func (m *meter) settle(b bill) bool {
	var before core.Usage
	if m.billed != nil {
		before = *m.billed
	}

	var billed core.Usage
	if len(b.SinceLast) > 0 {
		billed = before.Plus(b.SinceLast.sum())
	} else {
		billed = m.estimate(b, before.Tokens.Plus(m.live))
	}
	// A result that follows a crash, or another result, may hold only zeros.
	if billed.Tokens.Total() == 0 && m.total().Tokens.Total() > 0 {
		return false
	}
	if m.billed != nil && billed.TokensPartial && billed.CostPartial {
		return false
	}
	m.billed, m.open, m.live = &billed, nil, core.Tokens{}
	return true
}

// estimate does its best with a bill that does not set this call apart.
func (m *meter) estimate(b bill, counted core.Tokens) core.Usage {
	usage := core.Usage{Tokens: counted, TokensPartial: true, CostPartial: true}
	if len(b.Session) > 0 && !m.resumed {
		usage.Tokens, usage.TokensPartial = b.Session.sum().Tokens, false
	} else if b.Process != nil {
		usage.Tokens, usage.TokensPartial = core.Tokens(*b.Process), false
	}
	if b.SessionCost != nil && !m.resumed {
		usage.CostUSD, usage.CostPartial = *b.SessionCost, false
	}
	return usage
}

// idle reports whether nothing shows that the model was reached.
func (m *meter) idle() bool {
	total := m.total()
	return m.open == nil && total.Tokens.Total() == 0 && total.CostUSD == 0
}

func (m *meter) total() core.Usage {
	// A message's output count is a placeholder, and it has no cost.
	unbilled := core.Usage{Tokens: m.live, TokensPartial: true, CostPartial: true}
	switch {
	case m.billed == nil:
		return unbilled
	case m.open == nil:
		return *m.billed
	default:
		return m.billed.Plus(unbilled)
	}
}
