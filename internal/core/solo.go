package core

// gatesRunOnSeparateMachines reports whether slow gates run on different machines, so that a re-run need not hold up the other gates.
func (s *State) gatesRunOnSeparateMachines() bool { return s.Policy.Fleet && s.Pace.Alone >= SlowGate }

// hasMachinesToSpare reports whether a fleet has idle gates, on which work can be tested alone before it joins the queue.
func (s *State) hasMachinesToSpare() bool {
	return s.gatesRunOnSeparateMachines() && !s.Policy.Separate && s.branchIsGreen() && s.count(Gating) < s.Policy.GateJobs
}

// join frees a job's slot and queues its work.
// A failure in the queue has every later entry tested again,
// so a fleet with machines to spare first tests the work alone on the branch.
func (s *State) join(job *Job) {
	job.Slot = 0
	if len(s.Queue) > 0 && !job.Options.SkipGate && s.hasMachinesToSpare() {
		job.Attempt.Entry.Solo = true
	} else {
		s.enqueue(job)
	}
	s.noteSourceChange() // tasks may have been added meanwhile
}

func (s *State) enqueue(job *Job) {
	job.Attempt.requeue()
	s.Queue = append(s.Queue, job.Item.ID)
}

// judgeSolo tests work by itself. It joins the queue once it has passed.
func (s *State) judgeSolo(job *Job) Command {
	a := &job.Attempt
	switch entry := a.Entry; {
	case !entry.Merged:
		return job.start(Merging, Merge{JobRef: job.ref()})
	case entry.Candidate == "":
		s.noteConflict(job)
		return nil
	case entry.Verdict == nil && s.count(Gating) >= s.Policy.GateJobs, entry.Verdict == nil && s.probeBlocksGates():
		return nil
	case entry.Verdict == nil:
		return s.test(job)
	}
	s.takeVerdict(job)
	if a.Proof != "" {
		s.enqueue(job)
	}
	if a.Outcome != "" {
		return nil
	}
	return s.judge(job)
}
