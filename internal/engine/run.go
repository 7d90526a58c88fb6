package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/secret"
	"hench/internal/slot"
)

// Run holds the dependencies of the commands of one invocation. Call Prepare first.
// A copy made after that may be given other dependencies, and shares its remaining state with the original.
type Run struct {
	ID       string
	Repo     *git.Repo // the user's checkout, for its objects, refs, config and hooks
	Source   Source
	Delivery Delivery
	Slots    Slots
	// Comparison, if set, tries the run's first gate in the user's checkout when it fails in a slot.
	Comparison *Comparison
	Metric     *Metric // may be nil

	// Plan says how to work on an item that has been selected. It is called for each command that needs to know.
	Plan      func(Selection) (Plan, error)
	Price     Pricer
	GateRules GateRules
	// Guidance returns the notes and lessons for an item's next brief or review. It may be nil.
	Guidance func(core.ItemID) Guidance
	// Env is for agents, hooks and gates.
	Env []string

	Told []string // the accounts that the user has heard of already
	// Secrets knows what must reach no record, commit or remote. Prepare and each agent's call add to it.
	Secrets *secret.Redactor
	// Start is the commit that the run starts from, if that is not at HEAD.
	Start   git.Hash
	Limits  Limits
	Clock   Clock
	Journal *journal.Journal
	Records journal.Records

	// Overlapping says that attempts may overlap, so that events must say which slot they are about.
	Overlapping bool
	// Machine names this machine in events and records, in a run that has several.
	Machine string
	// Events takes what the core must hear before a command ends. Drive sets it.
	Events chan<- core.Event
	// OnShelf, if set, is told of each shelf that a command makes.
	OnShelf func(slot.Shelf)

	// background counts the work that no command waits for. Drive sets it.
	// If it is nil, commands do that work themselves.
	background *sync.WaitGroup

	*shared
}

// shared is what the commands of a run have in common on one machine.
type shared struct {
	config   git.Config
	subjects []string
	redactor *secret.Redactor

	mu            sync.Mutex
	allowance     core.Allowance
	branchFailure string                  // the gate's digest for the branch as it stands
	gateTime      time.Duration           // how long the latest gate took
	passed        []git.Hash              // the latest few commits that the gate has passed
	results       []commitResults         // the tests' results on the latest few commits, if known failures are allowed
	changing      map[string]bool         // the tracked files that a gate changes each time
	generated     map[git.Hash][]git.Hash // the commits of generated files, by candidate
	reported      map[string]bool         // what the journal has named already
	denied        []string                // folders in which the sandbox has denied a write
}

func newShared(secrets *secret.Redactor) *shared {
	return &shared{redactor: secrets, generated: map[git.Hash][]git.Hash{}, reported: map[string]bool{}, changing: map[string]bool{}}
}

// Limits are a run's deadlines.
type Limits struct {
	Attempt, Idle, Gate time.Duration
	Evidence            time.Duration // for each run of tests on the old or the new code
	Run                 time.Duration // the run's length, not counting time asleep; 0 is no limit
	Until               time.Time     // when the run ends, by the wall clock; zero is no limit
}

// Execute carries out a command, and returns the job's progress after it and the event that answers it.
// After an error the progress is still good, for the commands that tidy up.
func (r *Run) Execute(ctx context.Context, command core.Command, p Progress) (Progress, core.Event, error) {
	p.Batch = slices.Clone(p.Batch)
	for _, one := range p.withBatch() {
		if one.Record != nil {
			one.Record = new(*one.Record)
		}
	}
	event, err := r.execute(ctx, command, &p)
	return p, event, r.Secrets.Error(err)
}

func (r *Run) execute(ctx context.Context, command core.Command, p *Progress) (core.Event, error) {
	done := core.Done{JobRef: p.job()}
	switch c := command.(type) {
	case core.Select:
		return r.selectItem(ctx, c, p)
	case core.Probe:
		return r.probe(ctx, c, p)
	case core.Wait:
		r.wait(ctx, c, p)
		return done, nil
	case core.Work:
		return r.work(ctx, c, p)
	case core.Examine:
		return r.examine(ctx, c, p)
	case core.Review:
		return r.review(ctx, p)
	case core.Join:
		r.join(p)
		return done, nil
	case core.Merge:
		return r.merge(ctx, c, p)
	case core.Test:
		return r.test(ctx, c, p)
	case core.Measure:
		return r.measure(ctx, p)
	case core.Land:
		return r.land(ctx, c, p)
	case core.Shelve:
		return done, r.shelve(ctx, c, p)
	case core.Record:
		err := r.record(ctx, c, p)
		done.Failure = failureID(p.Attempt)
		return done, err
	case core.Release:
		return done, r.release(ctx, c, p)
	case core.Push:
		return r.push(ctx), nil
	default:
		return nil, fmt.Errorf("no way to carry out %T", command)
	}
}

// inBackground runs a step beside the commands that follow, and warns if it fails.
// The step must not use a job's progress.
func (r *Run) inBackground(step func() error) {
	do := func() {
		if err := step(); err != nil {
			r.Journal.Warn(err.Error())
		}
	}
	if r.background == nil {
		do()
	} else {
		r.background.Go(do)
	}
}

// Failure is the answer to a command that could not be carried out.
func Failure(command core.Command) core.Event {
	if _, selecting := command.(core.Select); selecting {
		return core.Selected{Failed: true}
	}
	return core.CommandFailed{JobRef: core.JobRef{ID: command.Job()}}
}

// log adds an event about a job to the journal.
func (r *Run) log(p *Progress, e journal.Event) {
	if p.Record != nil {
		e.Attempt = p.Record.ID
	}
	if r.Overlapping {
		e.Slot = p.Slot
	}
	if e.Gate != nil {
		for i := range p.Batch {
			e.Batch = append(e.Batch, p.Batch[i].Attempt.ID)
		}
	}
	e.Worker = r.Machine
	r.Journal.Add(e)
}

// toCheck notes something that the user should look at, though it need not be wrong.
func (r *Run) toCheck(p *Progress, text string) {
	if p.Record != nil {
		p.Record.ToCheck = append(p.Record.ToCheck, text)
	}
	r.log(p, journal.Event{Kind: journal.ToCheck, Text: text})
}

// firstTime reports whether this is the run's first call with a key.
func (r *Run) firstTime(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	told := r.reported[key]
	r.reported[key] = true
	return !told
}

func (r *Run) wait(ctx context.Context, c core.Wait, p *Progress) {
	first := r.firstTime(fmt.Sprint(c.Pause)) // jobs that sit out the same pause make one wait
	if first {
		r.log(p, journal.Event{Kind: journal.WaitStart, Pause: &c.Pause})
	}
	r.Clock.SleepUntil(ctx, c.Pause.Until)
	if first {
		r.log(p, journal.Event{Kind: journal.WaitEnd})
	}
}
