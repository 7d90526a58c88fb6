package core

import "slices"

// schedule starts all that can start, and cancels what is no longer wanted.
func (s *State) schedule() []Command {
	var commands []Command
	add := func(command Command) {
		if command != nil {
			commands = append(commands, command)
		}
	}
	// One job's step can end the run or free the way for another, so go round until nothing moves.
	for moved := true; moved; {
		before, ending, queued := len(commands), s.Ending, len(s.Queue)
		s.checkCaps()
		for _, command := range s.advanceQueue() {
			add(command)
		}
		for i := range s.Jobs {
			if job := &s.Jobs[i]; job.Doing == Idle {
				add(s.advance(job))
			}
		}
		add(s.check())
		add(s.selectMore())
		moved = len(commands) > before || s.Ending != ending || len(s.Queue) != queued
	}

	s.noteConcurrentWork()
	for i := range s.Jobs {
		add(s.cancelIfUnwanted(&s.Jobs[i]))
	}
	add(s.Checking.cancelIf(s.Ending != "", Cancel{}))
	add(s.Push.cancelIf(s.isForcedByUser(), Cancel{Push: true}))
	if s.Policy.Separate && s.Selecting && s.Ending != "" && !s.SelectCancelled { // the Select may be waiting for a forge
		s.SelectCancelled = true
		add(Cancel{Select: true})
	}
	finished := s.Ending != "" && len(s.Jobs) == 0 && !s.Selecting && s.Checking.Doing == Idle
	add(s.push(finished))
	s.Ended = finished && s.Push.Doing == Idle
	if s.Ended {
		add(End{Ending: s.Ending})
	}
	return commands
}

func (t *RunningCommand) start(activity Activity, command Command) Command {
	t.Doing = activity
	return command
}

func (t *RunningCommand) cancelIf(unwanted bool, cancel Cancel) Command {
	if !unwanted || t.Doing == Idle || t.Cancelled {
		return nil
	}
	t.Cancelled = true
	return cancel
}

func (s *State) cancelIfUnwanted(job *Job) Command {
	var unwanted bool
	switch job.Doing {
	case Waiting:
		unwanted = s.Ending != ""
	case Working, Reviewing:
		if a := &job.Attempt; a.Cut == "" && !a.GateOnly && s.Spent {
			a.Cut = Interrupted
		}
		unwanted = s.Forced || job.Attempt.Cut != ""
	case Examining, Gating, Measuring:
		unwanted = s.Forced
	case Landing:
		unwanted = s.Forced && s.Policy.Separate // the landing may be waiting out an outage of the forge
	default:
	}
	return job.cancelIf(unwanted, Cancel{JobRef: job.ref()})
}

// selectMore asks the source for another item if a slot is free and the run has room for one.
func (s *State) selectMore() Command {
	busy := 0
	for i := range s.Jobs {
		if s.claimsSlot(&s.Jobs[i]) {
			busy++
		}
	}
	takesItems := s.Ending == "" && !s.Held && !reached(s.Items, s.Policy.MaxItems)
	if !takesItems || s.Selecting || s.NothingReady || busy >= s.Policy.Slots {
		return nil
	}
	if ahead := s.Policy.LookAhead; ahead > 0 && s.countWaiting() >= ahead*s.Policy.Slots {
		return nil
	}
	s.Selecting = true
	s.ChangedMeanwhile = false
	return Select{Skip: s.Taken}
}

// claimsSlot reports whether a job has a slot, or is about to need one. In a serial run, every job does.
func (s *State) claimsSlot(job *Job) bool {
	if s.Policy.Serial || job.Slot > 0 {
		return true
	}
	return !job.Attempt.Open && job.Doing != Releasing && !s.waitsForOtherRepair(job)
}

// needsProbe reports whether the gate must be run on the branch before a job's agent is paid.
func (s *State) needsProbe(job *Job) bool {
	g := s.Gate
	// Work that was taken up goes to the gate with no probe, so its repair may be the run's first call.
	repairsOnKnownBranch := job.Dirty && s.Policy.Serial && (g.Probed || s.Policy.KeepFailed)
	if job.Attempt.Open || job.Doing != Idle || job.Options.SkipGate || repairsOnKnownBranch {
		return false
	}
	return !g.Probed || g.Mode == GateBinding && g.Suspect && !g.Red
}

func (s *State) probeIsDue() bool {
	mayBeDue := !s.Gate.Probed || s.Gate.Suspect
	return mayBeDue && s.Ending == "" && !s.Held && slices.ContainsFunc(s.Jobs, func(job Job) bool { return s.needsProbe(&job) })
}

// check runs the gate or the metric on the branch when that is due.
// It waits for other gates, which could make it fail.
func (s *State) check() Command {
	switch {
	case s.Checking.Doing != Idle || s.Ending != "" || s.count(Gating) > 0:
		return nil
	case s.probeIsDue():
		return s.Checking.start(Probing, Probe{Gate: s.Gate})
	case s.Policy.Metric && !s.Measured && len(s.Jobs) > 0:
		return s.Checking.start(Measuring, Measure{})
	default:
		return nil
	}
}

func (s *State) count(activities ...Activity) int {
	n := 0
	for i := range s.Jobs {
		if slices.Contains(activities, s.Jobs[i].Doing) {
			n++
		}
	}
	return n
}

// push starts a push after each landing.
// If the last push has failed, it tries once more when the run has finished.
func (s *State) push(finished bool) Command {
	p := &s.Push
	retry := finished && p.Failed && !p.Retried && !p.Due
	if p.Doing != Idle || s.isForcedByUser() || !p.Due && !retry {
		return nil
	}
	p.Due = false
	p.Retried = p.Retried || retry
	return p.start(Pushing, Push{})
}
