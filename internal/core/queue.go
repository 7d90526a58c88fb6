package core

import "slices"

// advanceQueue keeps each entry merged onto those ahead of it, and tests them all at once.
// An entry that has failed is taken to be at fault, so those behind it are built without it;
// the failure counts only when it comes to the head, where judge takes over.
func (s *State) advanceQueue() []Command {
	if len(s.Queue) == 0 {
		s.Tip = ""
	}
	var commands []Command
	onto, known := s.Tip, true
	for _, id := range s.Queue {
		job := s.job(id)
		a := &job.Attempt
		current := known && a.Entry.Merged && a.Entry.Onto == onto
		switch {
		case current, s.Forced:
		case job.Doing == Gating:
			commands = append(commands, job.cancelIf(true, Cancel{JobRef: job.ref()}))
		case job.Doing == Idle:
			a.requeue()
			if known {
				a.Entry.Onto = onto
				commands = append(commands, job.start(Merging, Merge{JobRef: job.ref(), Onto: onto}))
			}
		}
		known = current
		if known && !s.failing(a) {
			onto = a.Entry.Candidate
		}
	}
	return commands
}

// requeue forgets all that was found out about an entry on top of other work.
func (a *Attempt) requeue() {
	a.Entry = Entry{Queued: true}
	a.GateRuns = 0
	a.Proof = ""
	a.Passed = ""
}

func (s *State) failing(a *Attempt) bool {
	switch v := a.Entry.Verdict; {
	case a.Entry.Candidate == "":
		return true
	case a.Proof != "" || s.Gate.Mode == GateAuto:
		return false
	case v != nil:
		return !v.Passed
	default:
		return a.GateRuns > 0
	}
}

// judgeEntry takes a queued attempt as far as its place allows.
func (s *State) judgeEntry(job *Job) Command {
	a := &job.Attempt
	atHead := s.Queue[0] == job.Item.ID && a.Entry.Onto == s.Tip
	switch {
	case !a.Entry.Merged:
		return nil
	case a.Entry.Candidate != "" && a.Entry.Verdict == nil && !job.Options.SkipGate:
		return s.startGate(job)
	case !atHead:
		return nil
	case a.Entry.Candidate == "":
		job.Contested = a.Entry.Conflicts
		s.decide(job, Conflict)
		return nil
	case job.Options.SkipGate:
		a.Proof = Untested
	default:
		verdict := *a.Entry.Verdict
		a.Entry.Verdict = nil
		s.judged(job, verdict)
		if a.Proof == Flaky {
			s.oneGateAtATime()
		}
	}
	if a.Outcome != "" {
		return nil
	}
	return s.judge(job)
}

// yields reports whether a job's repair must wait for that of another with a conflict in the same file.
// Side by side, only one of them could land, and the rest would have used an attempt for nothing.
func (s *State) yields(job *Job) bool {
	if len(job.Contested) == 0 || job.Slot > 0 || job.Attempt.Open {
		return false
	}
	contested := func(path string) bool { return slices.Contains(job.Contested, path) }
	return slices.ContainsFunc(s.Jobs, func(other Job) bool {
		return other.Attempt.Open && slices.ContainsFunc(other.Contested, contested)
	})
}

// startGate tests an entry if there is room. The re-run of a failed gate runs alone, since suites may share a port.
func (s *State) startGate(job *Job) Command {
	limit := s.Policy.GateJobs
	for _, id := range s.Queue {
		other := s.job(id)
		a := other.Attempt
		if other == job {
			break
		}
		// The room goes to those ahead, whose verdicts are needed first.
		if a.GateRuns > 0 && a.Proof == "" || other.Doing == Idle && a.Entry.Candidate != "" && a.Entry.Verdict == nil && a.Proof == "" && !other.Options.SkipGate {
			return nil
		}
	}
	if job.Attempt.GateRuns > 0 {
		limit = 1
	}
	if s.count(Gating) >= limit || s.Checking.Doing != Idle || s.probeIsDue() {
		return nil
	}
	slot := 1
	for slices.ContainsFunc(s.Jobs, func(other Job) bool { return other.Attempt.Entry.GateSlot == slot }) {
		slot++
	}
	job.Attempt.Entry.GateSlot = slot
	return job.start(Gating, Test{JobRef: job.ref(), Gate: s.Gate, Slot: slot, Rerun: job.Attempt.GateRuns > 0})
}

// oneGateAtATime follows a gate that passed only when it ran alone. Other failures may have had the same cause.
func (s *State) oneGateAtATime() {
	if s.Policy.GateJobs == 1 || s.Policy.Fleet {
		return
	}
	s.Policy.GateJobs = 1
	for i := range s.Jobs {
		if entry := &s.Jobs[i].Attempt.Entry; entry.Verdict != nil && !entry.Verdict.Passed {
			entry.Verdict = nil
		}
	}
}
