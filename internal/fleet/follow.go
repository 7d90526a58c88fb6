package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
)

const (
	lookEvery = 500 * time.Millisecond
	// lookPatience bounds each question to the broker, and quietPatience how long it may fail before the user is told.
	lookPatience, quietPatience = 5 * time.Second, 20 * time.Second
	// stopPatience is how long workers have to answer a forced stop.
	stopPatience = time.Minute
)

// Follower makes a clone's journal, records, shelf and ledger what a run there would have left.
// The run does not depend on it, and one that comes later gets the same.
type Follower struct {
	Depot   *Depot
	Broker  Broker
	Spec    *Spec
	Journal *journal.Journal // empty but for the run's start
	Records journal.Records
	Ledger  backlog.Ledger
	Dir     string            // for its own files
	Notes   func() []string   // takes those that the user has left; may be nil
	Unread  func(note string) // gives back one that no brief took
	Now     func() time.Time

	refs     map[string]git.Ref // as last fetched
	answered int
	latest   map[int]parcel // by job
	ended    []int          // the jobs that have, and are in no archive
	heard    map[string]int // by try
	said     map[string]bool
	calls    map[string]journal.Event // by attempt, what to say of one under way if it never ends
	outbox   []Control
	quiet    time.Time // since when the broker has not answered
	fault    error
	forced   core.Ending // of the first stop that was to be at once
	overdue  <-chan time.Time
}

// Follow passes the user's controls on to a run, and its news into the journal, until it has ended and been collected.
// It is the fleet's engine.Run.Drive. A Halt for Terminate only ends the following: a machine that shuts down must not end the run.
// First, unless it is nil, is taken for a control.
func (f *Follower) Follow(ctx context.Context, first *core.Halt, controls <-chan core.Event) (core.State, error) {
	f.latest, f.heard, f.said, f.answered = map[int]parcel{}, map[string]int{}, map[string]bool{}, -1
	f.calls = map[string]journal.Event{}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	run := f.Spec.Start.RunID
	type ending struct {
		Outcome
		err error
	}
	ended := make(chan ending, 1)
	go func() {
		outcome, err := f.Broker.Await(ctx, run)
		ended <- ending{outcome, err}
	}()

	if first != nil {
		f.pass(ctx, *first)
	}
	for looks := time.Tick(lookEvery); ; {
		select {
		case <-looks:
			f.look(ctx)
		case event := <-controls:
			if halt, _ := event.(core.Halt); halt.Ending == core.Terminate {
				return core.State{Ending: core.Terminate}, nil
			}
			f.pass(ctx, event)
		case <-f.overdue:
			if err := f.ask(ctx, func(ctx context.Context) error { return f.Broker.Abort(ctx, run) }); err != nil {
				return core.State{Ending: core.Broken}, fmt.Errorf("the run may still be going, since %s does not answer: %w\nWhen it does: hench-fleet stop --now", f.Broker, err)
			}
		case end := <-ended:
			return f.finish(ctx, end.Outcome, end.err)
		}
	}
}

// pass sends a control on its way.
func (f *Follower) pass(ctx context.Context, event core.Event) {
	if halt, _ := event.(core.Halt); halt.Force && f.forced == "" {
		f.forced, f.overdue = halt.Ending, time.After(stopPatience)
	}
	if _, halting := event.(core.Halt); !halting { // an answer that was given in a pause must be there when that ends
		f.sendLedger(ctx)
	}
	if _, routine := event.(core.SourceChanged); !routine { // the run looks at the branch by itself
		f.outbox = append(f.outbox, Control{Event: Wire{event}})
	}
	_ = f.flush(ctx) // the next look tries again
}

func (f *Follower) ask(ctx context.Context, question func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, lookPatience)
	defer cancel()
	return question(ctx)
}

func (f *Follower) flush(ctx context.Context) error {
	for ; len(f.outbox) > 0; f.outbox = f.outbox[1:] {
		if err := f.ask(ctx, func(ctx context.Context) error { return f.Broker.Tell(ctx, f.Spec.Start.RunID, f.outbox[0]) }); err != nil {
			return err
		}
	}
	return nil
}

