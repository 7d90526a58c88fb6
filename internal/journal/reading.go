package journal

import (
	"slices"
	"time"

	"hench/internal/core"
)

// Detail says how much of a run's past a [Reading] keeps.
type Detail int

// The levels of detail. Each includes the one before.
const (
	// LatestOnly keeps the counts and the end of each list, so that memory stays level however long the run.
	LatestOnly Detail = iota
	// AllResults keeps the lists of [Results] whole, a line for each commit, shelf and stuck item.
	AllResults
	// WholeHistory also keeps a [History].
	WholeHistory
)

// These limit the lists of a Reading.
const (
	MaxActions  = 8
	maxNotes    = 3
	maxLatest   = 100 // of verdicts, and of each result under LatestOnly
	maxDistinct = 200
)

// Reading is the state of a run as its events tell it. The log, the screen, the summary,
// the notifications and the report all show one. The zero value is ready for the first event.
type Reading struct {
	Detail Detail
	Results
	History History // empty unless Detail is WholeHistory

	TaskFile string    // empty for a Rex store or a goal
	Heard    time.Time // the time of the newest event

	Phase Phase
	Since time.Time // when the phase began
	// Open holds the attempts that have not ended, in the order in which they began or joined the queue.
	Open        []*Attempt
	Waits       int        // how many waits are under way
	Pause       core.Pause // of the latest wait
	Paused      bool       // by the user
	Watches     bool       // the run waits for the forge when it has nothing to do
	StopsGently bool       // the run was asked to stop after the work under way

	Item     core.Item // the latest to be taken or tried
	Number   int       // of the latest attempt
	Actions  []Action  // the latest since that attempt began
	Verdicts []Verdict // on the latest attempts that ended
	Notes    []Note    // the latest few
	// TotalItems counts the items that are done, stuck, taken or still to come.
	// It is 0 for a source with no end.
	TotalItems int
	DoneItems  int // the good attempts, less the follow-ups

	spent core.Usage // by the calls that are over
	taken map[core.ItemID]bool
}

// Note is a notice, a warning, or a note of the user's.
type Note struct {
	Kind Kind
	Text string
}

// Usage is what the run has used, and a lower bound while a call is running.
func (r *Reading) Usage() core.Usage {
	usage := r.spent
	for _, a := range r.Open {
		usage = usage.Plus(a.Spent.Running)
	}
	return usage
}

// UsageSoFar is Usage for a live display, where a running call does not make a figure a lower bound.
func (r *Reading) UsageSoFar() core.Usage {
	usage := r.spent
	for _, a := range r.Open {
		usage = usage.Plus(a.Spent.reported)
	}
	return usage
}

// Attempt returns the open attempt with an id, or nil.
func (r *Reading) Attempt(id string) *Attempt {
	if i := slices.IndexFunc(r.Open, func(a *Attempt) bool { return a.ID == id }); i >= 0 {
		return r.Open[i]
	}
	return nil
}

// Apply updates the reading with the run's next event. An event may lack any of
// its fields.
func (r *Reading) Apply(e Event) {
	if e.Time.After(r.Heard) {
		r.Heard = e.Time
	}
	a := r.applyToAttempt(e)
	batch := r.applyToBatch(e)
	r.applyToResults(e, valueOf(a))
	r.applyToProgress(e, valueOf(a))
	if r.Detail == WholeHistory {
		r.History.apply(e, a, batch)
	}
	if next := r.phaseAfter(e); next != r.Phase {
		r.Phase = next
		r.Since = e.Time
	}
}

// CloseAt ends every open attempt and span. Call it at the end of a journal. A
// call that has not ended counts with its lower bound.
func (r *Reading) CloseAt(at time.Time) {
	for len(r.Open) > 0 {
		r.closeAttempt(r.Open[0], at)
	}
	r.History.closeAt(at)
}

// applyToAttempt returns the attempt that the event is about, or nil if that is not open.
func (r *Reading) applyToAttempt(e Event) *Attempt {
	a := r.Attempt(e.Attempt)
	if e.Kind == AttemptStart {
		if a != nil {
			r.closeAttempt(a, e.Time)
		}
		a = &Attempt{ID: e.Attempt, Item: e.Item, Number: e.Number, Slot: e.Slot, Began: e.Time}
		a.ForPull = r.PullRequests
		a.FollowUp = r.PullOf(e.Item.ID).InReview()
		r.Open = append(r.Open, a)
	}
	if a == nil {
		r.spent = r.spent.Plus(new(Spent).apply(e)) // A call counts even if its attempt's start was lost.
		return nil
	}
	r.spent = r.spent.Plus(a.Spent.apply(e))
	a.apply(e)
	switch e.Kind {
	case Queued:
		r.Open = append(without(r.Open, a), a)
	case AttemptEnd:
		r.closeAttempt(a, e.Time)
	default:
	}
	return a
}

// applyToBatch gives a gate's event to the other open attempts that it is about, and returns them.
func (r *Reading) applyToBatch(e Event) (batch []*Attempt) {
	for _, id := range e.Batch {
		if a := r.Attempt(id); a != nil {
			a.apply(e)
			batch = append(batch, a)
		}
	}
	return batch
}

func (r *Reading) closeAttempt(a *Attempt, at time.Time) {
	a.Ended = at
	r.spent = r.spent.Plus(a.Spent.endCall(nil))
	r.Open = without(r.Open, a)
}

func (r *Reading) applyToProgress(e Event, a Attempt) {
	switch e.Kind {
	case LoopStart:
		r.TaskFile = e.Text
	case ItemStart:
		r.Item = e.Item
		r.TotalItems = 0
		if e.Remaining > 0 {
			r.TotalItems = r.DoneItems + r.StuckCount + len(r.taken) + e.Remaining
		}
		r.taken = with(r.taken, e.Item.ID, true)
	case ItemEnd:
		delete(r.taken, e.Item.ID)
	case AttemptStart:
		r.Item = e.Item
		r.Number = e.Number
		r.Actions = nil
	case Activity:
		r.Actions = keepLast(r.Actions, Action{Tool: e.Tool, Text: e.Text}, MaxActions)
	case AttemptEnd:
		r.addVerdict(e, a)
	case WaitStart:
		r.Pause = valueOf(e.Pause)
		r.Waits++
	case WaitEnd:
		r.Waits--
	case Paused, Resumed:
		r.Paused = e.Kind == Paused
	case Stopping:
		r.StopsGently = true
	case Notice, Warning, Steered:
		if e.Kind == Notice && e.Text == WatchNotice {
			r.Watches = true
		} else if note := (Note{Kind: e.Kind, Text: e.Text}); !slices.Contains(r.Notes, note) {
			r.Notes = keepLast(r.Notes, note, maxNotes)
		}
	default:
	}
}

func (r *Reading) addVerdict(end Event, a Attempt) {
	verdict := verdictOf(end)
	if !a.Move {
		r.Verdicts = keepLast(r.Verdicts, verdict, maxLatest)
	}
	if verdict != VerdictGood {
		return
	}
	delete(r.taken, end.Item.ID)
	if !a.FollowUp {
		r.DoneItems++
	}
}

func keepLast[T any](list []T, item T, n int) []T {
	if len(list) == n {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}

// with sets a key of a map that may be nil.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}

// valueOf reads a field that a damaged event may lack.
func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}
