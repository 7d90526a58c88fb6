package core

func (s *State) spending(tokens Tokens) []Command {
	switch job := &s.Job; {
	case reached(s.Tokens+tokens.Total(), s.Policy.MaxTokens):
		return s.halt(Halt{Ending: TokenCap, Force: true})
	case s.Doing == Working && job.overBudget(tokens.Fresh()):
		job.Attempt.OverBudget = true
		return []Command{Cancel{}}
	default:
		return nil
	}
}

func (j *Job) overBudget(more int64) bool {
	return j.Terms.Budget > 0 && j.Spent+more >= j.Terms.Budget
}

func (s *State) worked(w Worked) {
	s.Tokens += w.Tokens.Total()
	job := &s.Job
	job.Spent += w.Tokens.Fresh()
	job.Dirty, job.Saved = w.Changed, false
	job.Attempt.Stop, job.Attempt.Reviewed = w.Stop, w.Reviewed
	s.pauseAfter(w)
	switch {
	case job.Attempt.OverBudget:
		s.decide(OverBudget)
	case w.Outcome == NoChange && w.Stop:
		s.decide(Finished)
	case w.Outcome == NoChange && (w.DoneBefore || job.Last == NoChange):
		s.decide(NoChange)
		job.Hopeless = !s.Policy.Steps // it has had its one retry, or would gain nothing by one
	case w.Outcome != "":
		s.decide(w.Outcome)
	}
}

func (s *State) reviewed(r Reviewed) {
	s.Tokens += r.Tokens.Total()
	job, a := &s.Job, &s.Job.Attempt
	switch {
	case r.Outcome == "":
		a.Reviewed = true
	case r.Outcome == NeedsFixes && job.Rounds < s.Policy.ReviewRounds:
		job.Rounds++
		s.decide(NeedsFixes)
	case r.Outcome == NeedsFixes:
		s.decide(ReviewFailed)
	case r.Outcome == Limited || r.Outcome == Unavailable:
		s.Pause, a.Stalled = s.refusedFor(r.Outcome, r.Reset, a.Reviews), true
		a.Reviews++
	case r.Outcome == ReviewError && a.Reviews == 0:
		a.Reviews++ // a second review costs less than the work that it would save
	default:
		s.decide(r.Outcome)
	}
}

func (s *State) judged(v Verdict) {
	a := &s.Job.Attempt
	switch {
	case v.Cancelled:
		s.decide(Interrupted)
	case v.Passed:
		s.Gate = Gate{Mode: GateBinding, Command: v.Command, Probed: true}
		a.Proof = Tested
		if a.GateRuns > 0 {
			a.Proof = Flaky
		}
	case s.Gate.Mode == GateAuto:
		s.Gate.Red = v.Command != ""
		a.Proof = Untested
	case v.Skip:
		a.Proof = Untested
	case v.CannotStart && a.GateOnly:
		s.end(GateCannotStart)
		s.decide(Interrupted)
	case v.Rerun:
		a.GateRuns++
	default:
		s.decide(GateFailed)
		s.Job.Hopeless = s.Job.Hopeless || v.Abort
	}
}

// judge takes finished work through its review and the gate to the branch. It returns nil once the attempt is decided.
func (s *State) judge() Command {
	job, a := &s.Job, &s.Job.Attempt
	switch {
	case a.Proof != "":
		return s.start(Landing, Land{Proof: a.Proof})
	case s.Forced || a.Stalled && s.Ending != "":
		s.decide(Interrupted)
		return nil
	case a.Stalled && s.Pause.Why != "":
		if command := s.wait(&s.Pause); command != nil {
			return command
		}
		return s.judge()
	case job.Terms.Review && !a.Reviewed:
		a.Stalled = false
		return s.start(Reviewing, Review{Again: a.Reviews > 0})
	case job.Terms.SkipGate:
		a.Proof = Untested
		return s.judge()
	default:
		return s.start(Gating, Test{Gate: s.Gate, Rerun: a.GateRuns > 0})
	}
}

// decide closes the question of the attempt under way, and does the counting.
func (s *State) decide(outcome Outcome) {
	job := &s.Job
	job.Attempt.Outcome, job.Last = outcome, outcome
	job.Done = outcome == Landed || outcome == Finished || outcome == Withdrawn || outcome == Declined
	job.Resume = outcome == Limited || outcome == Unavailable
	repairable := outcome == GateFailed || outcome == HookFailed || outcome == Protected || outcome == NeedsFixes
	job.Repair = job.Dirty && (job.Repair || repairable)
	if outcome.Counted() && !job.Attempt.GateOnly {
		s.Calls++
	}
	if outcome.Failed() && !job.Attempt.GateOnly {
		job.Failures++
	}
	if outcome == Rejected {
		s.end(PermanentError)
	}
	// Refused work does not meet the stop condition, whatever the agent says of it.
	if job.Attempt.Stop && (job.Done || outcome == GaveUp && !job.Repair) {
		s.end(StopCondition)
	}

	job.Hopeless = outcome == ReviewFailed || outcome == ReviewError || outcome == OverBudget
	switch {
	case !s.Policy.Steps:
		job.Hopeless = job.Hopeless || job.overBudget(0)
	case job.Hopeless:
		job.Hopeless, job.Repair, job.Rounds, job.Spent = false, false, 0, 0
	case outcome.Counted():
		job.Spent = 0
	}
}
