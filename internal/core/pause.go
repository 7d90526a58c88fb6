package core

import "time"

// Pause is a stretch of time in which no agent is called.
type Pause struct {
	Why    PauseReason   `json:"why"`
	Until  time.Time     `json:"until"` // zero when waiting cannot help
	Length time.Duration `json:"length"`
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

// pauseAfter works out what must pass between this call and the next.
func (s *State) pauseAfter(w Worked) {
	pause := func(why PauseReason, length time.Duration) {
		if length > s.Pause.Length {
			s.Pause = Pause{Why: why, Until: w.At.Add(length), Length: length}
		}
	}

	refusals, agentErrors := s.Refusals, s.Job.Errors
	s.Refusals, s.Job.Errors = 0, 0
	switch w.Outcome {
	case Limited:
		s.Refusals, s.Job.Errors = refusals+1, agentErrors
		if length, ahead := untilReset(w.Reset, w.At); ahead {
			pause(UsageLimit, min(length, longestWait))
		} else {
			pause(UsageLimit, doubled(firstLimitWait, refusals, longestLimitWait))
		}
		return // the limit's own wait covers any overage
	case Unavailable:
		s.Refusals, s.Job.Errors = refusals+1, agentErrors
		pause(Outage, doubled(firstOutageWait, refusals, longestOutageWait))
	case AgentError:
		s.Job.Errors = agentErrors + 1
		pause(BackingOff, doubled(s.Policy.Backoff, agentErrors, s.Policy.MaxBackoff))
	default:
	}

	if w.Overage != nil {
		switch length, ahead := untilReset(w.Overage.Reset, w.At); {
		case w.Overage.Reset.IsZero() || length > longestWait:
			s.Pause = Pause{Why: OverageWait} // each further call would cost money
		case ahead:
			pause(OverageWait, length)
		}
	}
}

// wait starts the pending pause, or ends the run and returns nil if that is not worth waiting for.
func (s *State) wait() Command {
	pause := s.Pause
	s.Pause = Pause{}
	if pause.Until.IsZero() {
		s.end(OverageUnknown)
		return nil
	}
	if pause.Why != BackingOff {
		if s.Waited+pause.Length > s.Policy.WaitBudget {
			s.end(OutOfWait)
			return nil
		}
		s.Waited += pause.Length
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
