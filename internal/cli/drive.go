package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/settings"
	"hench/internal/ui"
)

// drive runs the engine to its end, and prints the summary with the rows that closing adds.
func (s *session) drive(ctx context.Context, closing func() []ui.Row) error {
	j, err := journal.Open(s.run.Origin.Journal, s.clock.Now)
	if err != nil {
		return refuse(fmt.Errorf("start the journal: %w", err))
	}
	defer j.Close()
	s.run.Journal = j
	s.start.Agent, s.start.Branch, s.start.Base = s.run.Agent.Name(), string(s.run.Workspace.Branch()), string(s.run.Workspace.Tip())

	view := ui.NewView()
	j.Listen(view.Apply)
	var gateDigest string
	j.Listen(func(e journal.Event) {
		if e.Kind == journal.GateEnd && e.Gate.OnBranch {
			gateDigest = e.Gate.Digest
		}
	})
	for _, event := range s.early { // the user has seen these
		j.Add(event)
	}
	log := ui.NewLog(s.stderr)
	j.Listen(log.Apply)
	j.Add(journal.Event{Kind: journal.RunStart, Start: &s.start})

	halts, stopWatching := watchSignals(j)
	state, failure := s.run.Drive(ctx, s.state, halts)
	stopWatching()
	reason := s.explain(state, view, gateDigest, failure)
	j.Add(journal.Event{Kind: journal.RunEnd, Ending: state.Ending, Text: reason})
	log.Close()

	if state.Ending == core.GateCannotStart {
		return refuse(errors.New(reason))
	}
	code := exitCodeOf(state)
	if s.asJSON {
		return &exitError{code: code, err: errors.Join(failure, s.printJSON(view.Report(code)))}
	}
	s.printf("\n%s", view.Summary(closing()...))
	if state.Ending == core.PermanentError {
		failure = errors.New(reason)
	}
	return &exitError{code: code, err: failure}
}

func exitCodeOf(state core.State) int {
	switch {
	case state.Ending == core.Terminate:
		return exitTerminated
	case state.Ending == core.Interrupt:
		return exitInterrupted
	case state.Ending.GaveUp() || state.Stuck > 0:
		return exitFailed
	default:
		return exitOK
	}
}

// explain says why the run ended, and what to do about it.
func (s *session) explain(state core.State, view *ui.View, gateDigest string, failure error) string {
	policy := state.Policy
	switch state.Ending {
	case core.NothingReady:
		return "no task is left that is ready"
	case core.ItemCap:
		return fmt.Sprintf("took the %s asked for", ui.Plural(*policy.MaxItems, "task"))
	case core.TooManyStuck:
		return fmt.Sprintf("%d tasks in a row got stuck, which suggests a fault that they share", state.StuckStreak)
	case core.GateCannotStart:
		return fmt.Sprintf("the gate %q cannot start:\n%s\nInstall what it needs, or name another with --gate CMD.", state.Gate.Command, gateDigest)
	case core.GateStaysRed:
		return "the gate failed before the run began, and the task could not make it pass. Fix the tests, or choose another --gate:\n" + gateDigest
	case core.GateTurnedRed:
		return "the gate no longer passes on the branch. Failed work may have changed something that git does not hold, such as packages or a database:\n" + gateDigest
	case core.WorkKept:
		return "failed work is left in the checkout, as --no-rollback asks"
	case core.PermanentError:
		return view.LastError
	case core.OutOfWait:
		return fmt.Sprintf("maximum rate-limit wait exceeded (--max-rate-limit-wait %s)\n%s", settings.FormatDuration(policy.WaitBudget), view.LastError)
	case core.OverageUnknown:
		return "extra usage (overage) is being billed, and no reset is in sight within 24 hours"
	case core.Broken:
		return failure.Error()
	case core.Interrupt:
		return "interrupted"
	case core.Terminate:
		return "terminated"
	default:
		return string(state.Ending)
	}
}

// watchSignals turns signals into requests to end the run.
func watchSignals(j *journal.Journal) (<-chan core.Halt, func()) {
	// A closed terminal or pipe must not end the run. These two are caught, not ignored,
	// since child processes would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)

	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	halts, done, stopped := make(chan core.Halt), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for again := false; ; again = true {
			halt, name := core.Halt{Ending: core.Interrupt, Force: again}, "SIGINT"
			select {
			case <-done:
				return
			case sig := <-signals:
				if sig == syscall.SIGTERM {
					halt, name = core.Halt{Ending: core.Terminate, Force: true}, "SIGTERM"
				}
			}
			select {
			case <-done:
				return
			case halts <- halt:
			}
			j.Add(journal.Event{Kind: journal.Signal + journal.Kind(name)})
			if halt.Force {
				j.Add(journal.Event{Kind: journal.ForcedStop})
			} else {
				j.Add(journal.Event{Kind: journal.Stopping})
			}
		}
	}()
	return halts, func() { close(done); <-stopped }
}
