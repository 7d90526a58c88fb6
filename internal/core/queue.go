package core

import "slices"

// advanceQueue keeps each entry merged onto those ahead of it, so that a gate on one is a gate on all of them.
// An entry that has failed is taken to be at fault, so those behind it are built without it;
// the failure counts only when it comes to the head, where judge takes over.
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
			return append(commands, s.advanceQueue()...) // for those ahead that it has held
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

// requeue forgets all that was found out about an entry on top of other work.
func (a *Attempt) requeue() {
	a.Entry = Entry{Queued: true}
	a.GateRuns = 0
	a.Flaked = false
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
		return !v.Passed && !a.Entry.Failure.InBatch
	default:
		return a.rechecks()
	}
}

// judgeEntry takes a queued attempt as far as its place allows.
func (s *State) judgeEntry(job *Job) Command {
	a := &job.Attempt
	head := s.job(s.Queue[0])
	atHead := (head == job || slices.Contains(a.Entry.Batch, head.Item.ID)) && head.Attempt.Entry.Onto == s.Tip
	switch {
	case !a.Entry.Merged:
		return nil
	case a.Entry.Candidate != "" && a.Entry.Verdict == nil && !job.Options.SkipGate:
		return s.startGate(job)
	case !atHead && s.gatesAreApart() && s.branchIsGreen() && a.Entry.Verdict != nil && !a.Entry.Verdict.Passed && s.recheck(job, *a.Entry.Verdict):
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

// maxOvertakes bounds the repairs of a job that is slower than each of its rivals.
const maxOvertakes = 5

// noteConflict ends an attempt whose work does not merge. One that has resolved a conflict, only to meet another, has not failed for that.
func (s *State) noteConflict(job *Job) {
	if job.Last == Conflict && job.Overtakes < maxOvertakes {
		job.Overtakes++
		job.Attempt.Overtaken = true
	}
	job.Contested = job.Attempt.Entry.Conflicts
	s.decide(job, Conflict)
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
