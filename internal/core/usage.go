package core

import "time"

// Tokens counts each token once: Input holds neither cache reads nor cache writes.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheWrite int64 `json:"cacheCreationInput"`
	CacheRead  int64 `json:"cacheReadInput"`
	// CacheWriteHour is the part of CacheWrite that is kept for an hour, which costs more.
	CacheWriteHour int64 `json:"cacheCreationInput1h,omitempty"`
}

// Total is the sum of all four kinds.
func (t Tokens) Total() int64 { return t.Input + t.Output + t.CacheWrite + t.CacheRead }

// Fresh is what counts toward an item's budget: all but cache reads.
func (t Tokens) Fresh() int64 { return t.Total() - t.CacheRead }

// Plus returns the sum of t and u.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{t.Input + u.Input, t.Output + u.Output, t.CacheWrite + u.CacheWrite, t.CacheRead + u.CacheRead, t.CacheWriteHour + u.CacheWriteHour}
}

// Usage is what one or more agent calls used. The zero value is the usage of no call.
type Usage struct {
	Tokens  Tokens  `json:"tokens"`
	CostUSD float64 `json:"costUsd"`
	// TokensPartial says that some call did not report all its tokens. Tokens is then a lower bound, and zero means unknown.
	TokensPartial bool `json:"tokensPartial,omitempty"`
	// CostPartial says that some call did not report its whole cost. CostUSD is then a lower bound, and zero means unknown.
	CostPartial bool `json:"costPartial,omitempty"`
}

// Plus returns the usage of both u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Tokens:        u.Tokens.Plus(v.Tokens),
		CostUSD:       u.CostUSD + v.CostUSD,
		TokensPartial: u.TokensPartial || v.TokensPartial,
		CostPartial:   u.CostPartial || v.CostPartial,
	}
}

// Limit is a provider's report that a usage window is spent.
type Limit struct {
	Reset time.Time `json:"reset,omitzero"` // zero when unknown
}

// Window is how much of one of a subscription's usage windows is used, from 0 to 1.
type Window struct {
	Used  float64
	Reset time.Time // zero when unknown
}
