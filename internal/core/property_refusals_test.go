package core

import (
	"slices"

	"pgregory.net/rapid"
)

// drawRefusal decides whether a call that ends with outcome has failed before its model said anything.
func (w *world) drawRefusal(outcome Outcome, item *simItem) RefusalID {
	item.refused = slices.Contains([]Outcome{AgentError, TimedOut, ReviewError}, outcome) && w.chance(60)
	if !item.refused {
		if !slices.Contains([]Outcome{Limited, Unavailable, Lost}, outcome) {
			item.refusals = nil
		}
		return ""
	}
	id := rapid.SampledFrom([]RefusalID{"a", "b", "c", "d"}).Draw(w.T, "refusal")
	again := slices.Contains(item.refusals, id)
	item.refusals = append(item.refusals, id)
	if !w.policy.Steps && (again || len(item.refusals) == maxRefusals) {
		w.refusedAgain = true
	}
	return id
}

func (w *world) checkRefusals(command Command, item *simItem) {
	switch c := command.(type) {
	case Work:
		w.must(!w.refusedAgain, "the same refusal twice ends the run, and so do several that differ")
	case Review:
		w.must(w.policy.Steps || len(item.refusals) < maxRefusals, "a reviewer that is refused is not called without end")
	case Record:
		w.must(!item.refused || w.policy.Steps || !c.Outcome.Counted(), "a refusal is not held against a task")
		w.must(c.Outcome != Refused || item.refused, "no other failure goes uncounted as a refusal")
		w.must(c.Outcome != Refused || !w.policy.Steps, "a refusal uses a step of a goal")
	}
}
