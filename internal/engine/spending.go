package engine

import (
	"iter"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

// spending is what some events say that an attempt has used.
type spending struct {
	ended, running core.Usage // a call is unknown until it reports, and a lower bound until it ends
	agent          string     // of the latest call
	last           time.Time  // when the attempt was last heard of
}

func (s spending) total() core.Usage { return s.ended.Plus(s.running) }

func spendingIn(events iter.Seq[journal.Event], record *journal.Record) spending {
	s := spending{last: record.StartedAt}
	for e := range events {
		switch {
		case e.Attempt != record.ID:
			continue
		case e.Kind == journal.AgentStart:
			s.agent, s.running = e.Text, core.Usage{TokensPartial: true, CostPartial: true}
		case e.Kind == journal.Spending:
			s.running.Tokens, s.running.CostUSD = e.Usage.Tokens, e.Usage.CostUSD
		case e.Usage != nil:
			s.ended, s.running = s.ended.Plus(*e.Usage), core.Usage{}
		}
		s.last = e.Time
	}
	return s
}
