package core

import "slices"

// advanceQueue keeps each entry merged onto the entries ahead of it, so that its gate tests all of them.
// The entries behind a failed one are merged without it.
// The failure counts only once its entry is at the head of the queue.
func (s *State) advanceQueue() []Command {
	if len(s.Queue) == 0 {
		s.Tip = ""
	}
	var commands []Command
	onto, known := s.Tip, true
	for _, job := range s.entries() {
		a := &job.Attempt
		current := known && a.Entry.Merged && a.Entry.Onto == onto
		switch {
		case current, s.Forced:
		case job.Doing == Gating:
			commands = append(commands, job.cancelIf(true, Cancel{JobRef: job.ref()}))
		case job.Doing == Idle && len(a.Entry.Batch) > 0:
			s.requeueBatch(job)
			return append(commands, s.advanceQueue()...) // the batch's other entries are idle again, and need a turn
		case job.Doing == Idle:
			a.requeue()
			if known {
				a.Entry.Onto = onto
				commands = append(commands, job.start(Merging, Merge{JobRef: job.ref(), Onto: onto}))
			}
		}
		if s.Policy.Separate {
			continue
		}
		known = current
		if known && !s.failing(a) {
			onto = a.Entry.Candidate
		}
	}
	return append(commands, s.cancelSlowedGates()...)
}

// entries returns the jobs of the queue, in its order.
func (s *State) entries() []*Job {
	places := make(map[ItemID]int, len(s.Queue))
	for place, id := range s.Queue {
		places[id] = place
	}
	entries := make([]*Job, len(s.Queue))
	for i := range s.Jobs {
		if job := &s.Jobs[i]; job.Attempt.Entry.Queued {
			entries[places[job.Item.ID]] = job
		}
	}
	return entries
}

// countWaiting counts the jobs whose work has left its slot for the gate.
func (s *State) countWaiting() int {
	n := len(s.Queue)
	for i := range s.Jobs {
		if s.Jobs[i].Attempt.Entry.Solo {
			n++
		}
	}
	return n
}

// requeue forgets an attempt's merge and the gate's verdicts on it, so that it is merged and tested afresh.
func (a *Attempt) requeue() {
	a.Entry = Entry{Queued: true}
	a.GateRuns = 0
	a.Flaked = false
	a.Proof = ""
	a.Passed = ""
}

// failing reports whether an entry conflicts or is thought to fail, so that the entries behind it leave it out.
func (s *State) failing(a *Attempt) bool {
	switch v := a.Entry.Verdict; {
	case a.Entry.Candidate == "":
		return true
	case a.Proof != "" || s.Gate.Mode == GateAuto:
		return false
	case v != nil:
		return !v.Passed && !a.Entry.Failure.InBatch
	default:
		return a.rechecks()
	}
}

// judgeEntry returns the next command for a queued attempt, or nil if the attempt must wait for the entries ahead.
func (s *State) judgeEntry(job *Job) Command {
	a := &job.Attempt
	head := s.job(s.Queue[0])
	atHead := (head == job || slices.Contains(a.Entry.Batch, head.Item.ID)) && head.Attempt.Entry.Onto == s.Tip
	// With gates on several machines, a failure is checked before its entry comes to the head.
	mayRecheckEarly := !atHead && s.gatesRunOnSeparateMachines() && s.branchIsGreen()
	hasFailed := a.Entry.Verdict != nil && !a.Entry.Verdict.Passed
	switch {
	case !a.Entry.Merged:
		return nil
	case a.Entry.Candidate != "" && a.Entry.Verdict == nil && !job.Options.SkipGate:
		return s.startGate(job)
	case mayRecheckEarly && hasFailed && s.recheck(job, *a.Entry.Verdict):
		a.Entry.Verdict = nil
	case !atHead:
		return nil
	case a.Entry.Candidate == "":
		s.noteConflict(job)
		return nil
	case job.Options.SkipGate:
		a.Proof = Untested
	default:
		s.takeVerdict(job)
	}
	if a.Outcome != "" {
		return nil
	}
	return s.judge(job)
}

// maxOvertakes bounds the free repairs of a job whose conflicts are always renewed by faster jobs.
const maxOvertakes = 5

// noteConflict ends an attempt whose work does not merge.
// An attempt that has resolved one conflict and then meets a new one does not count as a failure.
func (s *State) noteConflict(job *Job) {
	if job.Last == Conflict && job.Overtakes < maxOvertakes {
		job.Overtakes++
		job.Attempt.Overtaken = true
	}
	job.Contested = job.Attempt.Entry.Conflicts
	s.decide(job, Conflict)
}

// waitsForOtherRepair reports whether a job's repair must wait for another job that has a conflict in the same file.
// If they ran side by side only one could land, and the other would use an attempt for nothing.
func (s *State) waitsForOtherRepair(job *Job) bool {
	if len(job.Contested) == 0 || job.Slot > 0 || job.Attempt.Open {
		return false
	}
	contested := func(path string) bool { return slices.Contains(job.Contested, path) }
	return slices.ContainsFunc(s.Jobs, func(other Job) bool {
		return other.Attempt.Open && slices.ContainsFunc(other.Contested, contested)
	})
}
