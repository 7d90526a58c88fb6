package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/proc"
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
	s.start.Branch, s.start.Base = string(s.run.Workspace.Branch()), string(s.run.Workspace.Tip())

	view := ui.NewView()
	j.Listen(view.Apply)
	var gateDigest string
	j.Listen(func(e journal.Event) {
		if e.Kind == journal.GateEnd && (e.Gate.OnBranch || gateDigest == "") {
			gateDigest = e.Gate.Digest
		}
	})
	for _, event := range s.early { // the user has seen these
		j.Add(event)
	}
	signals := watchSignals(ctx, j)
	display := s.openDisplay(signals)
	if s.attended {
		s.run.GateRules.Ask = display.askAboutGate
	}
	j.Add(journal.Event{Kind: journal.RunStart, Start: &s.start})
	for _, event := range s.opening {
		j.Add(event)
	}

	allowSleep := func() error { return nil }
	if s.settings.PreventSleep {
		allowSleep = proc.KeepAwake(string(s.names))
	}
	state, failure := s.run.Drive(ctx, s.state, signals.halts)
	signals.stop()
	rows := closing()
	if err := allowSleep(); err != nil {
		rows = append([]ui.Row{ui.Line("sleep", "prevention failed: %v", err)}, rows...)
	}
	reason := s.explain(state, view, gateDigest, failure)
	j.Add(journal.Event{Kind: journal.RunEnd, Ending: state.Ending, Text: reason})
	s.release() // the screen may stay for hours
	display.close(state.Ending)

	if state.Ending == core.GateCannotStart && state.Calls == 0 {
		if view.Warnings != nil && isTerminal(s.stdout) {
			s.warn(strings.Join(view.Warnings, "\n"))
		}
		return refuse(errors.New(reason))
	}
	code := exitCodeOf(state)
	if s.asJSON {
		return &exitError{code: code, err: errors.Join(failure, s.printJSON(view.Report(code)))}
	}
	s.printf("\n%s", view.Summary(rows...))
	if state.Ending.GaveUp() {
		failure = fmt.Errorf("%s\nThe run's log: %s", reason, s.run.Origin.Journal)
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
	case core.CallCap:
		return strings.TrimSpace(fmt.Sprintf("max iterations reached (%d)\n%s", *policy.MaxCalls+s.firstStep, view.LastError))
	case core.TokenCap:
		return fmt.Sprintf("max tokens reached (%d/%d)", state.Used.Tokens.Total(), *policy.MaxTokens)
	case core.TimeCap:
		return fmt.Sprintf("max time reached (%s)", settings.FormatDuration(s.run.Limits.Run))
	case core.StopCondition:
		return "stop condition met"
	case core.TooManyStuck:
		if s.start.Objective != "" {
			return fmt.Sprintf("%d consecutive failures; the last: %s\n%s", policy.MaxAttempts, ui.Outcome(view.Last), view.LastError)
		}
		return fmt.Sprintf("%d tasks in a row got stuck, which suggests a fault that they share", state.StuckStreak)
	case core.NoProgress:
		return fmt.Sprintf("%d tasks in a row were put off or split, and nothing landed", state.Fruitless)
	case core.GateCannotStart:
		if state.Gate.Command == "" {
			return s.noGate().Error()
		}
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
