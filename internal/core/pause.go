package core

import (
	"time"
)

// Pause is a stretch of time in which no agent is called.
type Pause struct {
	Why   PauseReason `json:"why"`
	Until time.Time   `json:"until"` // zero when waiting cannot help
}

// PauseReason says what a run waits for.
type PauseReason string

// The reasons for a pause.
const (
	BackingOff  PauseReason = "back-off"
	UsageLimit  PauseReason = "usage-limit"
	OverageWait PauseReason = "overage"
	ReserveWait PauseReason = "reserve"
	Outage      PauseReason = "outage"
)

const (
	resetMargin = time.Minute // clocks differ, and a call just before the reset is refused again
	longestWait = 24 * time.Hour

	firstLimitWait, longestLimitWait   = time.Minute, 30 * time.Minute
	firstOutageWait, longestOutageWait = 2 * time.Second, 5 * time.Minute
)

// isActive reports whether the pause has yet to pass.
func (p Pause) isActive(now time.Time) bool {
	return p.Why != "" && (p.Until.IsZero() || p.Until.After(now))
}

// endsBefore reports whether p is over sooner than q.
func (p Pause) endsBefore(q Pause) bool {
	return !p.Until.IsZero() && (q.Until.IsZero() || p.Until.Before(q.Until))
}

// extend replaces p by q, unless p still holds and lasts as long.
func (p *Pause) extend(q Pause, now time.Time) {
	if !p.isActive(now) || p.endsBefore(q) {
		*p = q
	}
}

// pauseAfter works out what must pass before the job's next call.
func (s *State) pauseAfter(job *Job, w Worked) {
	switch w.Outcome {
	case AgentError, Refused:
		job.Pause = s.backOff(job.Errors)
		job.Errors++
	case Limited, Unavailable:
	default:
		job.Errors = 0
	}
	if !s.Policy.Fleet {
		s.NoteCall(job.Attempt.Agent, w)
	}
}

// backOff returns the pause after an agent's error, given how many came in a row before it.
func (s *State) backOff(before int) Pause {
	return Pause{Why: BackingOff, Until: s.Now.Add(doubled(s.Policy.Backoff, before, s.Policy.MaxBackoff))}
}

// NoteCall works out how long an agent must wait after a call that has just ended.
// NoteCall and ReadyAgent use only Agents, Now and Policy, so a fleet's worker can keep a State of its own for them.
func (s *State) NoteCall(index int, w Worked) {
	agent := &s.Agents[index]
	// Calls that were under way together meet the same limit, which counts once.
	blocked := agent.Block.isActive(s.Now)
	block := func(pause Pause) { agent.Block.extend(pause, s.Now) }
	untilResetOf := func(why PauseReason, reset time.Time) {
		pause := Pause{Why: why}
		switch length, ahead := untilReset(reset, s.Now); {
		case reset.IsZero() || length > longestWait:
		case ahead:
			pause.Until = s.Now.Add(length)
		default:
			return
		}
		block(pause)
		agent.Withheld.extend(pause, s.Now)
	}

	switch refused := w.Outcome == Limited || w.Outcome == Unavailable; {
	case refused && !blocked:
		block(s.refusedFor(w.Outcome, w.Reset, agent.Refusals))
		agent.Refusals++
	case refused && w.Reset.After(s.Now):
		block(s.refusedFor(w.Outcome, w.Reset, 0))
	case refused:
	default:
		s.noteServed(index)
	}

	if w.Overage != nil && w.Outcome != Limited { // a limit's own wait covers any overage
		untilResetOf(OverageWait, w.Overage.Reset)
	}
	for _, window := range w.Windows {
		if s.Policy.Reserve > 0 && window.Used+s.Policy.Reserve >= 1-1e-9 && w.Outcome != Limited {
			untilResetOf(ReserveWait, window.Reset)
		}
	}
}

// refusedFor returns the pause after a usage limit or an outage, given how many calls in a row met one before.
func (s *State) refusedFor(outcome Outcome, reset time.Time, before int) Pause {
	if outcome == Unavailable {
		return Pause{Why: Outage, Until: s.Now.Add(doubled(firstOutageWait, before, longestOutageWait))}
	}
	length, ahead := untilReset(reset, s.Now)
	if !ahead {
		length = doubled(firstLimitWait, before, longestLimitWait)
	}
	return Pause{Why: UsageLimit, Until: s.Now.Add(min(length, longestWait))}
}

// noteServed clears an agent's refusals after a call that its provider served.
// After a call of the fallback model, it also lifts the first agent's usage limit,
// so that the next attempt tries that agent again.
func (s *State) noteServed(agent int) {
	s.Agents[agent].Refusals = 0
	if s.Policy.FallbackModel && agent == len(s.Agents)-1 && s.Agents[0].Block.Why == UsageLimit {
		withheld := s.Agents[0].Withheld
		s.Agents[0] = AgentState{Block: withheld, Withheld: withheld}
	}
}

// ReadyAgent returns the first agent that may be called now, or else the pause that ends soonest.
func (s *State) ReadyAgent() (agent int, pause *Pause) {
	for i := range s.Agents {
		block := &s.Agents[i].Block
		if s.Policy.FallbackModel && i == len(s.Agents)-1 && s.Agents[0].Block.Why != UsageLimit {
			break // another model is no help against an outage, and is billed as overage too
		}
		if !block.isActive(s.Now) {
			return i, nil
		}
		if pause == nil || block.endsBefore(*pause) {
			pause = block
		}
	}
	return 0, pause
}

// wait has a job sit out a pause, or ends the run and returns nil if that is not worth waiting for.
func (s *State) wait(job *Job, pause Pause) Command {
	length := max(pause.Until.Sub(s.Now)-max(s.WaitedUntil.Sub(s.Now), 0), 0)
	switch notWorthWaiting := pause.Until.IsZero() || s.Waited+length > s.Policy.WaitBudget; {
	case pause.Why == BackingOff:
	case !notWorthWaiting:
		s.Waited += length
		if pause.Until.After(s.WaitedUntil) {
			s.WaitedUntil = pause.Until
		}
	case pause.Why == ReserveWait:
		s.end(ReserveReached)
		return nil
	case pause.Until.IsZero():
		s.end(OverageUnknown) // each further call would cost money
		return nil
	default:
		s.end(OutOfWait)
		return nil
	}
	return job.start(Waiting, Wait{JobRef: job.ref(), Pause: pause})
}

// untilReset returns how long to wait for a reported reset, with a margin, and whether the reset is still ahead.
func untilReset(reset, now time.Time) (length time.Duration, ahead bool) {
	if !reset.After(now) {
		return 0, false
	}
	return reset.Add(resetMargin).Sub(now), true
}

func doubled(d time.Duration, times int, limit time.Duration) time.Duration {
	for ; times > 0 && d < limit; times-- {
		d *= 2
	}
	return min(d, limit)
}
