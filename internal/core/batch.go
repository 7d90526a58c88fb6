package core

import "slices"

// mayBatch reports whether one gate may test several entries at once.
// On a branch that fails, a batch's verdict would say nothing.
func (s *State) mayBatch() bool {
	p := s.Policy
	return !p.GateEach && !p.Serial && !p.Fleet && !p.Separate && s.branchIsGreen()
}

// batching reports whether the queue is tested in batches, with one gate at a time.
func (s *State) batching() bool {
	return s.mayBatch() && (s.Pace.Contended || s.Policy.GateJobs == 1 && s.Pace.Alone >= SlowGate)
}

// startBatch tests the first untested entry together with the entries behind it, up to the limit on a batch's size.
// After a batch has failed, it tests the first half of that batch.
func (s *State) startBatch() Command {
	var batch []*Job
	limit := s.Pace.batchLimit()
gather:
	for _, job := range s.untested() {
		a := &job.Attempt
		switch isReady := a.Entry.Merged && job.Doing == Idle; {
		case !isReady && len(batch) < limit:
			return nil // the entry is being merged, and is worth waiting for
		case !isReady:
			break gather
		case s.failing(a):
		case a.Entry.Verdict != nil && !a.Entry.Verdict.Passed:
			batch = batch[:(len(batch)+1)/2]
			break gather
		case a.Entry.Verdict != nil || job.needsOwnGate():
			break gather
		default:
			batch = append(batch, job)
		}
	}
	batch = batch[:min(len(batch), limit)]
	last := batch[len(batch)-1]
	last.Attempt.Entry.Batch = nil
	for _, member := range batch[:len(batch)-1] {
		member.Doing = Batched
		last.Attempt.Entry.Batch = append(last.Attempt.Entry.Batch, member.Item.ID)
	}
	return s.test(last)
}

// untested returns the entries behind any that is landing, so that the next gate need not wait for the landing.
func (s *State) untested() []*Job {
	entries := s.entries()
	return entries[slices.IndexFunc(entries, func(job *Job) bool { return job.Doing == Landing })+1:]
}

// needsOwnGate reports whether a job must stay out of batches: it skips the gate, or a review may still refuse it after a pass.
func (j *Job) needsOwnGate() bool { return j.Options.SkipGate || j.Attempt.AfterGate }

// endBatch ends the batch whose last entry is the given job, and returns the batch's other jobs.
func (s *State) endBatch(last *Job) (members []*Job) {
	for _, id := range last.Attempt.Entry.Batch {
		member := s.job(id)
		member.Doing = Idle
		members = append(members, member)
	}
	last.Attempt.Entry.Batch = nil
	return members
}

// requeueBatch has each job of a batch merged and tested afresh, after the batch could not land.
func (s *State) requeueBatch(last *Job) {
	for _, job := range append(s.endBatch(last), last) {
		job.Attempt.requeue()
	}
}

// cancelSlowedGates cancels gates that slow each other, where one batch would finish sooner than they would.
func (s *State) cancelSlowedGates() (commands []Command) {
	if !s.batching() || s.count(Gating) < 2 {
		return nil
	}
	untested := slices.DeleteFunc(s.entries(), func(job *Job) bool { return job.Attempt.Entry.Verdict != nil || job.Attempt.Proof != "" })
	if len(untested) <= 2 {
		return nil
	}
	for _, job := range untested {
		commands = append(commands, job.cancelIf(job.Doing == Gating, Cancel{JobRef: job.ref()}))
	}
	return commands
}

// BatchOf lists the other jobs that a command stands for.
func BatchOf(command Command) []ItemID {
	switch c := command.(type) {
	case Test:
		return c.Batch
	case Land:
		return c.Batch
	default:
		return nil
	}
}
