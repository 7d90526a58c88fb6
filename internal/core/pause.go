package core

import (
	"slices"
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
	Outage      PauseReason = "outage"
)

const (
	resetMargin = time.Minute // clocks differ, and a call just before the reset is refused again
	longestWait = 24 * time.Hour

	firstLimitWait, longestLimitWait   = time.Minute, 30 * time.Minute
	firstOutageWait, longestOutageWait = 2 * time.Second, 5 * time.Minute
)

// pauseAfter works out what must pass before the agent that has just ended is called again.
func (s *State) pauseAfter(w Worked) {
	s.Agents = slices.Clone(s.Agents)
	index := s.Job.Attempt.Agent
	agent := &s.Agents[index]
	after := func(why PauseReason, length time.Duration) Pause { return Pause{Why: why, Until: s.Now.Add(length)} }

	switch w.Outcome {
	case Limited, Unavailable:
		if *agent = (AgentState{s.refusedFor(w.Outcome, w.Reset, agent.Refusals), agent.Refusals + 1}); w.Outcome == Limited {
			return // the limit's own wait covers any overage
		}
	case AgentError:
		s.Pause = after(BackingOff, doubled(s.Policy.Backoff, s.Job.Errors, s.Policy.MaxBackoff))
		s.Job.Errors++
		s.served(index)
	default:
		s.Job.Errors = 0
		s.served(index)
	}

	if w.Overage != nil {
		switch length, ahead := untilReset(w.Overage.Reset, s.Now); {
		case w.Overage.Reset.IsZero() || length > longestWait:
			agent.Block = Pause{Why: OverageWait} // each further call would cost money
		case ahead:
			agent.Block = after(OverageWait, length)
		}
	}
}

// refusedFor is the pause after a provider has not served a call, nor some others just before it.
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

func (s *State) served(agent int) {
	s.Agents[agent] = AgentState{}
	if s.Policy.Standby && agent == len(s.Agents)-1 && s.Agents[0].Block.Why == UsageLimit {
		s.Agents[0] = AgentState{}
	}
}

// readyAgent returns the first agent that may be called now, or else the pause that ends soonest.
func (s *State) readyAgent() (agent int, pause *Pause) {
	if s.Pause.Until.After(s.Now) {
		return 0, &s.Pause
	}
	s.Agents = slices.Clone(s.Agents)
	for i := range s.Agents {
		block := &s.Agents[i].Block
		if s.Policy.Standby && i == len(s.Agents)-1 && s.Agents[0].Block.Why != UsageLimit {
			break // another model is no help against an outage, and is billed as overage too
		}
		if block.Why == "" || !block.Until.IsZero() && !block.Until.After(s.Now) {
			return i, nil
		}
		if pause == nil || pause.Until.IsZero() || !block.Until.IsZero() && block.Until.Before(pause.Until) {
			pause = block
		}
	}
	return 0, pause
}

// wait starts a pause and strikes it off, or ends the run and returns nil if it is not worth waiting for.
func (s *State) wait(pending *Pause) Command {
	pause := *pending
	*pending = Pause{}
	if pause.Until.IsZero() {
		s.end(OverageUnknown)
		return nil
	}
	if pause.Why != BackingOff {
		length := pause.Until.Sub(s.Now)
		if s.Waited+length > s.Policy.WaitBudget {
			s.end(OutOfWait)
			return nil
		}
		s.Waited += length
	}
	return s.start(Waiting, Wait{Pause: pause})
}

// untilReset is the one rule for what a reported reset time is worth.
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
