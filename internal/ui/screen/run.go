package screen

import (
	"slices"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/ui"
)

// How much of each list is kept.
const (
	maxActivity = 8
	maxMarks    = maxWidth
	maxNotes    = 3
)

type phase int

const (
	starting phase = iota
	checkingBranch
	working
	repairing
	checkingWork
	gating
	regating
	between
	waiting
	stopping // at once; a gentle stop lets the phases go on
	ended
)

type mark int

const (
	markGood mark = iota
	markFailed
	markVoid // a limit, an outage or a stop left it without a verdict
	markCurrent
)

// run is what the screen knows of a run: ui.View, and what matters only while it is live.
type run struct {
	*ui.View
	phase    phase
	since    time.Time // when the phase began
	lastStep bool      // a gentle stop was asked for
	held     bool      // the final screen waits for a key

	item     core.Item
	busy     bool // an attempt is under way
	pause    core.Pause
	activity []activity
	marks    []mark // of the latest attempts that ended
	notes    []note
	// done and total count the backlog's items. A total of 0 means no end.
	done, total int
}

type activity struct{ tool, text string }

type note struct {
	kind journal.Kind
	text string
}

func newRun() *run { return &run{View: ui.NewView()} }

func (r *run) apply(e journal.Event) {
	r.Apply(e)
	if next := r.phaseAfter(e); next != r.phase {
		r.phase, r.since = next, e.Time
	}
	switch e.Kind {
	case journal.ItemStart:
		r.item, r.total = e.Item, 0
		if e.Remaining > 0 {
			r.total = r.done + len(r.Stuck) + e.Remaining
		}
	case journal.AttemptStart:
		r.item, r.busy, r.activity = e.Item, true, nil
	case journal.Activity:
		r.activity = keepLast(r.activity, activity{e.Tool, e.Text}, maxActivity)
	case journal.AttemptEnd:
		r.endAttempt(e)
	case journal.WaitStart:
		r.pause = *e.Pause
	case journal.Stopping:
		r.lastStep = true
	case journal.Notice, journal.Warning:
		if n := (note{e.Kind, e.Text}); !slices.Contains(r.notes, n) {
			r.notes = keepLast(r.notes, n, maxNotes)
		}
	case journal.RunEnd:
		r.busy = false
	default:
	}
}

func (r *run) phaseAfter(e journal.Event) phase {
	if e.Kind == journal.RunEnd {
		return ended
	}
	if r.phase == stopping || r.phase == ended {
		return r.phase
	}
	switch e.Kind {
	case journal.ForcedStop:
		return stopping
	case journal.AttemptStart:
		if e.Repair {
			return repairing
		}
		return working
	case journal.GateStart:
		return gatePhase(e.Gate)
	case journal.AgentEnd, journal.AgentError, journal.GateEnd:
		if r.busy {
			return checkingWork
		}
		return between
	case journal.AttemptEnd, journal.WaitEnd:
		return between
	case journal.WaitStart:
		return waiting
	default:
		return r.phase
	}
}

func gatePhase(g *journal.GateRun) phase {
	switch {
	case g.OnBranch:
		return checkingBranch
	case g.Rerun:
		return regating
	default:
		return gating
	}
}

func (r *run) endAttempt(e journal.Event) {
	m := markVoid
	if *e.Success {
		m = markGood
		r.done++
	} else if e.Outcome.Failed() {
		m = markFailed
	}
	r.busy, r.marks = false, keepLast(r.marks, m, maxMarks)
}

// inAttempt reports whether a gentle stop would have something to finish. It cuts a wait or a check of the branch short.
func (r *run) inAttempt() bool { return r.busy && r.phase != waiting && r.phase != checkingBranch }

func (r *run) elapsed(now time.Time) time.Duration {
	if r.Began.IsZero() {
		return 0
	}
	if r.phase == ended {
		now = r.Ended
	}
	return max(now.Sub(r.Began), 0)
}

func keepLast[T any](list []T, item T, n int) []T {
	if len(list) == n {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}
