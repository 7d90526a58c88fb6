package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"hench/internal/core"
)

// These rough sizes give an estimate for agents that report no tokens.
const (
	bytesPerToken = 4
	tokensPerTool = 2000
)

// meter works out the usage of a turn. The protocol makes every figure optional.
type meter struct {
	promptBytes, outputBytes, toolCalls int64

	context int64 // the most tokens that the agent has had in its context
	cost    float64
	priced  bool
}

// countOutput counts a piece of the model's output, and returns its text.
func (m *meter) countOutput(piece sdk.ContentBlock) string {
	if piece.Text == nil {
		return ""
	}
	m.outputBytes += int64(len(piece.Text.Text))
	return piece.Text.Text
}

// read records a usage update, whose cost is that of the whole session.
func (m *meter) read(u *sdk.SessionUsageUpdate, s *session) {
	m.context = max(m.context, u.Used)
	if u.Cost == nil || u.Cost.Currency != "USD" {
		return
	}
	if s.cost != nil && u.Cost.Amount > *s.cost {
		m.cost = m.cost + u.Cost.Amount - *s.cost
		m.priced = true
	}
	s.cost = &u.Cost.Amount
}

// total returns the turn's usage: the agent's own count if it gave one, and otherwise an estimate.
func (m *meter) total(counted *sdk.Usage) core.Usage {
	usage := core.Usage{CostUSD: m.cost, CostPartial: !m.priced, TokensPartial: true}
	if counted != nil && counted.InputTokens+counted.OutputTokens > 0 {
		// Some agents count only their last request to the model, and each tool call means a further one.
		usage.Tokens = disjointTokens(*counted)
		usage.TokensPartial = m.toolCalls > 0
		return usage
	}
	tokensIn := func(bytes int64) int64 { return (bytes + bytesPerToken - 1) / bytesPerToken }
	usage.Tokens = core.Tokens{Input: tokensIn(m.promptBytes) + m.toolCalls*tokensPerTool, Output: tokensIn(m.outputBytes)}
	if m.context > 0 { // the context holds the output too
		usage.Tokens.Input = max(tokensIn(m.promptBytes), m.context-usage.Tokens.Output)
	}
	return usage
}

// disjointTokens converts usage so that each token is counted once.
// Agents differ on whether input includes the cache and output includes the thoughts, and the total shows which.
func disjointTokens(u sdk.Usage) core.Tokens {
	given := func(figure *int64) int64 {
		if figure == nil {
			return 0
		}
		return *figure
	}
	t := core.Tokens{Input: u.InputTokens, Output: u.OutputTokens, CacheRead: given(u.CachedReadTokens), CacheWrite: given(u.CachedWriteTokens)}
	if cache := t.CacheRead + t.CacheWrite; t.Total() > u.TotalTokens && t.Input >= cache {
		t.Input -= cache
	}
	if thoughts := given(u.ThoughtTokens); t.Total()+thoughts <= u.TotalTokens {
		t.Output += thoughts
	}
	return t
}
