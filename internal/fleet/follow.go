package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/lessons"
)

const (
	pollEvery = 500 * time.Millisecond
	// pollTimeout bounds each call to the broker. quietPatience is how long
	// those calls may fail before the user is told.
	pollTimeout   = 5 * time.Second
	quietPatience = 20 * time.Second
	// stopPatience is how long workers have to answer a forced stop.
	stopPatience = time.Minute
)

// Follower gives a clone the journal, records, shelf and ledger that a local
// run would have left. The run does not depend on a follower, and one that
// attaches later gets the same results.
type Follower struct {
	Store   *RemoteStore
	Broker  Broker
	Spec    *Spec
	Journal *journal.Journal // holds only the run's start
	Records journal.Records
	Backlog *backlog.Backlog // the user's
	Dir     string           // for the follower's own files
	Notes   func() []Note    // returns the steering notes that are in force
	Lessons func() lessons.Set
	Now     func() time.Time

	refs     map[string]git.Ref // as last fetched
	answered int
	latest   map[int]result // each job's latest result
	ended    []int          // the jobs that have ended, and are not in the archive yet
	heard    map[string]int // the number of the last event that the journal has, by try
	said     map[string]bool
	calls    map[string]journal.Event     // by attempt, the event to add if its call never ends
	aside    map[string]Standing          // by worker, as the journal has it
	pulls    map[core.ItemID]journal.Pull // as the journal has them
	unopened map[core.ItemID]string       // the titles of delivered work that has no pull request yet
	outbox   []Control
	quiet    time.Time // since when the broker has not answered
	fault    error
	forced   core.Ending // the ending of the first forced stop
	overdue  <-chan time.Time
}

// Follow passes the user's controls to a run, and writes the run's events to
// the journal, until the run has ended and been collected. It is the fleet's
// counterpart of engine.Run.Drive. If first is not nil, it is passed as the
// first control.
//
// A Halt for Terminate ends only the following, so that the run survives a
// shutdown of this machine.
func (f *Follower) Follow(ctx context.Context, first *core.Halt, controls <-chan core.Event) (core.State, error) {
	f.latest = map[int]result{}
	f.heard = map[string]int{}
	f.said = map[string]bool{}
	f.aside = map[string]Standing{}
	f.pulls = map[core.ItemID]journal.Pull{}
	f.unopened = map[core.ItemID]string{}
	f.answered = -1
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
	for polls := time.Tick(pollEvery); ; {
		select {
		case <-polls:
			f.poll(ctx)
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

// pass sends a control to the run.
func (f *Follower) pass(ctx context.Context, event core.Event) {
	if halt, _ := event.(core.Halt); halt.Force && f.forced == "" {
		f.forced = halt.Ending
		f.overdue = time.After(stopPatience)
	}
	if _, halting := event.(core.Halt); !halting { // A note or an answer given during a pause must arrive before the run resumes.
		f.sendGuidance(ctx)
		f.sendLedger(ctx)
	}
	if _, routine := event.(core.SourceChanged); !routine { // The run looks at the branch by itself.
		f.outbox = append(f.outbox, Control{Event: Wire{event}})
	}
	_ = f.flush(ctx) // After a failure, the next poll tries again.
}

func (f *Follower) ask(ctx context.Context, question func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	return question(ctx)
}

func (f *Follower) swap(ctx context.Context, swaps ...git.Swap) error {
	return f.Store.forRun(f.Spec).swap(ctx, swaps...)
}

func (f *Follower) flush(ctx context.Context) error {
	for ; len(f.outbox) > 0; f.outbox = f.outbox[1:] {
		if err := f.ask(ctx, func(ctx context.Context) error { return f.Broker.Tell(ctx, f.Spec.Start.RunID, f.outbox[0]) }); err != nil {
			return err
		}
	}
	return nil
}

// poll applies what has happened since the last poll. Whatever fails is tried
// again by the next one.
func (f *Follower) poll(ctx context.Context) {
	var status RunStatus
	err := f.flush(ctx)
	if err == nil {
		err = f.ask(ctx, func(ctx context.Context) (err error) {
			status, err = f.Broker.Status(ctx, f.Spec.Start.RunID)
			return err
		})
	}
	if err == nil && status.Answered != f.answered {
		f.archive(ctx, status.Jobs) // This must come before the fetch, which may bring jobs that the status does not list.
		if err = f.fetchResults(ctx); err == nil {
			if f.answered < 0 && status.Held { // The run was paused under an earlier follower.
				f.Journal.Add(journal.Event{Kind: journal.Paused})
			}
			f.answered = status.Answered
		}
	}
	for _, errorText := range status.Errors {
		if text := f.Spec.Key.openError(errorText); !f.said[text] {
			f.said[text] = true
			f.Journal.Add(journal.Event{Kind: journal.Notice, Text: "a command keeps failing, and is tried again, on " + text})
		}
	}
	f.noteStandings(status.Standings)
	f.noteSilence(err)
	if err != nil {
		return
	}
	f.sendGuidance(ctx)
	for _, sealed := range status.Heartbeats {
		// A heartbeat's events belong after the job's last result, and before
		// its next.
		if s, err := f.Spec.Key.openEvents(sealed); err == nil && f.latest[s.Job].Seq >= s.After && f.latest[s.Job].Seq < s.Seq {
			f.addToJournal(s)
		}
	}
}

// noteStandings reports each worker that has been set aside, or has come back.
func (f *Follower) noteStandings(standings Standings) {
	for _, now := range standings {
		before := f.aside[now.Worker]
		f.aside[now.Worker] = now
		switch {
		case now.Fault == before.Fault && now.IsAside() == before.IsAside():
		case now.IsAside():
			f.Journal.Add(journal.Event{Kind: journal.Warning, Worker: now.Name, Text: f.Spec.Key.describe(now)})
		default:
			f.Journal.Add(journal.Event{Kind: journal.Notice, Worker: now.Name, Text: now.Name + " takes work again"})
		}
	}
}

// causes lists the workers that are set aside, each with its reason.
func (f *Follower) causes(standings Standings) string {
	var lines []string
	for _, standing := range standings {
		if standing.IsAside() {
			lines = append(lines, f.Spec.Key.describe(standing))
		}
	}
	return strings.Join(lines, "\n")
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
			"the run does not answer; it continues once %s, the remote and a worker can be reached: %v", f.Broker, err)})
	}
}

