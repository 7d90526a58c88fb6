package journal

import (
	"iter"
	"time"

	"hench/internal/core"
)

// Spent is what the calls of one attempt have used.
type Spent struct {
	// Ended covers the calls that are over.
	Ended core.Usage
	// Running is a lower bound for the call under way, and is marked unknown
	// until that call reports. It is the zero value if no call is under way.
	Running core.Usage
	Agent   string    // of the latest call
	Heard   time.Time // of the attempt's latest event

	reported core.Usage // Running, as the agent gave it
}

// SpendingOf returns what an attempt has used, according to some events. It is
// the zero value if none of them is about the attempt.
func SpendingOf(events iter.Seq[Event], attempt string) Spent {
	var s Spent
	for e := range events {
		if e.Attempt == attempt {
			s.apply(e)
		}
	}
	return s
}

// Total is the usage of all the calls, and a lower bound while one is running.
func (s Spent) Total() core.Usage { return s.Ended.Plus(s.Running) }

// apply records one of the attempt's events. If the event ends a call, apply
// returns that call's usage.
func (s *Spent) apply(e Event) (ended core.Usage) {
	s.Heard = e.Time
	switch e.Kind {
	case AgentStart:
		ended = s.endCall(nil) // An earlier call that was lost was still paid for.
		s.Agent = e.Text
		s.Running = atLeast(core.Usage{})
	case Spending:
		s.reported = valueOf(e.Usage)
		s.Running = atLeast(s.reported)
	case AgentEnd, AgentError:
		ended = s.endCall(e.Usage)
	default:
	}
	return ended
}

// endCall returns what the running call has used: its final figure, or else its lower bound.
func (s *Spent) endCall(final *core.Usage) core.Usage {
	used := s.Running
	if final != nil {
		used = *final
	}
	s.Ended = s.Ended.Plus(used)
	s.Running = core.Usage{}
	s.reported = core.Usage{}
	return used
}

func atLeast(u core.Usage) core.Usage {
	return u.Plus(core.Usage{TokensPartial: true, CostPartial: true})
}
