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
	reviewing
	queued
	gating
	regating
	between
	waiting
	resting  // paused, with nothing under way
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
	paused   bool
	held     bool // the final screen waits for a key
	keys     keyState

	item     core.Item
	open     []*attempt // those under way, the oldest first
	pause    core.Pause
	waits    int // under way
	activity []activity
	marks    []mark // of the latest attempts that ended
	notes    []note
	// done and total count the backlog's items. A total of 0 means no end.
	done, total int
	taken       map[core.ItemID]bool // and not yet done
}

// attempt is one that is under way.
type attempt struct {
	id, title string
	number    int
	slot      int
	queued    bool // it has left its slot
	phase     phase
	since     time.Time
	latest    activity
}

type activity struct{ tool, text string }

type note struct {
	kind journal.Kind
	text string
}

func newRun() *run { return &run{View: ui.NewView(), taken: map[core.ItemID]bool{}} }

func (r *run) apply(e journal.Event) {
	r.Apply(e)
	r.follow(e)
	switch e.Kind {
	case journal.ItemStart:
		r.item, r.total = e.Item, 0
		if e.Remaining > 0 {
			r.total = r.done + len(r.Stuck) + len(r.taken) + e.Remaining
		}
		r.taken[e.Item.ID] = true
	case journal.ItemEnd:
		delete(r.taken, e.Item.ID)
	case journal.AttemptStart:
		r.item, r.activity = e.Item, nil
	case journal.Activity:
		r.activity = keepLast(r.activity, activity{e.Tool, e.Text}, maxActivity)
	case journal.AttemptEnd:
		r.endAttempt(e)
	case journal.WaitStart:
		r.pause = *e.Pause
		r.waits++
	case journal.WaitEnd:
		r.waits--
	case journal.Paused, journal.Resumed:
		r.paused = e.Kind == journal.Paused
	case journal.Stopping:
		r.lastStep = true
	case journal.Notice, journal.Warning, journal.Steered:
		if n := (note{e.Kind, e.Text}); !slices.Contains(r.notes, n) {
			r.notes = keepLast(r.notes, n, maxNotes)
		}
	case journal.RunEnd:
		r.open = nil
	default:
	}
	if next := r.phaseAfter(e); next != r.phase {
		r.phase, r.since = next, e.Time
	}
}

// follow keeps the list of open attempts.
func (r *run) follow(e journal.Event) {
	i := slices.IndexFunc(r.open, func(a *attempt) bool { return a.id == e.Attempt })
	if i < 0 && e.Kind == journal.AttemptStart {
		i, r.open = len(r.open), append(r.open, &attempt{id: e.Attempt})
	}
	if i < 0 {
		return
	}
	a := r.open[i]
	switch e.Kind {
	case journal.AttemptStart:
		a.title, a.number, a.slot = e.Item.Title, e.Number, e.Slot
	case journal.Activity:
		a.latest = activity{e.Tool, e.Text}
	case journal.Queued:
		a.queued, r.open = true, append(slices.Delete(r.open, i, i+1), a) // in the queue's order
	case journal.AttemptEnd:
		r.open = slices.Delete(r.open, i, i+1)
	default:
	}
	if next := a.phaseAfter(e); next != a.phase {
		a.phase, a.since = next, e.Time
	}
}

func (a *attempt) phaseAfter(e journal.Event) phase {
	switch e.Kind {
	case journal.AttemptStart:
		if e.Repair {
			return repairing
		}
		return working
	case journal.ReviewStart:
		return reviewing
	case journal.GateStart:
		if e.Gate.Rerun {
			return regating
		}
		return gating
	case journal.Queued:
		return queued
	case journal.AgentEnd, journal.AgentError:
		return checkingWork
	case journal.GateEnd:
		if a.queued {
			return queued
		}
		return checkingWork
	default:
		return a.phase
	}
}

func (r *run) phaseAfter(e journal.Event) phase {
	switch {
	case e.Kind == journal.RunEnd || r.phase == ended:
		return ended
	case e.Kind == journal.ForcedStop || r.phase == stopping:
		return stopping
	case e.Kind == journal.GateStart && e.Gate.OnBranch, r.phase == checkingBranch && e.Kind != journal.GateEnd:
		return checkingBranch
	case r.Parallel() && len(r.open) > 0:
		return working
	case r.waits > 0:
		return waiting
	case len(r.open) > 0:
		return r.open[len(r.open)-1].phase
	case r.paused:
		return resting
	case r.phase == starting:
		return starting
	default:
		return between
	}
}

func (r *run) endAttempt(e journal.Event) {
	m := markVoid
	if *e.Success {
		m = markGood
		r.done++
		delete(r.taken, e.Item.ID)
	} else if e.Outcome.Failed() {
		m = markFailed
	}
	r.marks = keepLast(r.marks, m, maxMarks)
}

// inAttempt reports whether a gentle stop would have something to finish. It cuts a wait or a check of the branch short.
func (r *run) inAttempt() bool {
	return len(r.open) > 0 && r.phase != waiting && r.phase != checkingBranch
}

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