// addToJournal adds the events of a list that the journal does not have yet.
func (f *Follower) addToJournal(s eventList) {
	for _, numbered := range s.Events {
		e := numbered.Event
		if numbered.N > 0 && numbered.N <= f.heard[s.Try] {
			continue
		}
		f.heard[s.Try] = max(numbered.N, f.heard[s.Try])
		if f.notePull(e) {
			continue
		}
		isAboutRun := e.Kind == journal.Notice && e.Attempt == "" && e.Worker == ""
		if e.Kind == journal.Warning || e.Kind == journal.Account || e.Kind == journal.Steered || isAboutRun {
			if f.said[e.Text] { // Another worker has said the same.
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

// writeOffCalls adds the usage of the calls that were under way when the run
// was aborted.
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
		state.Ending = f.forced
		err = nil
	case err != nil:
		state.Ending = core.Broken
	case outcome.Failure != "":
		err = errors.New(f.Spec.Key.openError(outcome.Failure))
	}
	state.Gate.Command, _ = f.Spec.Key.open(Sealed(state.Gate.Command)) // The command is only for a message.
	if state.Ending == core.NoWorker {
		state.Cause = f.causes(outcome.Standings)
	}
	f.noteStandings(outcome.Standings.Settled(state.Gate))
	if collectErr := f.collect(ctx); collectErr != nil {
		state.Ending = core.Broken
		return state, fmt.Errorf("collect the run from %s: %w\nNothing is lost. To try again: hench-fleet attach", f.Store.Remote, collectErr)
	}
	if !outcome.State.Ended {
		f.writeOffCalls()
	}
	return state, cmp.Or(f.fault, err, f.unopenedPulls())
}
