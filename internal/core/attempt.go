package core

import "slices"

// maxLosses ends the attempts at an item that may itself be what kills its workers.
const maxLosses = 4

func (j *Job) overBudget() bool {
	return j.Options.Budget > 0 && j.Fresh+j.Live.Tokens.Fresh() >= j.Options.Budget
}

// retriesGate reports whether the open attempt tests work again whose failure has been counted already.
func (j *Job) retriesGate() bool { return j.Attempt.GateOnly && !j.Options.Unjudged }

func (s *State) worked(job *Job, w Worked) {
	s.Used = s.Used.Plus(w.Usage)
	job.Fresh += w.Usage.Tokens.Fresh()
	job.Dirty, job.Saved = w.Changed, false
	job.Options.GateOnly = job.Options.GateOnly && w.Outcome == Lost
	job.Attempt.Stop, job.Attempt.Reviewed = w.Stop, w.Reviewed
	job.Attempt.ExamineDue = w.Examine
	w.Outcome = s.noteRefusal(job, w.Outcome, w.Refusal)
	if !job.Attempt.GateOnly {
		s.pauseAfter(job, w)
	}
	switch {
	case job.Attempt.Cut != "":
		s.decide(job, job.Attempt.Cut)
	case w.Outcome == NoChange && w.Stop:
		s.decide(job, Finished)
	case w.Outcome == NoChange && w.Learned && job.Learned < s.Policy.MaxLearned:
		job.Learned++
		s.decide(job, Learned)
	case w.Outcome == NoChange && (w.DoneBefore || job.Last == NoChange):
		s.decide(job, NoChange)
		job.Hopeless = !s.Policy.Steps // it has had its one retry, or would gain nothing by one
	case w.Outcome != "":
		s.decide(job, w.Outcome)
		job.AsAtStart = w.AsAtStart
		s.Gate.HookRed = s.Gate.HookRed || w.AsAtStart
	}
}

func (s *State) examined(job *Job, e Examined) {
	a := &job.Attempt
	a.ExamineDue = e.Again
	a.AfterGate = e.AfterGate
	a.Suspect = e.Suspect
	a.ReviewCalled = e.Review
	a.Reviewed = a.Reviewed && !e.Review
	if e.Outcome != "" {
		s.decide(job, e.Outcome)
	}
}

func (s *State) reviewed(job *Job, r Reviewed) {
	s.Used = s.Used.Plus(r.Usage)
	job.Fresh += r.Usage.Tokens.Fresh()
	a := &job.Attempt
	r.Outcome = s.noteRefusal(job, r.Outcome, r.Refusal)
	switch {
	case r.Outcome == "":
		a.Reviewed = true
	case r.Outcome == NeedsFixes && job.Rounds < s.Policy.ReviewRounds:
		job.Rounds++
		s.decide(job, NeedsFixes)
	case r.Outcome == NeedsFixes:
		s.decide(job, ReviewFailed)
	case r.Outcome == ShareSpent: // the review is still due
	case r.Outcome == Limited || r.Outcome == Unavailable:
		job.Pause, a.Stalled = s.refusedFor(r.Outcome, r.Reset, a.Reviews), true
		a.Reviews++
	case r.Outcome == Refused || r.Outcome == SetAside:
		job.Pause = s.backOff(len(job.Refusals) - 1)
		a.Stalled = true
	case r.Outcome == ReviewError && a.Reviews == 0:
		a.Reviews++ // a second review costs less than the work that it would save
	default:
		s.decide(job, r.Outcome)
	}
}

func (s *State) measured(job *Job, m Measured) {
	switch {
	case m.Cancelled:
		s.decide(job, Interrupted)
	case !m.Better:
		s.decide(job, NoGain)
		s.Fruitless++
		if reached(s.Fruitless, s.Policy.MaxNoGain) {
			s.end(NoProgress)
		}
	default:
		job.Attempt.Better = true
		job.Attempt.OnTarget = m.OnTarget
	}
}

