package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"hench/internal/atomicfile"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// Trip is one worker's try at an order.
type Trip struct {
	// Events gives what the core must hear before the answer. The caller reads it while Run does.
	Events chan core.Event
	// Announce has the broker take in Live before a call begins, so that the call is on the bill even if the worker is lost.
	Announce func()

	*station
	order  Order
	folder string
	teller teller
	key    atomic.Pointer[key]
	log    *journal.Journal
}

// NewTrip readies a try at an order. The caller runs it.
func (w *Worker) NewTrip(order Order) *Trip {
	t := &Trip{Events: make(chan core.Event), station: w.enter(order.Address), order: order}
	t.teller.story = story{Seq: order.Seq, Job: order.Job, After: order.After, Try: rand.Text()}
	t.log = journal.Relay(w.Clock.Now, t.hear)
	return t
}

func (t *Trip) hear(e journal.Event) {
	t.teller.add(e)
	if e.IsChatter() || t.order.Need() == NeedsDesk { // which may be done over
		return
	}
	t.Log(e)
	if e.Kind == journal.AgentStart {
		t.Announce()
	}
}

// Live is how the trip is going: for the screen, and for the bill if the worker is lost.
func (t *Trip) Live() Sealed {
	if k := t.key.Load(); k != nil && t.order.Need() != NeedsDesk {
		return k.seal(t.teller.live())
	}
	return ""
}

// Run carries out the order, unless a worker has already, and returns its answer.
// To end the context is the core's Cancel, unless the cause is ErrCutOff.
func (t *Trip) Run(ctx context.Context) (core.Event, error) {
	defer t.trips.Done()
	answer, err := t.run(ctx)
	if failed, ok := errors.AsType[*git.Error](err); ok && t.life.Err() == nil {
		t.complain(failed.Error())
	}
	return answer, err
}

// Excuse is an error from Run, for the broker. It may quote a hook, so it is sealed once the trip has the run's key.
func (t *Trip) Excuse(err error) string {
	text := t.Name + ": " + err.Error()
	if k := t.key.Load(); k != nil {
		return string(k.seal(text))
	}
	return text
}

func (t *Trip) run(ctx context.Context) (core.Event, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(t.life, func() { cancel(ErrCutOff) })()
	if err := t.open(); err != nil {
		return nil, err
	}
	t.key.Store(&t.spec.Key)
	t.folder = filepath.Join(t.dir(), tripsFolder, t.teller.story.Try)

	for {
		at, err := t.look(t.life, t.order)
		if errors.As(err, new(FinalError)) {
			return nil, err
		} else if err != nil {
			return nil, errors.Join(ErrUntaken, err)
		}
		if at.last.Seq >= t.order.Seq {
			return t.adopt(at)
		}
		load, err := t.carry(ctx, at)
		if err != nil {
			return nil, errors.Join(err, os.RemoveAll(t.folder))
		}
		if answer, err := t.deliver(at, load); !errors.Is(err, errDoOver) {
			return answer, err
		}
	}
}

// adopt takes the answer that another try has given.
func (t *Trip) adopt(at standing) (core.Event, error) {
	if at.last.Seq > t.order.Seq {
		return nil, errPassed
	}
	return at.last.Answer.Message, nil
}

// carry has the engine do what the order asks.
func (t *Trip) carry(ctx context.Context, at standing) (*load, error) {
	errand, err := t.errand(at)
	if err != nil {
		return nil, err
	}
	var event core.Event
	if t.order.Lost {
		heard, _ := t.spec.Key.openStory(t.order.Heard) // with none, the call is taken not to have begun
		t.teller.restart(heard)
		event = t.kit.Run.WriteOff(errand, heard.events(), ErrCutOff.Error())
	} else if event, err = t.send(ctx, errand); errors.Is(err, ErrUntaken) || errors.Is(err, ErrCutOff) {
		return nil, err
	}

	l := &load{parcel: parcel{Sender: filepath.Base(t.folder)}, errand: errand, before: at.last.Progress}
	if _, err := os.Stat(filepath.Join(t.folder, ledgerFolder)); err == nil {
		now, err := readLedger(filepath.Join(t.folder, ledgerFolder))
		l.ledger = now.since(at.books.Ledger)
		if err != nil {
			return nil, err
		}
	}
	for _, warning := range t.takeWarnings() {
		t.log.Add(warning)
	}
	l.story, l.Progress = t.teller.whole(), errand.Progress
	l.Shelves = slices.DeleteFunc(errand.Shelves, func(s workspace.Shelf) bool { return s.Submodule != "" })
	if a := l.Progress.Attempt; a != nil {
		a.Open = nil // only a crash in the user's checkout needs it
	}
	l.Answer.Message = t.spec.Key.conceal(event)
	if err != nil {
		l.fail(t.order.Command(), t.Name, err)
	}
	return l, nil
}