// look takes in what has happened since the last time. Whatever fails is tried again by the next.
func (f *Follower) look(ctx context.Context) {
	if f.Notes != nil {
		for _, note := range f.Notes() {
			f.outbox = append(f.outbox, Control{Note: f.Spec.Key.seal(note)})
		}
	}
	var glance Glance
	err := f.flush(ctx)
	if err == nil {
		err = f.ask(ctx, func(ctx context.Context) (err error) {
			glance, err = f.Broker.Look(ctx, f.Spec.Start.RunID)
			return err
		})
	}
	if err == nil && glance.Answered != f.answered {
		f.archive(ctx, glance.Jobs) // before the pull, which may bring jobs that began after the glance
		if err = f.pull(ctx); err == nil {
			if f.answered < 0 && glance.Held { // under an earlier follower
				f.Journal.Add(journal.Event{Kind: journal.Paused})
			}
			f.answered = glance.Answered
		}
	}
	for _, excuse := range glance.Excuses {
		if text := f.Spec.Key.openExcuse(excuse); !f.said[text] {
			f.said[text] = true
			f.Journal.Add(journal.Event{Kind: journal.Notice, Text: "a command keeps failing, and is tried again, on " + text})
		}
	}
	f.noteSilence(err)
	if err != nil {
		return
	}
	for _, sealed := range glance.Lives {
		// Its place in the journal is after the job's last parcel.
		if s, err := f.Spec.Key.openStory(sealed); err == nil && f.latest[s.Job].Seq >= s.After && f.latest[s.Job].Seq < s.Seq {
			f.relate(s)
		}
	}
}

func (f *Follower) noteSilence(err error) {
	const key = "silence"
	switch {
	case err == nil:
		f.quiet = time.Time{}
		if f.said[key] {
			f.said[key] = false
			f.Journal.Add(journal.Event{Kind: journal.Notice, Text: "the run answers again"})
		}
	case f.quiet.IsZero():
		f.quiet = f.Now()
	case f.Now().Sub(f.quiet) > quietPatience && !f.said[key]:
		f.said[key] = true
		f.Journal.Add(journal.Event{Kind: journal.Notice, Text: fmt.Sprintf(
			"no word from the run, which goes on once %s, the remote and a worker are there: %v", f.Broker, err)})
	}
}

// relate adds to the journal those of a story's events that it lacks.
func (f *Follower) relate(s story) {
	for _, numbered := range s.Events {
		e := numbered.Event
		if numbered.N > 0 && numbered.N <= f.heard[s.Try] {
			continue
		}
		f.heard[s.Try] = max(numbered.N, f.heard[s.Try])
		if e.Kind == journal.Warning || e.Kind == journal.Account {
			if f.said[e.Text] { // by another worker
				continue
			}
			f.said[e.Text] = true
		}
		f.Journal.Add(e)
		f.noteCall(e)
	}
}

func (f *Follower) noteCall(e journal.Event) {
	switch e.Kind {
	case journal.AgentStart, journal.Spending:
		atLeast := cmp.Or(e.Usage, &core.Usage{}).Plus(core.Usage{TokensPartial: true, CostPartial: true})
		f.calls[e.Attempt] = journal.Event{
			Kind: journal.AgentError, Attempt: e.Attempt, Item: e.Item, Slot: e.Slot, Usage: &atLeast, Error: &journal.Error{Message: ErrAborted.Error()},
		}
	case journal.AgentEnd, journal.AgentError, journal.AttemptEnd:
		delete(f.calls, e.Attempt)
	default:
	}
}

// writeOffCalls puts those that an aborted run had under way on its bill.
func (f *Follower) writeOffCalls() {
	for _, attempt := range slices.Sorted(maps.Keys(f.calls)) {
		f.Journal.Add(f.calls[attempt])
	}
}

func (f *Follower) finish(ctx context.Context, outcome Outcome, err error) (core.State, error) {
	state := outcome.State
	switch {
	case errors.Is(err, ErrUnknownRun) && f.forced == "":
		return core.State{Ending: core.Broken}, fmt.Errorf("%s does not know run %.8s\n"+
			"Check the address and the namespace. If the server has lost it, keep what it did and clear it away: hench-fleet stop --now", f.Broker, f.Spec.Start.RunID)
	case err != nil && f.forced != "":
		state.Ending, err = f.forced, nil
	case err != nil:
		state.Ending = core.Broken
	case outcome.Failure != "":
		err = errors.New(f.Spec.Key.openExcuse(outcome.Failure))
	}
	for _, control := range f.outbox {
		outcome.Notes = append(outcome.Notes, control.Note)
	}
	for _, sealed := range outcome.Notes {
		if note, _ := f.Spec.Key.open(sealed); note != "" {
			f.Unread(note)
		}
	}
	state.Gate.Command, _ = f.Spec.Key.open(Sealed(state.Gate.Command)) // only for a message
	if collectErr := f.collect(ctx); collectErr != nil {
		state.Ending = core.Broken
		return state, fmt.Errorf("collect the run from %s: %w\nNothing is lost. To try again: hench-fleet attach", f.Depot.Remote, collectErr)
	}
	if !outcome.State.Ended {
		f.writeOffCalls()
	}
	return state, cmp.Or(f.fault, err)
}
