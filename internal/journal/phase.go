package journal

// Phase is what a run or an attempt is doing.
type Phase int

// The phases. An attempt has those from PhaseWorking to PhaseRegating, and a
// serial run has the phase of its attempt.
const (
	PhaseStarting Phase = iota
	PhaseCheckingBranch
	PhaseWorking
	PhaseRepairing
	PhaseCheckingWork
	PhaseExamining // running tests on the old and the new code
	PhaseReviewing
	PhaseQueued
	PhaseGating
	PhaseRegating
	PhaseBetween  // between two attempts
	PhaseWatching // waiting for new work on a forge, with none under way
	PhaseWaiting
	PhasePaused   // with nothing under way
	PhaseStopping // after a forced stop; a gentle stop does not change the phase
	PhaseEnded
)

func (a *Attempt) phaseAfter(e Event) Phase {
	switch e.Kind {
	case AttemptStart:
		if e.Repair {
			return PhaseRepairing
		}
		return PhaseWorking
	case ExamineStart:
		return PhaseExamining
	case ReviewStart:
		return PhaseReviewing
	case GateStart:
		if valueOf(e.Gate).Rerun {
			return PhaseRegating
		}
		return PhaseGating
	case Queued:
		return PhaseQueued
	case AgentEnd, AgentError:
		return PhaseCheckingWork
	case GateEnd, ExamineEnd:
		if a.Queued {
			return PhaseQueued
		}
		return PhaseCheckingWork
	default:
		return a.Phase
	}
}

func (r *Reading) phaseAfter(e Event) Phase {
	branchCheckBegins := e.Kind == GateStart && valueOf(e.Gate).OnBranch
	branchCheckGoesOn := r.Phase == PhaseCheckingBranch && e.Kind != GateEnd
	switch {
	case e.Kind == RunEnd || r.Phase == PhaseEnded:
		return PhaseEnded
	case e.Kind == ForcedStop || r.Phase == PhaseStopping:
		return PhaseStopping
	case branchCheckBegins || branchCheckGoesOn:
		return PhaseCheckingBranch
	case r.Parallel() && len(r.Open) > 0:
		return PhaseWorking
	case r.Waits > 0:
		return PhaseWaiting
	case len(r.Open) > 0:
		return r.Open[len(r.Open)-1].Phase
	case r.Paused:
		return PhasePaused
	case r.Watches && len(r.taken) == 0:
		return PhaseWatching
	case r.Phase == PhaseStarting:
		return PhaseStarting
	default:
		return PhaseBetween
	}
}
