package temporal

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"hench/internal/core"
	"hench/internal/fleet"
)

// Histories store these names, so they must never change.
const (
	runWorkflow = "HenchRun"
	// pullsWorkflow is the same workflow under a name that an earlier version
	// lacks. That version would make wrong decisions for a run with pull
	// requests.
	pullsWorkflow       = "HenchPullsRun"
	longRequestWorkflow = "HenchErrand"
	executeActivity     = "Carry"
	slotsActivity       = "Slots"
	controlSignal       = "control"
	reportSignal        = "report"
	progressQuery       = "progress"
)

// A run counts its workers' slots, and looks for pushed tasks, at intervals
// that double from firstCount up to countEvery.
const firstCount, countEvery = 2 * time.Second, 30 * time.Second

// run is the workflow that drives core.Step. Only its exported fields survive
// when it continues as new.
type run struct {
	fleet.RunConfig
	Tuning
	Inbox        []fleet.Wire // events that the core has yet to hear
	Seq          int          // of the latest request
	Answered     int
	Landed       int // the job that landed last
	Jobs         []job
	LongRequests []longRequest `json:"Errands"` // the long requests under way, oldest first
	Count        time.Time     // when the workers' slots are next counted
	Interval     time.Duration
	Unserved     time.Time // since when no worker has been willing to call an agent
	Failure      string
	Roster       fleet.Roster    `json:",omitempty"` // as last counted
	Standings    fleet.Standings `json:",omitempty"`
	LeastFault   fleet.Fault     `json:",omitempty"` // the mildest fault of any worker, confirmed by two counts in a row
	Doubted      bool            `json:",omitempty"` // a worker has failed the probe that is under way
	AskAt        time.Time       `json:",omitzero"`  // when the source is to be asked again
	Renewed      time.Time       `json:",omitzero"`  // when the claims were last renewed

	// cancels has an entry for each short request under way.
	cancels  map[core.Cancel]workflow.CancelFunc
	renewing bool
	busy     int // coroutines whose work a new history would lose
	reports  workflow.Channel
}

// job says where on the remote an item's results are.
type job struct {
	ID            core.ItemID
	Number, After int
	Joining       bool // its Join goes with its next request
	Landing       bool // its last request was to land it
	Leaving       bool // its last command is under way
	Closed        bool // it has landed, and its closing commands went with that request
}

// progress answers a query.
type progress struct {
	fleet.RunStatus
	LongRequests []int `json:"Errands"`
}

func newRun(config fleet.RunConfig, tuning Tuning) *run {
	return &run{RunConfig: config, Tuning: tuning, Inbox: []fleet.Wire{{Message: core.SourceChanged{}}}}
}

func (r *run) workflow() string {
	if r.State.Policy.Separate {
		return pullsWorkflow
	}
	return runWorkflow
}

func drive(ctx workflow.Context, r *run) (fleet.Outcome, error) {
	if err := workflow.SetQueryHandler(ctx, progressQuery, r.progress); err != nil {
		return fleet.Outcome{}, err
	}
	// Cancelling the workflow is a forced stop, which needs further commands
	// and so a live context.
	cancelled := ctx.Done()
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	r.cancels = map[core.Cancel]workflow.CancelFunc{}
	r.reports = workflow.NewBufferedChannel(ctx, 1)
	selector := workflow.NewSelector(ctx)
	for _, reports := range []workflow.ReceiveChannel{r.reports, workflow.GetSignalChannel(ctx, reportSignal)} {
		selector.AddReceive(reports, func(c workflow.ReceiveChannel, _ bool) { r.applyReport(ctx, receive[report](ctx, c)) })
	}
	selector.AddReceive(workflow.GetSignalChannel(ctx, controlSignal), func(c workflow.ReceiveChannel, _ bool) { r.applyControl(ctx, receive[fleet.Control](ctx, c)) })
	workflow.Go(ctx, func(ctx workflow.Context) {
		cancelled.Receive(ctx, nil)
		r.inBackground(ctx, func(workflow.Context) report { return reportOf(core.Halt{Ending: core.Stopped, Force: true}) })
	})
	workflow.Go(ctx, r.runTimers)
	workflow.Go(ctx, r.askAgain)

	for {
		info := workflow.GetInfo(ctx)
		full := info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > r.MaxHistory
		if full && r.busy == 0 && !selector.HasPending() {
			return fleet.Outcome{}, workflow.NewContinueAsNewError(ctx, r.workflow(), r)
		}
		for !full && len(r.Inbox) > 0 {
			var commands []core.Command
			r.State.Now = workflow.Now(ctx)
			r.State, commands = core.Step(r.State, r.Inbox[0].Message)
			r.Inbox = r.Inbox[1:]
			r.Standings.Excuse(r.State.Gate)
			if r.State.Ended {
				r.finish(ctx, selector)
				return fleet.Outcome{State: r.State, Failure: r.Failure, Standings: r.Standings}, nil
			}
			for _, command := range commands {
				r.start(ctx, command)
			}
		}
		selector.Select(ctx)
	}
}

func receive[T any](ctx workflow.Context, c workflow.ReceiveChannel) (value T) {
	c.Receive(ctx, &value)
	return value
}

func (r *run) progress() (progress, error) {
	now := progress{RunStatus: fleet.RunStatus{Answered: r.Answered, Jobs: []int{r.Landed}, Held: r.State.Held}}
	now.Standings = r.Standings.Settled(r.State.Gate)
	for _, j := range r.Jobs {
		now.Jobs = append(now.Jobs, j.Number)
	}
	for _, e := range r.LongRequests {
		now.LongRequests = append(now.LongRequests, e.Seq)
	}
	return now, nil
}

func (r *run) enqueue(event core.Event) { r.Inbox = append(r.Inbox, fleet.Wire{Message: event}) }

func (r *run) applyControl(ctx workflow.Context, c fleet.Control) {
	switch {
	case c.Standing != nil:
		r.noteStanding(ctx, *c.Standing)
	case c.Event.Message == nil:
		r.Answered++
	case c.Seq == 0 || r.longRequest(c.Seq) != nil:
		r.enqueue(c.Event.Message)
	}
}

// inBackground runs a short step in a coroutine, and gives its report to the main
// loop.
func (r *run) inBackground(ctx workflow.Context, do func(workflow.Context) report) {
	r.busy++
	workflow.Go(ctx, func(ctx workflow.Context) {
		done := do(ctx)
		done.Background = true
		r.reports.Send(ctx, done)
	})
}

func reportOf(event core.Event) report { return report{Answer: fleet.Wire{Message: event}} }

// runTimers halts the run at its alarms, and counts the workers' slots at
// intervals.
func (r *run) runTimers(ctx workflow.Context) {
	for {
		if r.Count.IsZero() {
			r.Interval = min(max(2*r.Interval, firstCount), countEvery)
			r.Count = workflow.Now(ctx).Add(r.Interval)
		}
		next := r.Count
		if len(r.Alarms) > 0 && r.Alarms[0].At.Before(next) {
			next = r.Alarms[0].At
		}
		_ = workflow.Sleep(ctx, max(next.Sub(workflow.Now(ctx)), 0)) // Nothing cancels the context.
		if !next.Equal(r.Count) {
			halt := core.Halt{Ending: core.TimeCap, Force: r.Alarms[0].Force}
			r.Alarms = r.Alarms[1:]
			r.inBackground(ctx, func(workflow.Context) report { return reportOf(halt) })
			continue
		}
		r.Count = time.Time{}
		r.inBackground(ctx, r.countSlots)
		r.renewClaims(ctx)
	}
}
