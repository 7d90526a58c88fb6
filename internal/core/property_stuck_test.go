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
	if w.policy.Steps {
		w.policy.MaxLearned = rapid.IntRange(0, 2).Draw(w.T, "learned")
	}
}

func (w *world) drawFailure(outcome Outcome, item *simItem) FailureID {
	item.failure = ""
	if outcome.Failed() {
		item.failure = rapid.SampledFrom([]FailureID{"a", "b"}).Draw(w.T, "failure")
	}
	return item.failure
}

// checkLearning checks the outcome of an attempt that changed nothing.
func (w *world) checkLearning(outcome Outcome, item *simItem) {
	excused := item.learns && item.learned < w.policy.MaxLearned
	w.must(outcome != Learned || excused, "only a few steps in a row may do no more than learn something new")
	w.must(outcome != NoChange || !excused, "those steps are no failures")
	if outcome == Learned {
		item.learned++
	}
	if outcome == NoGain {
		item.learned = 0
	}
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
