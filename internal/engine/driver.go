package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"hench/internal/core"
)

// driver runs the core's commands in goroutines, and feeds it their events.
type driver struct {
	run     *Run
	jobs    map[core.ItemID]Progress
	cancels map[core.Cancel]context.CancelFunc
	results chan result
	failure error
}

// result is how a command ended.
type result struct {
	command  core.Command
	progress Progress
	event    core.Event
	err      error
}

// Drive carries out the core's commands on this machine until the core ends the run, and returns the core's last state.
// Controls are the user's events: Halt, Paused and SourceChanged.
// The error is that of the first command that could not be carried out.
func (r *Run) Drive(ctx context.Context, state core.State, controls <-chan core.Event) (core.State, error) {
	events := make(chan core.Event)
	r.Events = events
	r.background = new(sync.WaitGroup)
	defer r.background.Wait()
	d := &driver{run: r, jobs: map[core.ItemID]Progress{}, cancels: map[core.Cancel]context.CancelFunc{}, results: make(chan result)}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	timeUp := r.startTimeCaps(ctx)
	var event core.Event = core.SourceChanged{}
	var askAgain <-chan time.Time
	for {
		var commands []core.Command
		state.Now = r.Clock.Now().Round(0) // waits follow the wall clock
		state, commands = core.Step(state, event)
		r.Allow(state.Allowance())
		if state.Ended {
			return state, r.explainFailure(d.failure)
		}
		for _, command := range commands {
			d.start(ctx, command)
		}
		if err := r.Journal.Err(); err != nil && d.failure == nil {
			d.failure = fmt.Errorf("write the journal: %w", err)
			event = core.Halt{Ending: core.Broken, Force: true}
			continue
		}
		select {
		case event = <-events:
		case event = <-controls:
		case event = <-timeUp:
		case <-askAgain:
			event = core.SourceChanged{}
		case result := <-d.results:
			event = d.take(result)
			if selected, ok := event.(core.Selected); ok && selected.AskAgain > 0 {
				askAgain = time.After(selected.AskAgain)
			}
		}
	}
}

// start runs a command beside the driver.
func (d *driver) start(ctx context.Context, command core.Command) {
	if cancel, ok := command.(core.Cancel); ok {
		d.cancels[cancel]()
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	switch command.(type) {
	case core.Select:
		d.cancels[core.Cancel{Select: true}] = cancel
	case core.Push:
		d.cancels[core.Cancel{Push: true}] = cancel
	default:
		d.cancels[core.Cancel{JobRef: core.JobRef{ID: command.Job()}}] = cancel
	}
	progress := d.jobs[command.Job()]
	for _, id := range core.BatchOf(command) {
		progress.Batch = append(progress.Batch, d.jobs[id])
	}
	go func() {
		defer cancel()
		progress, event, err := d.run.Execute(ctx, command, progress)
		d.results <- result{command, progress, event, err}
	}()
}

// take keeps what a command has returned, and gives the event for the core.
func (d *driver) take(r result) core.Event {
	for _, member := range r.progress.Batch {
		d.jobs[member.Item.ID] = member
	}
	r.progress.Batch = nil
	id := r.progress.Item.ID
	if _, released := r.command.(core.Release); released {
		delete(d.jobs, id)
		delete(d.cancels, core.Cancel{JobRef: core.JobRef{ID: id}})
	} else if id != "" {
		d.jobs[id] = r.progress
	}
	switch {
	case r.err == nil:
		return r.event
	case d.failure == nil:
		d.failure = r.err
	default:
		d.run.Journal.Warn(r.err.Error())
	}
	return Failure(r.command)
}

// startTimeCaps returns the events that halt the run at its time caps.
// Each cap sends a gentle Halt, and a forced one after a grace period.
func (r *Run) startTimeCaps(ctx context.Context) <-chan core.Event {
	halts := make(chan core.Event, 4)
	halt := func(force bool) func() { return func() { halts <- core.Halt{Ending: core.TimeCap, Force: force} } }
	if d := r.Limits.Run; d > 0 {
		context.AfterFunc(ctx, r.Clock.AfterFunc(d, halt(false)))
		context.AfterFunc(ctx, r.Clock.AfterFunc(d+core.Grace(d), halt(true)))
	}
	if t := r.Limits.Until; !t.IsZero() {
		context.AfterFunc(ctx, r.Clock.At(t, halt(false)))
		context.AfterFunc(ctx, r.Clock.At(t.Add(core.Grace(t.Sub(r.Clock.Now()))), halt(true)))
	}
	return halts
}
