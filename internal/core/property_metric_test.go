package core

import "pgregory.net/rapid"

// simMetric is what the world's metric has said.
type simMetric struct {
	hasBaseline bool
	onTarget    bool // the branch is
	noGains     int  // since the last landing
}

// drawMetric gives one to some runs that have one slot, as a goal has.
func (w *world) drawMetric() {
	w.policy.Metric = w.policy.Slots <= 1 && !w.policy.Fleet && w.chance(40)
	if w.policy.Metric && w.chance(70) {
		w.policy.MaxNoGain = new(rapid.IntRange(1, 4).Draw(w.T, "no gain"))
	}
}

func (w *world) measure(item *simItem, of JobRef) Event {
	m := &w.metric
	e := Measured{JobRef: of}
	switch {
	case w.spending.cancelled[of.ID] && w.chance(50):
		e.Cancelled = true
	case of.ID == "":
		m.hasBaseline = true
		e.OnTarget = w.chance(3)
		m.onTarget = e.OnTarget
	case w.chance(65):
		e.Better = true
		e.OnTarget = w.chance(10)
	default:
		m.noGains++
	}
	item.score = e
	return e
}

func (w *world) checkMetric(command Command, item *simItem) {
	m := &w.metric
	switch c := command.(type) {
	case Measure:
		w.must(w.policy.Metric, "only a run with a metric measures")
		if c.ID == "" {
			w.must(!m.hasBaseline, "the branch is measured once")
		} else {
			w.must(w.passed[item.tree] || !w.gateBinds || item.terms.SkipGate, "work is measured only once the gate lets it land")
		}
	case Work:
		w.must(m.hasBaseline || !w.policy.Metric, "no agent is paid before the branch has a score")
		w.must(!m.onTarget, "no agent is paid once the target is met")
		w.must(!reached(m.noGains, w.policy.MaxNoGain), "attempts in a row with no gain end the run")
		w.must(item.last != NoGain || !c.Repair, "work with no gain is not repaired")
		item.score = Measured{}
	case Land:
		w.must(item.score.Better || !w.policy.Metric, "only work that beat the best lands")
	case Record:
		if c.Outcome == Landed {
			m.onTarget = m.onTarget || item.score.OnTarget
		}
	case Release:
		if item.landed {
			m.noGains = 0
		}
	}
}
