package claude

import (
	"cmp"

	"hench/internal/agent"
	"hench/internal/core"
)

// maxOpenMessages bounds the ids that a meter remembers.
// Only the messages of agents that run side by side interleave.
const maxOpenMessages = 4096

// guessedBasis marks the cost of a model that the CLI does not know, and prices as its default model.
const guessedBasis = "unknown"

// bill is the usage and cost in a result event.
type bill struct {
	// SinceLast is the usage since the previous result. It includes subagents, and nothing from before a resume.
	SinceLast modelUsage `json:"model_usage_since_last_result"`
	// Session and SessionCost cover the whole session, with its earlier calls.
	Session     modelUsage `json:"modelUsage"`
	SessionCost *float64   `json:"total_cost_usd"`
	// Process is the usage of this process. It leaves out subagents, and is zero after a stop at the budget.
	Process *tokens `json:"usage"`
}

// tokens is usage as the API spells it.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	Lifetimes  struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

func (t tokens) counts() core.Tokens {
	return core.Tokens{Input: t.Input, Output: t.Output, CacheWrite: t.CacheWrite, CacheRead: t.CacheRead, CacheWriteHour: t.Lifetimes.Hour}
}

// modelUsage is the usage of each model, by the model's name.
type modelUsage map[string]struct {
	Input          int64    `json:"inputTokens"`
	Output         int64    `json:"outputTokens"`
	CacheWrite     int64    `json:"cacheCreationInputTokens"`
	CacheRead      int64    `json:"cacheReadInputTokens"`
	CacheWriteHour int64    `json:"cacheCreationEphemeral1hInputTokens"`
	Cost           *float64 `json:"costUSD"`
	Basis          string   `json:"costBasis"`
}

// meter counts each token of one call once.
// It counts the messages as they come, and replaces those counts with the figures of the result.
type meter struct {
	resumed bool
	price   func(model string, tokens core.Tokens) (float64, bool)
	earlier modelUsage // what the session had used before this call
	ownCost float64    // the call's cost at the CLI's prices, which its own cap goes by
	guessed string     // a model whose billed cost is the CLI's guess

	billed *core.Usage            // by the result events; nil before one with figures
	open   map[string]counted     // the messages since then, by id; nil before the first
	live   map[string]core.Tokens // the sum of all of them, by model
}

// counted is what one message has used.
type counted struct {
	model  string
	tokens core.Tokens
}

func newMeter(req agent.Request) meter {
	m := meter{resumed: req.Session != "", price: req.Price, earlier: savedUsage(req.Session), live: map[string]core.Tokens{}}
	if m.price == nil {
		m.price = func(string, core.Tokens) (float64, bool) { return 0, false }
	}
	return m
}

// sum adds up a bill. A price that hench has for a model replaces the CLI's guess.
func (m *meter) sum(models modelUsage) (sum core.Usage) {
	for model, u := range models {
		tokens := core.Tokens{Input: u.Input, Output: u.Output, CacheWrite: u.CacheWrite, CacheRead: u.CacheRead, CacheWriteHour: u.CacheWriteHour}
		sum.Tokens = sum.Tokens.Plus(tokens)
		switch dollars, known := m.price(model, tokens); {
		case u.Cost == nil:
			sum.CostPartial = true
		case u.Basis != guessedBasis:
			sum.CostUSD += *u.Cost
		case known:
			sum.CostUSD += dollars
		default:
			sum.CostUSD += *u.Cost
			m.guessed = model
		}
	}
	return sum
}

// count records a message, which the CLI sends once for each of its blocks, and reports whether the total changed.
func (m *meter) count(msg message) bool {
	if m.open == nil || len(m.open) > maxOpenMessages {
		m.open = map[string]counted{}
	}
	return msg.Usage != nil && m.update(msg.ID, counted{msg.Model, msg.Usage.counts()})
}

// countOutput replaces a counted message's provisional output tokens with the true count.
func (m *meter) countOutput(id string, output int64) {
	if now, open := m.open[id]; open {
		now.tokens.Output = output
		m.update(id, now)
	}
}

func (m *meter) update(id string, now counted) bool {
	before := m.open[id]
	now.model = cmp.Or(now.model, before.model)
	if id != "" { // a block may come after the message's true output count
		now.tokens.Output = max(now.tokens.Output, before.tokens.Output)
	}
	m.open[id] = now
	growth, shrank := agent.Growth(before.tokens, now.tokens)
	// With no id, only a figure that shrank shows a new message.
	if id == "" && shrank {
		growth = now.tokens
	}
	m.live[now.model] = m.live[now.model].Plus(growth)
	return growth != core.Tokens{}
}

// unbilled returns a lower bound on the usage since the last result.
// A subagent's output tokens are known only when the call ends, and a model
// may have no price, so a cap can be passed by that much.
func (m *meter) unbilled() core.Usage {
	usage := core.Usage{TokensPartial: true, CostPartial: true}
	for model, tokens := range m.live {
		usage.Tokens = usage.Tokens.Plus(tokens)
		if dollars, known := m.price(model, tokens); known {
			usage.CostUSD += dollars
		}
	}
	return usage
}

// settle records a result's figures, and reports whether they were usable.
func (m *meter) settle(b bill) bool {
	var before core.Usage
	if m.billed != nil {
		before = *m.billed
	}

	var billed core.Usage
	if len(b.SinceLast) > 0 {
		billed = before.Plus(m.sum(b.SinceLast))
		for _, u := range b.SinceLast {
			if u.Cost != nil {
				m.ownCost += *u.Cost
			}
		}
	} else {
		billed = m.estimate(b, before.Tokens.Plus(m.unbilled().Tokens))
	}
	// A result that follows a crash, or another result, may hold only zeros.
	if billed.Tokens.Total() == 0 && m.total().Tokens.Total() > 0 {
		return false
	}
	if m.billed != nil && billed.TokensPartial && billed.CostPartial {
		return false
	}
	m.billed = &billed
	m.open = nil
	m.live = map[string]core.Tokens{}
	return true
}

// estimate returns the call's usage from a bill that lacks SinceLast, as those of older versions do.
func (m *meter) estimate(b bill, counted core.Tokens) core.Usage {
	usage := core.Usage{Tokens: counted, TokensPartial: true, CostPartial: true}
	if len(b.Session) > 0 && !m.resumed {
		usage.Tokens = m.sum(b.Session).Tokens
		usage.TokensPartial = false
	} else if b.Process != nil {
		usage.Tokens = b.Process.counts()
		usage.TokensPartial = false
	}
	if b.SessionCost != nil && !m.resumed {
		usage.CostUSD = *b.SessionCost
		usage.CostPartial = false
	}
	return usage
}

// idle reports whether nothing shows that the model was reached.
func (m *meter) idle() bool {
	total := m.total()
	return m.open == nil && total.Tokens.Total() == 0 && total.CostUSD == 0
}

func (m *meter) total() core.Usage {
	switch {
	case m.billed == nil:
		return m.unbilled()
	case m.open == nil:
		return *m.billed
	default:
		return m.billed.Plus(m.unbilled())
	}
}