// judge takes finished work through its evidence, its review, the gate and the metric to the branch.
// It returns nil once the attempt is decided, and while it waits in the queue.
func (s *State) judge(job *Job) Command {
	a := &job.Attempt
	evidenceWaits := a.AfterGate && a.Proof == ""
	examineDue := a.ExamineDue && !evidenceWaits
	reviewDue := !a.Reviewed && !a.Suspect && (job.Options.Review || a.ReviewCalled && !evidenceWaits)
	accepted := a.Proof != "" && !examineDue && !reviewDue
	cannotBeTested := s.BranchFails && a.Proof == "" && (a.Entry.Queued || a.Entry.Solo)
	switch {
	case accepted && (a.Better || !s.Policy.Metric):
		return job.start(Landing, Land{JobRef: job.ref(), Proof: a.Proof, Batch: a.Entry.Batch})
	case s.Forced, cannotBeTested, reviewDue && (s.Spent || a.Stalled && s.Ending != ""):
		s.decide(job, Interrupted)
		return nil
	case accepted:
		return job.start(Measuring, Measure{job.ref()})
	case examineDue && s.holdsTests() && !a.Entry.Queued, !examineDue && reviewDue && s.holdsCalls():
		return nil
	case examineDue:
		return job.start(Examining, Examine{JobRef: job.ref(), Gated: a.Proof != ""})
	case a.Stalled && job.Pause.holds(s.Now):
		return s.wait(job, job.Pause)
	case reviewDue && !s.takeShare(job):
		return nil
	case reviewDue:
		a.Stalled = false
		return job.start(Reviewing, Review{JobRef: job.ref(), Again: a.Reviews > 0})
	case a.Entry.Solo:
		return s.judgeSolo(job)
	case a.Entry.Queued:
		return s.judgeEntry(job)
	default:
		return job.start(Joining, Join{job.ref()})
	}
}

// decide closes the question of a job's attempt, and does the counting.
func (s *State) decide(job *Job, outcome Outcome) {
	a := &job.Attempt
	s.disband(job)
	a.Outcome, a.Entry, job.Last = outcome, Entry{}, outcome
	job.AsAtStart = false
	s.Queue = slices.DeleteFunc(s.Queue, func(id ItemID) bool { return id == job.Item.ID })

	job.Done = slices.Contains([]Outcome{Landed, Finished, Withdrawn, Declined, Parked}, outcome)
	hasNothingToResume := (outcome == Lost || outcome == SetAside) && !job.Dirty || outcome == Refused && !job.Resume
	job.Resume = outcome.CutShort() && !hasNothingToResume
	job.Repair = job.Dirty && (job.Repair || outcome.Repairable()) && outcome != NoGain
	if outcome.Counted() && !job.retriesGate() {
		s.Calls++
	}
	if outcome.Failed() && !job.retriesGate() && !a.Overtaken {
		job.Failures++
	} else if outcome == NoGain {
		job.Failures = 0 // the step was sound, if of no use
		job.Learned = 0
	}
	if outcome == Rejected {
		s.end(PermanentError)
	}
	if outcome == Lost {
		job.Losses++
	}
	if a.OnTarget && outcome == Landed {
		s.end(TargetMet)
	}
	// Refused work does not meet the stop condition, whatever the agent says of it.
	if a.Stop && (outcome == Landed || outcome == Finished || outcome == GaveUp && !job.Repair) {
		s.end(StopCondition)
	}

	job.Hopeless = outcome == ReviewFailed || outcome == ReviewError || outcome == OverBudget || job.Losses >= maxLosses
	switch {
	case !s.Policy.Steps:
		job.Hopeless = job.Hopeless || job.overBudget()
	case job.Hopeless:
		job.Hopeless, job.Repair, job.Rounds, job.Fresh = false, false, 0, 0
	case outcome.Counted():
		job.Fresh = 0
	}
}
