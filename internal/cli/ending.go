package cli

import (
	"errors"
	"fmt"
	"strings"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/settings"
	"hench/internal/ui"
)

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
	case core.CostCap:
		return fmt.Sprintf("max cost reached ($%.2f of $%.2f)", state.Used.CostUSD, *policy.MaxCost)
	case core.CostUnknown:
		return fmt.Sprintf("the cost of a call to %s is unknown, so --max-cost cannot hold\n%s", state.Cause, priceFix)
	case core.ReserveReached:
		return fmt.Sprintf("the usage window is down to its reserve of %.6g%%", policy.Reserve*100)
	case core.TargetMet:
		return "target met"
	case core.QuestionOpen:
		return "the agent has a question"
	case core.Stopped:
		return "stopped"
	case core.TimeCap:
		if until := s.run.Limits.Until; !until.IsZero() && !s.clock.Now().Before(until) {
			return fmt.Sprintf("time is up (--until %s)", s.settings.Until)
		}
		return fmt.Sprintf("max time reached (%s)", settings.FormatDuration(s.run.Limits.Run))
	case core.StopCondition:
		return "stop condition met"
	case core.TooManyStuck:
		if s.start.Objective != "" {
			return fmt.Sprintf("%d consecutive failures; the last: %s\n%s", policy.MaxAttempts, ui.Outcome(view.Last), view.LastError)
		}
		return fmt.Sprintf("%d tasks in a row got stuck, which suggests a fault that they share", state.StuckStreak)
	case core.NoProgress:
		if policy.Metric {
			return fmt.Sprintf("%d steps in a row did not improve the score", state.Fruitless)
		}
		return fmt.Sprintf("%d tasks in a row were put off or split, and nothing landed", state.Fruitless)
	case core.GateCannotStart:
		if state.Gate.Command == "" {
			return s.noGate().Error()
		}
		if lack := s.lackInSlots(); lack != nil {
			return fmt.Sprintf("the gate %q cannot start:\n%s\n%s", state.Gate.Command, gateDigest, lack)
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
		if s.start.Fleet {
			return "terminated here, while the run goes on; `hench-fleet attach` comes back to it"
		}
		return "terminated"
	default:
		return string(state.Ending)
	}
}

// conclude prints the summary and gives the exit code. A run that could not get to its first call counts as refused.
func (s *session) conclude(state core.State, view *ui.View, rows []ui.Row, reason string, failure error) error {
	if state.Ending == core.GateCannotStart && state.Calls == 0 {
		if view.Warnings != nil && isTerminal(s.stdout) {
			s.warn(strings.Join(view.Warnings, "\n"))
		}
		return refuse(errors.New(reason))
	}
	_, unready := errors.AsType[*engine.SetupError](failure)
	_, unscored := errors.AsType[engine.MetricError](failure)
	if unready && state.Calls == 0 || unscored {
		return refuse(failure)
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