func (t *Trip) errand(at standing) (*engine.Errand, error) {
	t.teller.restart(story{})
	progress, err := clone(at.last.Progress) // the trip may fall back on it
	e := &engine.Errand{
		Progress: progress, Machine: t.Name, Tip: at.tip, View: at.view, Allowance: t.order.Allowance, BranchFailure: at.books.BranchFailure,
		Journal: t.log, Records: journal.Records{Dir: filepath.Join(t.folder, recordsFolder)}, Events: t.Events,
	}
	for _, wire := range t.order.Commands {
		command, openErr := t.spec.Key.reveal(wire.Message)
		e.Commands, err = append(e.Commands, command), cmp.Or(err, openErr)
	}
	for _, sealed := range t.order.Notes {
		note, openErr := t.spec.Key.open(sealed)
		e.Notes, err = append(e.Notes, note), cmp.Or(err, openErr)
	}
	if err != nil {
		return nil, FinalError{err}
	}

	ledgerDir := filepath.Join(t.folder, ledgerFolder)
	layOut := sync.OnceValue(func() error { // the copy goes with the trip
		return cmp.Or(os.MkdirAll(ledgerDir, 0o777), at.books.Ledger.writeTo(ledgerDir, atomicfile.WriteUnsynced))
	})
	e.Source = func(dir string, taken core.ItemID) (engine.Source, error) {
		if err := layOut(); err != nil {
			return nil, err
		}
		return t.kit.Source(t.order, ledgerDir, dir, taken)
	}
	if err := os.RemoveAll(t.folder); err != nil || progress.Record == nil {
		return e, err
	}
	return e, os.MkdirAll(e.Records.Path(progress.Record.ID, ""), 0o777)
}

// send finds the errand a place and an agent.
func (t *Trip) send(ctx context.Context, e *engine.Errand) (core.Event, error) {
	if t.order.Need() == NeedsAgent { // a try that was cut off may still have the task's claim
		turn, _ := t.inHand.LoadOrStore(t.order.Job, new(sync.Mutex))
		turn.(*sync.Mutex).Lock()         //nolint:forcetypeassert // it holds nothing else
		defer turn.(*sync.Mutex).Unlock() //nolint:forcetypeassert // as above
	}
	if places := t.places[t.order.Need()]; places != nil {
		e.Place = <-places
		defer func() { places <- e.Place }()
	}
	last := &e.Commands[len(e.Commands)-1]
	work, working := (*last).(core.Work)
	if working {
		var rests bool
		work.Agent, rests = t.readyAgent()
		if rests {
			return nil, ErrUntaken
		}
		if _, held := t.claimed.LoadOrStore(work.ID, nil); held { // a clone has one claim on a task, whatever the branch
			t.complain(fmt.Sprintf("run %.8s waits for task %s, which another branch's run has here", t.order.Run, work.ID))
			return nil, ErrUntaken
		}
		defer t.claimed.Delete(work.ID)
		*last = work
	}
	if t.order.Need() == NeedsDesk {
		return t.kit.Run.Send(context.WithoutCancel(ctx), e)
	}

	event, err := t.kit.Run.Send(ctx, e)
	cutOff := errors.Is(context.Cause(ctx), ErrCutOff)
	switch answer := event.(type) {
	case core.Worked:
		if cutOff && answer.Outcome == core.Interrupted {
			answer.Outcome = core.Lost
		}
		t.tellOf(t.noteCall(work.Agent, answer))
		return answer, err
	case core.Reviewed:
		answer.Reset = time.Time{} // another login may serve sooner
		if cutOff && answer.Outcome == core.Interrupted {
			answer.Outcome = core.Unavailable
		}
		return answer, err
	}
	if cutOff && t.order.Need() != NeedsAgent {
		return nil, ErrCutOff
	}
	return event, err
}

func (t *Trip) tellOf(pause *core.Pause) {
	if pause == nil {
		return
	}
	until := "the run ends"
	if !pause.Until.IsZero() {
		until = pause.Until.UTC().Format("15:04:05 MST")
	}
	t.log.Add(journal.Event{Kind: journal.Notice, Worker: t.Name, Text: fmt.Sprintf("%s calls no agent until %s (%s)", t.Name, until, pause.Why)})
}
