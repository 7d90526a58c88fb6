package core

import (
	"slices"

	"pgregory.net/rapid"
)

// simStuck follows the items that get stuck.
type simStuck struct {
	failures []FailureID // of those since the last landing
	tooMany  bool
}

func (w *world) drawStuckRules() {
	w.policy.MaxStuckAlike = rapid.IntRange(0, 3).Draw(w.T, "alike")
}

func (w *world) drawFailure(outcome Outcome, item *simItem) FailureID {
	item.failure = ""
	if outcome.Failed() {
		item.failure = rapid.SampledFrom([]FailureID{"a", "b"}).Draw(w.T, "failure")
	}
	return item.failure
}

func (w *world) noteRelease(c Release, item *simItem) {
	s := &w.stuck
	if item.landed {
		s.failures = nil
	}
	if !c.Stuck {
		return
	}
	s.failures = append(s.failures, item.failure)
	n, alike := len(s.failures), w.policy.MaxStuckAlike
	sameWay := alike > 0 && n >= alike && len(slices.Compact(slices.Clone(s.failures[n-alike:]))) == 1
	s.tooMany = s.tooMany || sameWay || n >= w.policy.MaxStuck
}
