package core

// next picks the one command to start when none is under way.
// It returns nil only while the run waits for its last push.
func (s *State) next() Command {
	if a := s.Job.Attempt; a.Open && a.Outcome == "" {
		if command := s.judge(); command != nil {
			return command
		}
	}
	s.checkCaps()
	if s.Job.Item.ID != "" {
		return s.advanceJob()
	}
	if s.Ending == "" {
		return s.start(Selecting, Select{Skip: s.Taken})
	}
	return s.finish()
}

func (s *State) start(activity Activity, command Command) Command {
	s.Doing = activity
	return command
}

func (s *State) checkCaps() {
	switch {
	case reached(s.Calls, s.Policy.MaxCalls):
		s.end(CallCap)
	case reached(s.Tokens, s.Policy.MaxTokens):
		s.end(TokenCap)
	case s.Job.Item.ID == "" && reached(len(s.Taken), s.Policy.MaxItems):
		s.end(ItemCap)
	}
}

// advanceJob tidies up after the last attempt, and then starts another or lets the item go.
func (s *State) advanceJob() Command {
	job := &s.Job
	// The call cap outranks the failure limit: a run that used just the calls it was given has ended as asked.
	stuck := (job.Failures >= s.Policy.MaxAttempts || job.Hopeless) && !job.Done && s.Ending != CallCap && s.Ending != StopCondition
	leaving := job.Done || stuck || s.Ending != ""

	switch {
	case job.Dirty && !s.Policy.KeepFailed && (leaving || !job.Repair && !job.Resume):
		job.Dirty, job.Repair, job.Resume = false, false, false
		s.Gate.Suspect = true
		return s.start(Shelving, Shelve{Why: job.Last})
	case job.Dirty && job.Resume && !job.Saved && !leaving:
		job.Saved = true
		return s.start(Shelving, Shelve{Keep: true, Why: job.Last})
	case job.Attempt.Open:
		return s.start(Recording, Record{Outcome: job.Attempt.Outcome})
	case leaving:
		return s.release(stuck)
	}

	if job.Terms.GateOnly {
		job.Terms.GateOnly, job.Attempt = false, Attempt{Open: true, GateOnly: true}
		return s.start(Working, Work{Item: job.Item, Number: job.Failures + 1, Gate: s.Gate, GateOnly: true})
	}
	agent, pause := s.readyAgent()
	if pause != nil {
		if command := s.wait(pause); command != nil {
			return command
		}
		return s.advanceJob()
	}
	if g := s.Gate; !job.Dirty && !job.Terms.SkipGate && (!g.Probed || g.Mode == GateBinding && g.Suspect && !g.Red) {
		return s.start(Probing, Probe{Gate: g})
	}
	job.Attempt = Attempt{Open: true, Agent: agent}
	return s.start(Working, Work{Item: job.Item, Number: job.Failures + 1, Agent: agent, Gate: s.Gate, Repair: job.Repair, Resume: job.Resume})
}

func (s *State) release(stuck bool) Command {
	job := s.Job
	if job.Last == Withdrawn {
		// It is no failure, but an agent that only ever splits its tasks must not be paid without end.
		if s.Withdrawals++; s.Withdrawals > s.Policy.MaxStuck {
			s.end(NoProgress)
		} else if job.Dirty {
			s.end(WorkKept)
		}
	} else if job.Done {
		s.StuckStreak, s.Withdrawals = 0, 0
	}
	if stuck {
		s.Stuck++
		s.StuckStreak++
		s.Gate.Suspect = true
		s.Pause = Pause{} // the next item owes nothing to this one's errors
		switch {
		case job.Dirty:
			s.end(WorkKept)
		case s.StuckStreak >= s.Policy.MaxStuck:
			s.end(TooManyStuck)
		case s.Gate.Mode == GateBinding && s.Gate.Red && !job.Terms.SkipGate:
			s.end(GateStaysRed)
		}
	}
	return s.start(Releasing, Release{Item: job.Item, Stuck: stuck, Kept: job.Dirty})
}

func (s *State) finish() Command {
	switch {
	case s.Push.Running:
		return nil
	case s.Push.Failed && !s.Push.Retried && !s.hurried():
		s.Push.Running, s.Push.Retried = true, true
		return Push{}
	default:
		return s.start(Ended, End{Ending: s.Ending})
	}
}
