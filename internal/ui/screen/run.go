package screen

import (
	"time"

	"hench/internal/journal"
)

// run is what the screen shows: the reading of a run, and the state of the keys.
type run struct {
	journal.Reading
	held bool // the final screen waits for a key
	keys keyState
}

// underWay lists the open attempts of a run that is going. A fleet's run may
// end with attempts still open.
func (r *run) underWay() []*journal.Attempt {
	if r.Phase == journal.PhaseEnded {
		return nil
	}
	return r.Open
}

// inAttempt reports whether a gentle stop would have work to finish. Such a
// stop cuts a wait or a check of the branch short.
func (r *run) inAttempt() bool {
	return len(r.underWay()) > 0 && r.Phase != journal.PhaseWaiting && r.Phase != journal.PhaseCheckingBranch
}

// isMoving reports whether all that is under way is the move of a pull request.
func (r *run) isMoving() bool { return len(r.underWay()) == 1 && r.underWay()[0].Move }

func (r *run) elapsed(now time.Time) time.Duration {
	if r.Began.IsZero() {
		return 0
	}
	if r.Phase == journal.PhaseEnded {
		now = r.Ended
	}
	return max(now.Sub(r.Began), 0)
}
