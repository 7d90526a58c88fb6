package engine

import (
	"context"
	"errors"
	"fmt"

	"hench/internal/core"
	"hench/internal/journal"
)

// driver runs the core's commands in goroutines, and feeds it their events.
type driver struct {
	*Run
	jobs     map[core.ItemID]*job
	cancels  map[core.Cancel]context.CancelFunc
	results  chan result
	underWay int
	failure  error
}

// result is how a command ended.
type result struct {
	event    core.Event
	err      error
	selected *job
}

// Drive carries out the core's commands until it ends the run, and returns its last state.
// Controls are the user's events: Halt, Paused and Stirred.
// The error is that of the first command that could not be carried out.
func (r *Run) Drive(ctx context.Context, state core.State, controls <-chan core.Event) (core.State, error) {
	r.open()
	events := make(chan core.Event)
	r.home = &site{lease: r.Lease, ws: r.Workspace, dir: r.Dir}
	r.events, r.source, r.trunk = events, &sharedSource{source: r.Source}, r.home
	d := &driver{Run: r, jobs: map[core.ItemID]*job{}, cancels: map[core.Cancel]context.CancelFunc{}, results: make(chan result)}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	timeUp := r.setAlarms(ctx)
	r.Journal.Add(journal.Event{Kind: journal.LoopStart, Text: r.Origin.Tasks})
	var event core.Event = core.SourceChanged{}
	for {
		var commands []core.Command
		state.Now = r.Clock.Now().Round(0) // waits follow the wall clock
		state, commands = core.Step(state, event)
		r.allow(state.Allowance())
		if state.Ended {
			return state, d.finish()
		}
		for _, command := range commands {
			d.start(ctx, command)
		}
		if err := d.betweenEvents(); err != nil && d.failure == nil {
			d.failure, event = err, core.Halt{Ending: core.Broken, Force: true}
			continue
		}
		select {
		case event = <-events:
		case event = <-controls:
		case event = <-timeUp:
		case result := <-d.results:
			event = d.take(result)
		}
	}
}

// start runs a command beside the driver.
func (d *driver) start(ctx context.Context, command core.Command) {
	if cancel, ok := command.(core.Cancel); ok {
		d.cancels[cancel]()
		return
	}
	of := core.JobRef{ID: command.Job()}
	j := d.jobs[of.ID]
	ctx, cancel := context.WithCancel(ctx)
	carryOut := func() result {
		event, err := j.carryOut(ctx, command)
		if err != nil {
			event = core.CommandFailed{JobRef: of}
		}
		return result{event: event, err: err}
	}

	switch c := command.(type) {
	case core.Select:
		carryOut = func() result {
			j, selected, err := d.selectItem(ctx, c)
			selected.Failed = err != nil
			return result{selected, err, j}
		}
	case core.Push:
		carryOut, d.cancels[core.Cancel{Push: true}] = func() result { return result{event: d.push(ctx)} }, cancel
	case core.Release:
		delete(d.jobs, of.ID)
		delete(d.cancels, core.Cancel{JobRef: of})
	default:
		d.cancels[core.Cancel{JobRef: of}] = cancel
		if j == nil {
			j = &job{Run: d.Run, site: d.home}
		}
	}
	d.underWay++
	go func() {
		defer cancel()
		d.results <- carryOut()
	}()
}

func (d *driver) take(r result) core.Event {
	d.underWay--
	if r.selected != nil {
		d.jobs[r.selected.Item.ID] = r.selected
		d.Pool.warm(d.Run, len(d.jobs))
	}
	if r.err != nil && d.failure == nil {
		d.failure = r.err
	} else if r.err != nil {
		d.Journal.Warn(r.err.Error())
	}
	return r.event
}

func (d *driver) betweenEvents() error {
	if err := d.Journal.Err(); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	if d.underWay > 0 {
		return nil
	}
	// The run is paused, and has come to rest.
	resting := &job{Run: d.Run, site: d.home}
	for _, j := range d.jobs {
		resting = j
	}
	return resting.stepAway()
}

func (d *driver) finish() error {
	// After a failure the traces stay, and the next command checks that all was put right.
	// But what a metric left has been cleared away, and a set-up comes before any work in its worktree.
	tidy := errors.As(d.failure, new(MetricError)) || errors.As(d.failure, new(*SetupError)) && !d.Pool.holdsWork()
	closeErr := d.Pool.close(d.Run, d.failure)
	if closeErr == nil && (d.failure == nil || tidy) {
		return errors.Join(d.failure, d.Lease.settle())
	}
	return d.explainFailure(errors.Join(d.failure, closeErr))
}

// setAlarms halts the run at its time caps: gently, and after a grace by force.
func (r *Run) setAlarms(ctx context.Context) <-chan core.Event {
	alarms := make(chan core.Event, 4)
	halt := func(force bool) func() { return func() { alarms <- core.Halt{Ending: core.TimeCap, Force: force} } }
	if d := r.Limits.Run; d > 0 {
		context.AfterFunc(ctx, r.Clock.AfterFunc(d, halt(false)))
		context.AfterFunc(ctx, r.Clock.AfterFunc(d+core.Grace(d), halt(true)))
	}
	if t := r.Limits.Until; !t.IsZero() {
		context.AfterFunc(ctx, r.Clock.At(t, halt(false)))
		context.AfterFunc(ctx, r.Clock.At(t.Add(core.Grace(t.Sub(r.Clock.Now()))), halt(true)))
	}
	return alarms
}
