package run

import (
	"context"
	"time"

	"hench/internal/app/exit"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/ui"
)

// Loop takes a run from its first state to its last, as engine.Run.Drive does.
type Loop func(ctx context.Context, state core.State, controls <-chan core.Event) (core.State, error)

// Driver shows a run, and passes it the user's requests, while a loop takes it to its end.
type Driver struct {
	Loop Loop            // required
	Rows func() []ui.Row // required; gives the summary its further rows, once the loop has ended
	JSON bool            // the result will be JSON, so there is no screen
	// Decisions, if set, gives the summary what agents have left to the user, once the loop has ended.
	Decisions func() []backlog.Decision
	// Began is when the run started, if that was in another process.
	Began time.Time

	attended         bool // someone is there to ask about a failed gate
	confirmsRedStart bool // someone is there to ask before paying for work on a branch that fails
	firstStep        int  // the steps that a goal had taken before this run
}

// Drive runs what has been set up. A run that could not get to its first call counts as refused.
func (d Driver) Drive(ctx context.Context, s *Setup) (Result, error) {
	j, err := journal.Open(s.Origin.Journal, s.Clock.Now)
	if err != nil {
		return Result{}, exit.Refusef("start the journal: %w", err)
	}
	s.onClose(func() { _ = j.Close() })
	s.UseJournal(j)
	if !s.Start.Fleet && !s.Start.PullRequests { // those runs start from a branch of the remote
		s.Start.Branch = string(s.Checkout.state.Branch)
		s.Start.Base = string(s.Checkout.state.Head)
		s.Start.Caps = s.caps() // a goal sets its caps after NewSetup
	}

	end := &ending{setup: s, view: ui.NewView(), firstStep: d.firstStep}
	j.Listen(end.view.Apply)
	s.onClose(notifyOf(s, !d.Began.IsZero()))
	j.Listen(end.noteGate)
	for _, event := range s.Notices.shown {
		j.Add(event)
	}
	post, unreachable := postRun(s)
	detaching := &detacher{console: s.Console, runID: s.Engine.ID, log: s.Project.LogPath(s.Engine.ID), asJSON: d.JSON}
	if err := detaching.follow(j, unreachable); err != nil {
		return Result{}, err
	}
	signals := watchSignals(ctx, j, s.Start.Fleet)
	display := &display{env: s.Env, journal: j, path: s.Origin.Journal, plain: d.JSON, signals: signals, post: post}
	display.follow()
	if d.attended {
		s.Engine.GateRules.Ask = display.askAboutGate
	}
	if d.confirmsRedStart {
		s.Engine.GateRules.ConfirmRedStart = display.confirmRedStart
	}
	j.Add(journal.Event{Time: d.Began, Kind: journal.RunStart, Start: &s.Start})
	for _, event := range s.Notices.afterStart {
		j.Add(event)
	}
	if unreachable != nil {
		s.Notices.Tell("`hench attach`, `steer`, `pause` and `stop` cannot reach this run: " + unreachable.Error())
	}
	finishRequests := takeRequests(s, post, signals)
	lessonRecorder := &lessonRecorder{setup: s}
	j.Listen(lessonRecorder.apply)
	s.Project.Lessons().ResetIfRemoved()
	s.Engine.Guidance = s.guidance

	allowSleep := func() error { return nil }
	if s.Settings.PreventSleep {
		allowSleep = proc.KeepAwake(string(s.Names))
	}
	j.Add(journal.Event{Time: d.Began, Kind: journal.LoopStart, Text: s.Origin.Tasks})
	end.state, end.failure = d.Loop(ctx, s.State, signals.events)
	if err := s.Checkout.finish(context.WithoutCancel(ctx)); err != nil {
		j.Warn(err.Error())
	}
	s.warnIfUnpushed(ctx, end.state)
	signals.stop()
	finishRequests()
	rows := append(end.gateJobsRow(), d.Rows()...)
	if d.Decisions != nil {
		end.decisions = d.Decisions()
	}
	if stillGoing := s.Start.Fleet && end.state.Ending == core.Terminate; s.steering != nil && !stillGoing {
		rows = append(s.steering.finish(), rows...)
	}
	rows = append(lessonRecorder.finish(), rows...)
	if err := allowSleep(); err != nil {
		rows = append([]ui.Row{ui.Line("sleep", "prevention failed: %v", err)}, rows...)
	}
	reason := end.explain()
	j.Add(journal.Event{Kind: journal.RunEnd, Ending: end.state.Ending, Text: reason})
	s.Checkout.Release() // the screen may stay for hours
	if post != nil {
		_ = post.Close() // anything left is cleared later, as after a crash
	}
	display.close(end.state.Ending)
	return end.result(reason, rows)
}
