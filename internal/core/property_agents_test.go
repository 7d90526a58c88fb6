package core

import (
	"slices"
	"time"

	"pgregory.net/rapid"
)

// simAgent is what an agent's provider has said of it.
type simAgent struct {
	limited       bool      // it has met a usage limit, and no fallback model has answered since
	limitedUntil  time.Time // the reset of that limit, if known
	reservedUntil time.Time // only the reserve of a usage window is left until then
	heldUp        bool      // it has been refused or down to its reserve at some time
}

func (w *world) drawAgents() {
	count := rapid.IntRange(1, 3).Draw(w.T, "agents")
	if w.policy.Fleet { // its workers choose theirs
		count = 1
	}
	w.agents = make([]simAgent, count)
	w.policy.FallbackModel = count > 1 && w.chance(50)
	if w.chance(30) {
		w.policy.Reserve = float64(rapid.IntRange(1, 4).Draw(w.T, "reserve")) / 8
	}
}

func (w *world) isFallback(agent int) bool { return w.policy.FallbackModel && agent == len(w.agents)-1 }

func (w *world) drawWindows() []Window {
	var windows []Window
	for len(windows) < 2 && w.chance(25) {
		window := Window{Used: float64(rapid.IntRange(0, 8).Draw(w.T, "used")) / 8}
		if w.chance(90) {
			window.Reset = w.now.Add(time.Duration(rapid.IntRange(-10, 120).Draw(w.T, "window")) * time.Minute)
		}
		windows = append(windows, window)
	}
	return windows
}

// noteProvider takes in what a call has shown of its agent's provider.
func (w *world) noteProvider(index int, e Worked) {
	if w.policy.Fleet { // each worker looks after its own
		return
	}
	agent := &w.agents[index]
	switch {
	case e.Outcome == Limited:
		agent.limited = true
		agent.heldUp = true
		agent.limitedUntil = later(agent.limitedUntil, e.Reset)
		return // the limit's wait stands for its windows
	case e.Outcome == Unavailable:
		agent.heldUp = true
	case w.isFallback(index):
		w.agents[0].limited = false
		w.agents[0].limitedUntil = time.Time{}
	}
	for _, window := range e.Windows {
		if w.policy.Reserve == 0 || window.Used < 1-w.policy.Reserve {
			continue
		}
		if window.Reset.IsZero() {
			window.Reset = w.now.AddDate(1, 0, 0) // longer than any run waits
		}
		agent.reservedUntil = later(agent.reservedUntil, window.Reset)
		agent.heldUp = true
	}
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func (w *world) hasMetReserve() bool {
	return slices.ContainsFunc(w.agents, func(a simAgent) bool { return !a.reservedUntil.IsZero() })
}

func (w *world) checkAgents(command Command, item *simItem) {
	switch c := command.(type) {
	case Work:
		agent := w.agents[c.Agent]
		w.must(!agent.reservedUntil.After(w.now), "the reserve of a usage window is not spent")
		w.must(!agent.limitedUntil.After(w.now), "an agent is not called before its limit resets")
		w.must(!w.isFallback(c.Agent) || w.agents[0].limited, "the fallback model only meets a usage limit, and for one attempt")
		for _, preferred := range w.agents[:c.Agent] {
			w.must(preferred.heldUp, "an agent takes over only from those that were held up")
		}
	case Wait:
		w.must(c.Pause.Why != ReserveWait || w.hasMetReserve(), "a run waits for its reserve only once that is reached")
		// With more agents, the limit may be one that the fallback model does not stand in for.
		if forLimit := c.Pause.Why == UsageLimit && !item.open; forLimit && len(w.agents) == 2 && w.isFallback(1) {
			w.must(w.agents[1].heldUp, "the fallback model is tried before a usage limit is waited out")
		}
	}
}
