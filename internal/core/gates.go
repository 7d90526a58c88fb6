package core

import "cmp"

// startGate tests a job's entry if its turn has come and the limit on gates allows. Otherwise it returns nil.
func (s *State) startGate(job *Job) Command {
	a := &job.Attempt
	atHead := s.Queue[0] == job.Item.ID
	batching := s.batching()
	// Suites may share a port, so on one machine a re-run has no other tests beside it.
	alone := a.rechecks() && !s.gatesRunOnSeparateMachines()
	limit := s.Policy.GateJobs
	if alone || batching || s.needsTimingAlone() {
		limit = 1
	}
	switch {
	case !atHead && a.Suspect, s.count(Gating) >= limit, s.probeBlocksGates(), batching && s.untested()[0] != job:
		return nil
	case alone && s.blocksTests() && s.count(Examining) > 0, a.NeedsQuiet && s.count(Working, Reviewing) > 0:
		return nil
	case batching && !a.rechecks() && !job.needsOwnGate():
		return s.startBatch()
	case s.entryAheadNeedsGate(job):
		return nil
	default:
		return s.test(job)
	}
}

// needsTimingAlone reports whether one gate should run alone so that it can be timed.
// That is due when the queue is backing up, and the only time on record is the first gate's, which had caches to fill.
func (s *State) needsTimingAlone() bool {
	return s.mayBatch() && !s.Pace.Warm && s.Pace.Beside >= SlowGate && len(s.Queue) > s.Policy.GateJobs+s.Policy.Slots/2
}

// entryAheadNeedsGate reports whether an entry ahead of a job's is due for a gate, and so should get the next free one.
func (s *State) entryAheadNeedsGate(job *Job) bool {
	spare := s.gatesRunOnSeparateMachines()
	for i, other := range s.entries() {
		a := &other.Attempt
		if other == job {
			break
		}
		isDue := other.Doing == Idle && a.Entry.Candidate != "" && a.Entry.Verdict == nil && a.Proof == "" && !other.Options.SkipGate && !a.Suspect
		if isDue || a.rechecks() && !spare && (i == 0 || !a.Suspect) {
			return true
		}
	}
	return false
}

func (s *State) probeBlocksGates() bool { return s.Checking.Doing != Idle || s.probeIsDue() }

// test runs the gate on a job's candidate, in the first slot that is free.
func (s *State) test(job *Job) Command {
	a := &job.Attempt
	a.Entry.GateSlot = s.freeNumber(func(other *Job) int { return other.Attempt.Entry.GateSlot })
	a.Entry.Shared = false
	a.Entry.Crowded = false
	test := Test{
		JobRef: job.ref(), Gate: s.Gate, Slot: a.Entry.GateSlot, Batch: a.Entry.Batch,
		Rerun: a.rechecks(), Flaked: a.Flaked, LastAttempt: job.Failures+1 >= s.Policy.MaxAttempts, Branch: s.branchCheck(a),
	}
	if s.mayBatch() && !s.batching() {
		test.Patience = s.Pace.slowThreshold()
	}
	return job.start(Gating, test)
}

// gateEnded stores a gate's verdict in the job's entry, where it waits until the entry is at the head of the queue.
func (s *State) gateEnded(job *Job, v Verdict) {
	entry := &job.Attempt.Entry
	entry.GateSlot = 0
	if v.Cancelled {
		s.endBatch(job)
		return
	}
	entry.Verdict = &v
	entry.Candidate = cmp.Or(v.Rewritten, entry.Candidate)
	if !v.Passed {
		s.noteFailure(job, v)
		return
	}
	s.noteTime(*entry, v.Duration)
	if !entry.Shared {
		s.notePass()
	}
}

// takeVerdict acts on the verdict that an entry holds.
func (s *State) takeVerdict(job *Job) {
	a := &job.Attempt
	v := *a.Entry.Verdict
	a.Entry.Verdict = nil
	lostPortToOtherJob := v.Busy && a.rechecks() && a.Entry.Crowded && !s.Policy.Fleet
	switch {
	case v.Passed && v.KnownFailures:
		a.Proof = KnownFailures
	case v.Passed:
		s.Gate.Suspect = false
		s.Gate.Doubted = false
		a.Passed = v.Command
		a.Proof = Tested
		if v.RanNoTest {
			a.Proof = Untested
		} else if a.Flaked {
			a.Proof = Flaky
			s.oneGateAtATime()
		}
	case s.Gate.Mode == GateAuto:
		s.Gate.Red = v.Command != ""
		a.Proof = Untested
	case v.Skip:
		a.Proof = Untested
	case v.CannotStart && job.retriesGate():
		s.end(GateCannotStart)
		s.decide(job, Interrupted)
	case v.BranchFails, lostPortToOtherJob:
		s.excuseFailure(job)
	case !s.recheck(job, v):
		s.Pace.noteDecision(true)
		s.decide(job, GateFailed)
		job.Hopeless = job.Hopeless || v.Abort
		job.AsAtStart = v.AsAtStart
		job.GateFailure = v.Signature
	}
	if a.Proof != "" {
		a.Suspect = false
		a.NeedsQuiet = false
	}
}
