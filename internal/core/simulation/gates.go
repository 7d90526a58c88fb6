package simulation

import (
	"math"
	"slices"
	"time"

	"hench/internal/core"
)

// Sharing is what gates do to each other.
type Sharing int

// The kinds of sharing.
const (
	Apart   Sharing = iota // each takes its usual time
	Lock                   // one runs while the others wait
	Machine                // each gets an equal share of the machine
)

// gateRun is a Test under way, or a Probe if it has no job.
// The made-up gate names no failed tests, so each run is a whole one.
type gateRun struct {
	core.Test
	candidate
	onBranch bool // the present run is the check of the branch
	portHeld bool // an agent held the port when the present run began
	left     time.Duration
	since    time.Duration
}

func (s *simulator) startGate(test core.Test, c candidate) {
	g := &gateRun{Test: test, candidate: c}
	s.gates = append(s.gates, g)
	s.startRun(g, test.Branch == core.CheckFirst || test.Branch == core.CheckOnly)
}

func (s *simulator) startRun(g *gateRun, onBranch bool) {
	g.onBranch = onBranch
	g.portHeld = len(s.portHeld) > 0
	g.left = s.Gate
	g.since = s.now
	s.result.Gates++
}

func (s *simulator) cancelGate(ref core.JobRef) {
	if i := slices.IndexFunc(s.gates, func(g *gateRun) bool { return g.JobRef == ref }); i >= 0 {
		s.endGate(s.gates[i], core.Verdict{Cancelled: true})
	}
}

func (s *simulator) endGate(g *gateRun, v core.Verdict) {
	s.gates = slices.DeleteFunc(s.gates, func(other *gateRun) bool { return other == g })
	v.Command = "test"
	if g.ID == "" {
		s.after(0, core.Probed{Verdict: v})
	} else {
		s.after(0, core.Judged{JobRef: g.JobRef, Verdict: v})
	}
}

// slowdown is how many times longer the gate at a place in the list takes. It is 0 for one that waits.
func (s *simulator) slowdown(place int) time.Duration {
	switch {
	case s.Sharing == Machine:
		return time.Duration(len(s.gates))
	case s.Sharing == Lock && place > 0:
		return 0
	default:
		return 1
	}
}

func (s *simulator) advanceClock(d time.Duration) {
	s.now += d
	for place, g := range s.gates {
		if slowdown := s.slowdown(place); slowdown > 0 {
			g.left -= d / slowdown
		}
	}
}

func (s *simulator) untilGateEvent() time.Duration {
	wait := time.Duration(math.MaxInt64)
	for place, g := range s.gates {
		if slowdown := s.slowdown(place); slowdown > 0 {
			wait = min(wait, g.left*slowdown)
		}
		if g.Patience > 0 {
			wait = min(wait, g.since+g.Patience-s.now)
		}
	}
	return wait
}

func (s *simulator) emitGateEvents() {
	for _, g := range slices.Clone(s.gates) {
		if g.left <= 0 {
			s.runEnded(g)
		} else if g.Patience > 0 && s.now >= g.since+g.Patience {
			s.after(0, core.GateIsSlow{JobRef: g.JobRef, After: g.Patience})
			g.Patience = 0
		}
	}
}

// runEnded starts a Test's next run or gives its verdict, in the same order as the engine.
func (s *simulator) runEnded(g *gateRun) {
	switch {
	case g.onBranch && (g.portHeld || g.followsFailure):
		s.endGate(g, core.Verdict{BranchFails: true})
	case g.onBranch && g.Branch == core.CheckFirst:
		s.startRun(g, false)
	case g.onBranch:
		s.endGate(g, core.Verdict{})
	case !g.fails && !g.portHeld:
		s.endGate(g, core.Verdict{Passed: true, Duration: s.now - g.since})
	case g.Branch == core.CheckLast:
		s.startRun(g, true)
	default:
		s.endGate(g, core.Verdict{Rerun: !g.Rerun, CheckBranch: !g.Rerun})
	}
}
