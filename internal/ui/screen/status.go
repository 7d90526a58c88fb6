package screen

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/ui"
)

// head says who works where, and for how long.
func (f frame) head() []line {
	who := bold.paint(clean(f.Program))
	if f.Agent != "" {
		who += "  " + clean(f.Agent) + faint.paint(" on ") + clean(ui.Destination(f.Start))
	}
	return []line{
		{text: spread(who, stopwatch(f.elapsed(f.now)), f.width), rank: useful},
		{text: faint.paint(strings.Repeat("─", f.width)), rank: spacing},
	}
}

// subject is the objective, or the current task.
func (f frame) subject() []line {
	if f.Parallel() && f.Objective == "" {
		return nil // Each slot shows its own task.
	}
	text := cmp.Or(f.Objective, f.Item.Title)
	if text == "" || f.Phase == journal.PhaseWatching {
		return []line{{rank: spacing}}
	}
	return block(wrap(text, f.width, 3), bold, major)
}

// status is the phase, over a pane that says more about it.
func (f frame) status() []line {
	symbol, colour := f.symbol()
	name, figure := bold.paint(f.phaseName()), faint.paint(stopwatch(f.now.Sub(f.Since)))
	var pane []line
	switch f.Phase {
	case journal.PhaseWaiting:
		// Rounded up, it reads 0:00 only when the wait is over.
		figure = yellow.paint(stopwatch(f.Pause.Until.Sub(f.now)+time.Second-1) + " left")
		pane = f.waitPane()
	case journal.PhaseEnded:
		figure = ""
		pane = f.endPane()
	case journal.PhaseCheckingBranch, journal.PhaseGating, journal.PhaseRegating:
		pane = block(wrap("$ "+f.GateCommand, f.width-2, f.pane), plain, useful)
	case journal.PhaseStarting:
		figure = ""
	case journal.PhaseWatching:
		pane = block(wrap("Nothing to do until there is a new task, a failed check or a comment.", f.width-2, f.pane), plain, useful)
	case journal.PhasePaused:
		pane = block(wrap("No attempt starts until the run is resumed.", f.width-2, f.pane), plain, useful)
	default:
		if f.Parallel() {
			return f.slots()
		}
		pane = f.activityPane()
	}
	if f.inAttempt() && !f.isMoving() {
		name = firstFit(f.width-cells(figure)-4, name+faint.paint(fmt.Sprintf(" · attempt %d", f.Number)), name)
	}
	lines := []line{{text: spread(colour.paint(symbol)+" "+name, figure, f.width), rank: vital}}
	for _, l := range pane {
		l.text = "  " + l.text
		lines = append(lines, l)
	}
	for len(lines) <= f.pane {
		lines = append(lines, line{rank: detail})
	}
	return lines
}

func (r *run) phaseName() string {
	switch r.Phase {
	case journal.PhaseStarting:
		return "Starting"
	case journal.PhaseCheckingBranch:
		return "Checking the branch"
	case journal.PhaseWorking:
		if r.Parallel() {
			return "Working"
		}
		if r.isMoving() {
			return "Moving the pull request"
		}
		return "Agent working"
	case journal.PhaseRepairing:
		return "Agent repairing"
	case journal.PhaseCheckingWork:
		return "Checking the work"
	case journal.PhaseExamining:
		return "Running the tests both ways"
	case journal.PhaseReviewing:
		return "Reviewing"
	case journal.PhaseQueued:
		return "In the queue"
	case journal.PhasePaused:
		return "Paused"
	case journal.PhaseGating, journal.PhaseRegating:
		var gate journal.GateRun
		for _, a := range r.Open {
			gate = a.Gate
		}
		words := gateWords(gate)
		return strings.ToUpper(words[:1]) + words[1:]
	case journal.PhaseBetween:
		return "Moving on"
	case journal.PhaseWatching:
		return "Watching"
	case journal.PhaseWaiting:
		return "Waiting"
	case journal.PhaseStopping:
		return "Stopping"
	default:
		if r.Ending == core.NothingReady || r.Ending == core.ItemCap || r.Ending == core.StopCondition || r.Ending == core.TargetMet {
			return "Finished"
		}
		return "Stopped"
	}
}

func (r *run) symbol() (string, style) {
	switch {
	case r.Phase == journal.PhaseWaiting || r.Phase == journal.PhasePaused:
		return "○", yellow
	case r.Phase == journal.PhaseWatching:
		return "○", cyan
	case r.Phase == journal.PhaseStopping:
		return "●", yellow
	case r.Phase != journal.PhaseEnded:
		return "●", cyan
	case r.Ending.GaveUp() || r.StuckCount > 0 && r.Objective == "":
		return "■", red
	case r.Ending == core.Interrupt || r.Ending == core.Terminate:
		return "■", yellow
	default:
		return "■", green
	}
}

// activityPane is what the agent did last, with the newest line brightest.
func (f frame) activityPane() []line {
	recent := f.Actions[max(len(f.Actions)-f.pane, 0):]
	lines := make([]line, len(recent))
	for i, a := range recent {
		tool, text := clean(a.Tool), clean(a.Text)
		if tool != "" {
			tool += " "
		}
		lines[i] = line{text: faint.paint(tool + text), rank: detail}
		if i == len(recent)-1 {
			lines[i] = line{text: cyan.paint(tool) + text, rank: useful}
		}
	}
	return lines
}

func (f frame) waitPane() []line {
	lines := block(wrap("for "+ui.PauseReason(f.Pause.Why), f.width-2, f.pane-1), plain, major)
	until := f.Pause.Until.Local()
	layout := time.TimeOnly
	if until.Day() != f.now.Local().Day() {
		layout = "Mon " + layout
	}
	return append(lines, line{text: faint.paint("until " + until.Format(layout)), rank: useful})
}

// endPane shows why the run ended. It may be taller than the pane, since
// nothing moves any more.
func (f frame) endPane() []line {
	const limit = 10
	var texts []string
	for paragraph := range strings.Lines(ui.Safe(f.Reason[:min(len(f.Reason), maxText)])) {
		if len(texts) < limit {
			texts = append(texts, wrap(paragraph, f.width-2, limit-len(texts))...)
		}
	}
	lines := block(texts, plain, major)
	for i := 1; i < min(len(lines), f.pane); i++ {
		lines[i].rank = useful
	}
	return lines
}

// title is the terminal's title. It holds no clock, so that a tab does not flicker.
func (r *run) title() string {
	if r.Program == "" {
		return ""
	}
	count := ui.Plural(r.CommitCount, "commit")
	if r.PullRequests {
		count = ui.Plural(len(r.Pulls), "pull request")
	}
	return fmt.Sprintf("%s · %s · %s · tokens %s", clean(r.Program), strings.ToLower(r.phaseName()), count, ui.TokenTotal(r.UsageSoFar()))
}
