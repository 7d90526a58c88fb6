package core

import "slices"

// maxLosses is how many workers an item may lose before it is stuck, since the item itself may be what kills them.
const maxLosses = 4

func (j *Job) overBudget() bool {
	return j.Options.Budget > 0 && j.Fresh+j.Live.Tokens.Fresh() >= j.Options.Budget
}

// retriesGate reports whether the open attempt only tests again some work whose failure has been counted already.
func (j *Job) retriesGate() bool { return j.Attempt.GateOnly && !j.Options.Unjudged }

// worked takes in the end of the agent's part of an attempt.
func (s *State) worked(job *Job, w Worked) {
	s.Used = s.Used.Plus(w.Usage)
	job.Fresh += w.Usage.Tokens.Fresh()
	job.Dirty = w.Changed
	job.Saved = false
	job.Options.GateOnly = job.Options.GateOnly && w.Outcome == Lost
	job.Attempt.Stop = w.Stop
	job.Attempt.Reviewed = w.Reviewed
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
		job.Hopeless = !s.Policy.Steps // the task has had its one retry, or would gain nothing by one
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
		job.Pause = s.refusedFor(r.Outcome, r.Reset, a.Reviews)
		a.Stalled = true
		a.Reviews++
	case r.Outcome == Refused || r.Outcome == SetAside:
		job.Pause = s.backOff(len(job.Refusals) - 1)
		a.Stalled = true
	case r.Outcome == ReviewError && a.Reviews == 0:
		a.Reviews++ // a second review costs less than doing the work again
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
	reviewCannotRun := reviewDue && (s.Spent || a.Stalled && s.Ending != "")
	examineMustWait := examineDue && s.blocksTests() && !a.Entry.Queued
	reviewMustWait := !examineDue && reviewDue && s.blocksCalls()
	switch {
	case accepted && (a.Better || !s.Policy.Metric):
		return job.start(Landing, Land{JobRef: job.ref(), Proof: a.Proof, Batch: a.Entry.Batch})
	case s.Forced, cannotBeTested, reviewCannotRun:
		s.decide(job, Interrupted)
		return nil
	case accepted:
		return job.start(Measuring, Measure{job.ref()})
	case examineMustWait, reviewMustWait:
		return nil
	case examineDue:
		return job.start(Examining, Examine{JobRef: job.ref(), Gated: a.Proof != ""})
	case a.Stalled && job.Pause.isActive(s.Now):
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

// decide gives a job's attempt its outcome, takes the job out of the queue, and updates the counts.
func (s *State) decide(job *Job, outcome Outcome) {
	a := &job.Attempt
	s.endBatch(job)
	a.Outcome = outcome
	a.Entry = Entry{}
	job.Last = outcome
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
		job.Failures = 0 // the step passed the gate, so the run of failures is over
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
		job.Hopeless = false
		job.Repair = false
		job.Rounds = 0
		job.Fresh = 0
	case outcome.Counted():
		job.Fresh = 0
	}
}
