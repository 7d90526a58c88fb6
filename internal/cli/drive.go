package cli

import (
	"context"
	"fmt"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/ui"
)

// driver takes a run from its first state to its last, as engine.Run.Drive does.
type driver func(ctx context.Context, state core.State, controls <-chan core.Event) (core.State, error)

// drive shows a run while its driver takes it to its end, and prints the summary with the rows that closing adds.
func (s *session) drive(ctx context.Context, run driver, closing func() []ui.Row) error {
	j, err := journal.Open(s.run.Origin.Journal, s.clock.Now)
	if err != nil {
		return refuse(fmt.Errorf("start the journal: %w", err))
	}
	defer j.Close()
	s.run.Journal = j
	if ws := s.run.Workspace; ws != nil { // a fleet's run has none here
		s.start.Branch, s.start.Base = string(ws.Branch()), string(ws.Tip())
	}

	view := ui.NewView()
	j.Listen(view.Apply)
	stopNotifying := s.notifyOf(j)
	defer stopNotifying()
	var gateDigest string
	j.Listen(func(e journal.Event) {
		if e.Kind == journal.GateEnd && (e.Gate.OnBranch || gateDigest == "") {
			gateDigest = e.Gate.Digest
		}
	})
	for _, event := range s.early { // the user has seen these
		j.Add(event)
	}
	post, unreachable := s.postRun()
	if err := s.letGoOnceChecked(unreachable); err != nil {
		return err
	}
	signals := watchSignals(ctx, j, s.start.Fleet)
	display := s.openDisplay(signals, post)
	if s.attended {
		s.run.GateRules.Ask = display.askAboutGate
	}
	j.Add(journal.Event{Time: s.began, Kind: journal.RunStart, Start: &s.start})
	for _, event := range s.opening {
		j.Add(event)
	}
	if unreachable != nil {
		j.Add(journal.Event{Kind: journal.Notice, Text: "`hench attach`, `steer`, `pause` and `stop` cannot reach this run: " + unreachable.Error()})
	}
	finishRequests := s.takeRequests(post, signals)

	allowSleep := func() error { return nil }
	if s.settings.PreventSleep {
		allowSleep = proc.KeepAwake(string(s.names))
	}
	state, failure := run(ctx, s.state, signals.events)
	signals.stop()
	finishRequests()
	rows := append(s.gateJobsRow(state), closing()...)
	if err := allowSleep(); err != nil {
		rows = append([]ui.Row{ui.Line("sleep", "prevention failed: %v", err)}, rows...)
	}
	reason := s.explain(state, view, gateDigest, failure)
	j.Add(journal.Event{Kind: journal.RunEnd, Ending: state.Ending, Text: reason})
	s.release() // the screen may stay for hours
	if post != nil {
		_ = post.Close() // what stays behind is cleared like a crashed run's
	}
	display.close(state.Ending)
	return s.conclude(state, view, rows, reason, failure)
}
