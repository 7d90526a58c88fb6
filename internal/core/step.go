package core

import "slices"

// Step takes in an event and decides what the run does next.
// It has no clock and does no I/O: the state carries the time, and commands do the work.
func Step(s State, event Event) (State, []Command) {
	if s.Doing == Ended {
		return s, nil
	}
	commands := s.absorb(event)
	if s.Push.Due && !s.Push.Running && !s.hurried() {
		s.Push.Due, s.Push.Running = false, true
		commands = append(commands, Push{})
	}
	if s.Doing == Idle {
		if command := s.next(); command != nil {
			commands = append(commands, command)
		}
	}
	return s, commands
}

// absorb notes what an event says. It returns only cancellations; next decides the rest.
func (s *State) absorb(event Event) []Command {
	switch e := event.(type) {
	case Halt:
		return s.halt(e)
	case Spending:
		return s.spending(e.Tokens)
	case Pushed:
		s.Push.Running, s.Push.Failed = false, !e.OK
		return nil
	case Selected:
		s.selected(e)
	case Probed:
		s.probed(e.Verdict)
	case Worked:
		s.worked(e)
	case Reviewed:
		s.reviewed(e)
	case Judged:
		s.judged(e.Verdict)
	case Done:
		s.done()
	case Recalled:
		s.decide(Withdrawn)
	case Broke:
		s.broke()
	}
	s.Doing = Idle
	return nil
}

func (s *State) halt(h Halt) []Command {
	s.end(h.Ending)
	s.Forced = s.Forced || h.Force
	var commands []Command
	inAttempt := s.Doing == Working || s.Doing == Reviewing || s.Doing == Gating
	if s.Doing == Waiting || s.Doing == Probing || inAttempt && s.Forced {
		commands = append(commands, Cancel{})
	}
	if s.Push.Running && s.hurried() {
		commands = append(commands, Cancel{Push: true})
	}
	return commands
}

func (s *State) selected(e Selected) {
	if e.Item == nil {
		s.end(NothingReady)
		return
	}
	s.Job = Job{Item: *e.Item, Terms: e.Terms, Failures: e.Item.Failures, Repair: e.Repair}
	s.Taken = append(slices.Clip(s.Taken), e.Item.ID)
}

func (s *State) probed(v Verdict) {
	g := &s.Gate
	switch {
	case v.Cancelled:
	case v.Passed:
		*g = Gate{Mode: GateBinding, Command: v.Command, Probed: true}
	case !g.Probed && g.Mode == GateBinding && v.CannotStart:
		s.end(GateCannotStart)
	case !g.Probed:
		g.Probed, g.Red = true, v.Command != ""
	case g.Doubted || v.TimedOut:
		s.end(GateTurnedRed)
	default:
		g.Doubted = true
	}
}

func (s *State) done() {
	job := &s.Job
	switch s.Doing {
	case Landing:
		job.Dirty = false
		if job.Attempt.Proof == Untested && s.Gate.Mode == GateBinding {
			s.Gate.Probed = false // the branch may be red now
		}
		s.decide(Landed)
		s.Push.Due = s.Policy.Push
	case Recording:
		job.Attempt = Attempt{}
	case Releasing:
		s.Job = Job{}
	default:
	}
}

// broke winds the run down, passing over the command that failed so that the rest can tidy up.
func (s *State) broke() {
	s.end(Broken)
	s.Forced = true
	switch s.Doing {
	case Working, Reviewing, Gating, Landing:
		s.Job.Dirty, s.Job.Saved = true, false
		s.decide(Interrupted)
	case Waiting:
		if s.Job.Attempt.Open {
			s.decide(Interrupted)
		}
	default:
		s.done()
	}
}

// hurried reports whether someone is waiting for the run to end, so that not even a push may hold it up.
func (s *State) hurried() bool { return s.Forced && (s.Ending == Interrupt || s.Ending == Terminate) }

func (s *State) end(ending Ending) {
	if ending.weight() > s.Ending.weight() {
		s.Ending = ending
	}
}

func reached[N int | int64](n N, limit *N) bool { return limit != nil && n >= *limit }
