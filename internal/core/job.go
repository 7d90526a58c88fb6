package core

import (
	"cmp"
	"slices"
)

func (j *Job) ref() JobRef { return JobRef{j.Item.ID} }

// advance picks the command for a job that has none under way. It returns nil while the job waits for others.
func (s *State) advance(job *Job) Command {
	if a := &job.Attempt; a.Open && a.Outcome == "" {
		if command := s.judge(job); a.Outcome == "" {
			return command
		}
		s.checkCaps()
	}

	// The call cap outranks the failure limit: a run that used just the calls it was given has ended as asked.
	asAsked := s.Policy.Steps && s.Ending == CallCap || s.Ending == StopCondition
	stuck := (job.Failures >= s.Policy.MaxAttempts || job.Hopeless) && !job.Done && !asAsked
	leaving := job.Done || stuck || s.Ending != ""
	nextAttemptUsesWork := !leaving && (job.Repair || job.Resume)
	switch {
	case job.Dirty && !s.Policy.KeepFailed && !nextAttemptUsesWork:
		job.Dirty = false
		job.Repair = false
		job.Resume = false
		s.Gate.Suspect = s.Gate.Suspect || s.Policy.Serial
		return job.start(Shelving, Shelve{JobRef: job.ref(), Why: job.Last})
	case job.Dirty && job.Resume && !job.Saved && !leaving:
		job.Saved = true
		return job.start(Shelving, Shelve{JobRef: job.ref(), Keep: true, Why: job.Last})
	case job.Attempt.Open:
		a := job.Attempt
		return job.start(Recording, Record{JobRef: job.ref(), Outcome: a.Outcome, AtCap: a.Outcome == Interrupted && s.Ending.cutsCalls(), Overtaken: a.Overtaken})
	case leaving:
		return s.release(job, stuck)
	default:
		return s.startAttempt(job)
	}
}

// startAttempt opens the job's next attempt, or has the job wait out a pause.
// It returns nil while the job cannot start.
func (s *State) startAttempt(job *Job) Command {
	if s.Held || s.blocksCalls() || s.waitsForOtherRepair(job) || !s.takeSlot(job) {
		return nil
	}
	work := Work{JobRef: job.ref(), Number: job.Failures + 1, Slot: job.Slot, Gate: s.Gate, GateOnly: job.Options.GateOnly}
	if work.GateOnly {
		if job.Options.Unjudged && !s.mayOpenAttempt(job) {
			return nil
		}
		job.Attempt = Attempt{Open: true, GateOnly: true}
		return job.start(Working, work)
	}

	agent, pause := s.ReadyAgent()
	if job.Pause.isActive(s.Now) {
		pause = &job.Pause
	}
	if pause != nil {
		return s.wait(job, *pause)
	}
	if !s.mayOpenAttempt(job) || !s.takeShare(job) {
		return nil
	}
	job.Attempt = Attempt{Open: true, Agent: agent}
	work.Agent = agent
	work.Repair = job.Repair
	work.Resume = job.Resume
	return job.start(Working, work)
}

// mayOpenAttempt reports whether an attempt that counts may start: the branch has been checked, and the cap on calls has room.
func (s *State) mayOpenAttempt(job *Job) bool {
	// While the gate or a hook fails on the branch, only the first item is paid to try to fix that.
	redForOthers := job != &s.Jobs[0] && (s.Gate.HookRed || s.mustFixGate(job))
	branchUnknown := s.needsProbe(job) || s.Checking.Doing != Idle || s.Policy.Metric && !s.Measured
	return !branchUnknown && !redForOthers && !reached(s.Calls+s.countUndecided(), s.Policy.MaxCalls)
}

func (s *State) countUndecided() (n int) {
	for i := range s.Jobs {
		if a := &s.Jobs[i].Attempt; a.Open && a.Outcome == "" {
			n++
		}
	}
	return n
}

// mustFixGate reports whether a job's work can land only by making a failing gate pass.
func (s *State) mustFixGate(job *Job) bool {
	return s.Gate.Mode == GateBinding && s.Gate.Red && !job.Options.SkipGate && !s.Policy.AllowKnownFailures
}

// takeSlot gives a job the first slot that is free, unless it has one.
func (s *State) takeSlot(job *Job) bool {
	if job.Slot == 0 {
		job.Slot = s.freeNumber(func(other *Job) int { return other.Slot })
		if job.Slot > s.Policy.Slots {
			job.Slot = 0
		}
	}
	if first := &s.Jobs[0]; job.Slot == 0 && job == first {
		// Jobs that wait for the first item to fix the gate must not keep that item from getting a slot.
		hasUnusedSlot := func(other Job) bool { return other.Slot > 0 && other.Doing == Idle && !other.Attempt.Open }
		if i := slices.IndexFunc(s.Jobs, hasUnusedSlot); i > 0 {
			first.Slot = s.Jobs[i].Slot
			s.Jobs[i].Slot = 0
		}
	}
	return job.Slot > 0
}

// freeNumber returns the lowest number from 1 that no job has.
func (s *State) freeNumber(of func(*Job) int) int {
	taken := make([]bool, len(s.Jobs)+1)
	for i := range s.Jobs {
		if n := of(&s.Jobs[i]); n > 0 && n <= len(taken) {
			taken[n-1] = true
		}
	}
	return slices.Index(taken, false) + 1
}

// Closing returns the commands that follow a job's successful Land. No other event can change them.
func Closing(id ItemID) []Command {
	return []Command{Record{JobRef: JobRef{id}, Outcome: Landed}, Release{JobRef: JobRef{id}}}
}

// release gives the job's item back to its source, and ends the run if the way that the item went calls for that.
func (s *State) release(job *Job, stuck bool) Command {
	switch {
	case job.Dirty && (stuck || job.Done):
		s.end(WorkKept)
	case job.Last == Parked && s.Policy.Steps:
		s.end(QuestionOpen)
	}
	forgiven := stuck && job.AsAtStart && !s.Policy.Steps
	switch {
	case forgiven && job.Last == HookFailed:
		s.end(HookStaysRed)
	case forgiven:
		s.end(GateStaysRed)
	case stuck:
		s.Gate.Suspect = true
		if s.noteStuck(job.Failure) {
			s.end(TooManyStuck)
		} else if s.mustFixGate(job) {
			s.end(GateStaysRed)
		}
	case job.Last == Withdrawn:
		// A withdrawal is no failure, but an agent that only ever splits its tasks must not be paid without end.
		s.Fruitless++
		if s.Fruitless > cmp.Or(s.Policy.MaxStuckAlike, s.Policy.MaxStuck)*s.Policy.Slots {
			s.end(NoProgress)
		}
	case job.Last == Landed:
		s.Fruitless = 0
		if s.Ending != TooManyStuck { // the summary of such a run quotes these counts
			s.StuckStreak = 0
			s.StuckAlike = 0
		}
	}
	return job.start(Releasing, Release{
		JobRef: job.ref(), Stuck: stuck && !forgiven, Forgiven: forgiven, Kept: job.Dirty, OverBudget: stuck && job.overBudget() && job.Last != OverBudget,
	})
}
