package core

import "slices"

// BranchCheck says whether and when a Test also runs the gate without the work, to learn whether the branch itself passes.
type BranchCheck string

// The checks of the branch.
const (
	NoCheck BranchCheck = ""
	// CheckFirst checks the branch before the re-run.
	// It suits a failure that other jobs may have caused, since such a cause can end at any time.
	CheckFirst BranchCheck = "first"
	CheckLast  BranchCheck = "last" // only if the re-run fails
	CheckOnly  BranchCheck = "only" // there is no re-run
)

// Failure is what other runs of the gate say about an entry's failed one.
type Failure struct {
	InBatch  bool // the gate tested a batch, so an entry ahead may be at fault
	Repeated bool // a larger batch had failed in the same way
	// PassedBetween says that the entries ahead passed between the larger batch's failure and this one.
	// PassedSince says that they have passed since this one.
	PassedBetween, PassedSince bool
}

func (s *State) branchIsGreen() bool {
	return s.Gate.Mode == GateBinding && s.Gate.Probed && !s.Gate.Red
}

// noteFailure keeps a failed verdict until its entry comes to the head of the queue.
func (s *State) noteFailure(job *Job, v Verdict) {
	entry := &job.Attempt.Entry
	entry.Failure = Failure{InBatch: len(entry.Batch) > 0}
	for _, other := range s.entries() {
		earlier := other.Attempt.Entry
		batchFailedAlike := earlier.Failure.InBatch && earlier.Verdict != nil && earlier.Verdict.Signature == v.Signature
		if other != job && batchFailedAlike {
			entry.Failure.Repeated = true
			entry.Failure.PassedBetween = entry.Failure.PassedBetween || earlier.Failure.PassedSince
		}
	}
	members := s.endBatch(job)
	i := slices.IndexFunc(append(members, job), func(member *Job) bool { return member.Item.ID == v.Suspect })
	if i >= 0 && len(members) > 0 {
		suspect := s.job(v.Suspect)
		suspect.Attempt.Suspect = true
		entry.Verdict = nil
	}
}

// notePass marks each batch that has failed as PassedSince, after a later gate has shown that the branch passes.
func (s *State) notePass() {
	for _, job := range s.entries() {
		if entry := &job.Attempt.Entry; entry.Verdict != nil && entry.Failure.InBatch {
			entry.Failure.PassedSince = true
		}
	}
}

// recheck asks for the further runs of the gate that a failure needs, and reports whether there are any.
// A failure counts against the work once it has come twice, and the branch has passed under the same conditions.
func (s *State) recheck(job *Job, v Verdict) bool {
	a := &job.Attempt
	entry := &a.Entry
	failure := entry.Failure
	sameAsLastAttempt := v.Signature != "" && v.Signature == job.GateFailure && !entry.Crowded
	checkBranch := v.CheckBranch && s.branchIsGreen() && !failure.PassedBetween && !failure.PassedSince && !sameAsLastAttempt
	confirmed := failure.Repeated && (!entry.Crowded || failure.PassedBetween && !failure.PassedSince)
	timedOutUnderLoad := v.CheckBranch && v.TimedOut && (entry.Crowded || failure.InBatch) && !s.Policy.Fleet
	rerun := v.Rerun && !confirmed || timedOutUnderLoad
	switch {
	case !rerun && !checkBranch:
		return false
	case !checkBranch:
		entry.Check = NoCheck
	case !rerun:
		entry.Check = CheckOnly
	case entry.Crowded:
		entry.Check = CheckFirst
	default:
		entry.Check = CheckLast
	}
	a.GateRuns++
	a.Flaked = a.Flaked || !v.Narrow && !failure.InBatch
	return true
}

// rechecks reports whether an attempt's next run of the gate follows a failure.
func (a *Attempt) rechecks() bool { return a.Proof == "" && (a.GateRuns > 0 || a.Suspect) }

// branchCheck returns the check of the branch that goes with an attempt's next run of the gate.
func (s *State) branchCheck(a *Attempt) BranchCheck {
	switch {
	case a.GateRuns > 0:
		return a.Entry.Check
	case !a.Suspect || !s.branchIsGreen():
		return NoCheck
	case s.Policy.Serial && a.Excused == 0:
		return CheckLast
	default:
		return CheckFirst
	}
}

// excuseFailure drops a failure that is not the work's fault, and ends the run if such failures keep coming.
// On one machine the next gate waits until no agent is at work, since an agent may be the cause.
func (s *State) excuseFailure(job *Job) {
	a := &job.Attempt
	a.GateRuns = 0
	a.Flaked = false
	a.Suspect = true
	a.NeedsQuiet = !s.Policy.Fleet
	limit := 2
	if s.Policy.Fleet {
		limit = 4 // each failure may be the fault of a different machine
	}
	if !a.Entry.Crowded || s.Policy.Fleet {
		a.Excused++
	}
	if a.Excused >= limit {
		s.end(GateTurnedRed)
		s.BranchFails = true
	}
}

// blocksCalls reports whether no agent may start, since a gate needs the machine to itself.
func (s *State) blocksCalls() bool {
	return len(s.Queue) > 0 && s.job(s.Queue[0]).Attempt.NeedsQuiet
}

// blocksTests reports whether no tests may start in an agent's slot, since they could disturb a re-run of the gate that is due.
func (s *State) blocksTests() bool {
	return !s.Policy.Fleet && len(s.Queue) > 0 && s.job(s.Queue[0]).Attempt.rechecks()
}

// oneGateAtATime stops gates from running side by side, after one has passed only when it ran alone.
// It drops the failed verdicts in the queue, which may have had the same cause.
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
