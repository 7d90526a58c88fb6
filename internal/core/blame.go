package core

import "slices"

// BranchCheck says when a Test also runs on the commit that its candidate follows, to learn whether that passes now.
type BranchCheck string

// The checks of the branch.
const (
	NoCheck BranchCheck = ""
	// CheckFirst is for a failure that other work may have caused. That cause may end at any time, so the re-run comes last.
	CheckFirst BranchCheck = "first"
	CheckLast  BranchCheck = "last" // only if the re-run fails
	CheckOnly  BranchCheck = "only" // there is no re-run
)

// Failure is what other runs of the gate say about an entry's failed one.
type Failure struct {
	InBatch  bool // it may be the fault of an entry ahead
	Repeated bool // a larger batch had failed in the same way
	// PassedBetween says that all ahead of the entry passed between those two failures, and PassedSince that it has after both.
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
		if earlier := other.Attempt.Entry; other != job && earlier.Failure.InBatch && earlier.Verdict != nil && earlier.Verdict.Signature == v.Signature {
			entry.Failure.Repeated = true
			entry.Failure.PassedBetween = entry.Failure.PassedBetween || earlier.Failure.PassedSince
		}
	}
	members := s.disband(job)
	i := slices.IndexFunc(append(members, job), func(member *Job) bool { return member.Item.ID == v.Suspect })
	if i >= 0 && len(members) > 0 {
		suspect := s.job(v.Suspect)
		suspect.Attempt.Suspect = true
		entry.Verdict = nil
	}
}

// notePass lets a pass vouch for the branch to the batches that failed before it began.
func (s *State) notePass() {
	for _, job := range s.entries() {
		if entry := &job.Attempt.Entry; entry.Verdict != nil && entry.Failure.InBatch {
			entry.Failure.PassedSince = true
		}
	}
}

// recheck asks for the runs that a failure still needs before it counts, and reports whether there are any.
// It counts once it has come twice, and the branch has passed under the same conditions.
func (s *State) recheck(job *Job, v Verdict) bool {
	a := &job.Attempt
	entry := &a.Entry
	failure := entry.Failure
	sameAsLastAttempt := v.Signature != "" && v.Signature == job.GateFailure && !entry.Crowded
	checkBranch := v.CheckBranch && s.branchIsGreen() && !failure.PassedBetween && !failure.PassedSince && !sameAsLastAttempt
	confirmed := failure.Repeated && (!entry.Crowded || failure.PassedBetween && !failure.PassedSince)
	timedOutInCompany := v.CheckBranch && v.TimedOut && (entry.Crowded || failure.InBatch) && !s.Policy.Fleet
	rerun := v.Rerun && !confirmed || timedOutInCompany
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

// branchCheck is that of an attempt's next run of the gate.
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

// excuse sets aside a failure that is not the work's. If other work may be the cause, the next run waits until that has ended.
func (s *State) excuse(job *Job) {
	a := &job.Attempt
	a.GateRuns = 0
	a.Flaked = false
	a.Suspect = true
	a.NeedsQuiet = !s.Policy.Fleet
	limit := 2
	if s.Policy.Fleet {
		limit = 4 // each may be another machine's fault
	}
	if !a.Entry.Crowded || s.Policy.Fleet {
		a.Excused++
	}
	if a.Excused >= limit {
		s.end(GateTurnedRed)
		s.BranchFails = true
	}
}

// holdsCalls reports whether no agent may start, since a gate needs the machine to itself.
func (s *State) holdsCalls() bool {
	return len(s.Queue) > 0 && s.job(s.Queue[0]).Attempt.NeedsQuiet
}

// holdsTests reports whether no tests may start in an agent's slot, since a re-run is due that they could fail.
func (s *State) holdsTests() bool {
	return !s.Policy.Fleet && len(s.Queue) > 0 && s.job(s.Queue[0]).Attempt.rechecks()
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
