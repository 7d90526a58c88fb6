package screen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hench/internal/journal"
	"hench/internal/ui"
)

const (
	// rowsAroundSlots is what the head, the queue, the figures and the foot take.
	rowsAroundSlots = 14
	minCell         = 17
	wideCell        = 64 // has room for the phase and the latest action
	maxQueueRows    = 4
)

// slots is the status of a parallel run: a row for each slot, and the queue.
func (f frame) slots() []line {
	holders := make([]*journal.Attempt, f.Slots)
	var queue []*journal.Attempt
	busy := 0
	for _, a := range f.underWay() {
		if a.Queued {
			queue = append(queue, a)
		} else if a.Slot > 0 {
			holders = append(holders, make([]*journal.Attempt, max(a.Slot-len(holders), 0))...) // A fleet can gain slots.
			holders[a.Slot-1] = a
			busy++
		}
	}
	symbol, colour := f.symbol()
	name := colour.paint(symbol) + " " + bold.paint(f.phaseName())
	count := faint.paint(fmt.Sprintf(" · %d of %d slots", busy, len(holders)))
	head := firstFit(f.width, name+count+faint.paint(fmt.Sprintf(" · %d in the queue", len(queue))), name+count)
	lines := []line{{text: head, rank: vital}}
	if left := f.Pause.Until.Sub(f.now); f.Waits > 0 && left > 0 {
		lines = append(lines, line{text: yellow.paint("  ○ waiting " + stopwatch(left) + " for " + ui.PauseReason(f.Pause.Why)), rank: major})
	}
	return slices.Concat(lines, f.grid(holders), f.queue(queue))
}

// grid lays the slots out in as few columns as the height allows. Those that
// still do not fit are counted.
func (f frame) grid(holders []*journal.Attempt) []line {
	const gutter = 2
	room := max(f.height-rowsAroundSlots, 2)
	columns := max(min((len(holders)+room-1)/room, f.width/(minCell+gutter)), 1)
	width, shown := f.width/columns-gutter, len(holders)
	if shown > room*columns {
		shown = (room - 1) * columns
	}
	digits := len(strconv.Itoa(len(holders)))
	lines := make([]line, (shown+columns-1)/columns)
	for i, a := range holders[:shown] {
		cell := cut(faint.paint(fmt.Sprintf("%*d ", digits, i+1))+f.cell(a, width-1-digits), width)
		row := &lines[i%len(lines)]
		row.text += strings.Repeat(" ", gutter) + cell + strings.Repeat(" ", max(width-cells(cell), 0))
		row.rank = useful
	}
	if shown < len(holders) {
		lines = append(lines, line{text: faint.paint("  and " + ui.Plural(len(holders)-shown, "more slot")), rank: useful})
	}
	return lines
}

// cell shows an attempt, with as much detail as the width allows.
func (f frame) cell(a *journal.Attempt, width int) string {
	if a == nil {
		return faint.paint("· idle")
	}
	symbol, doing := doingOf(a)
	title, clock := symbol+" "+clean(a.Item.Title), faint.paint(stopwatch(f.now.Sub(a.Since)))
	switch {
	case width < minCell+8:
		return cut(title, width)
	case width < wideCell:
		return spread(title, clock, width)
	}
	if a.Number > 1 {
		doing = fmt.Sprintf("attempt %d · %s", a.Number, doing)
	}
	title = cut(title, width/2)
	return spread(title+strings.Repeat(" ", width/2-cells(title)+2)+faint.paint(doing), clock, width)
}

// doingOf gives an attempt's phase as a shape, and in words.
func doingOf(a *journal.Attempt) (symbol, words string) {
	switch a.Phase {
	case journal.PhaseExamining:
		return cyan.paint("▶"), "running the tests both ways"
	case journal.PhaseReviewing:
		return cyan.paint("◆"), "in review"
	case journal.PhaseGating:
		return green.paint("▶"), gateWords(a.Gate)
	case journal.PhaseRegating:
		return yellow.paint("▶"), gateWords(a.Gate)
	case journal.PhaseQueued:
		return faint.paint("○"), "waiting its turn"
	case journal.PhaseCheckingWork:
		return cyan.paint("●"), "checking the work"
	default:
		words = clean(a.LatestAction.Tool + " " + a.LatestAction.Text)
		if a.Move {
			words = "moving, with no agent"
		} else if words == "" {
			words = "agent working"
		}
		return cyan.paint("●"), words
	}
}

// gateWords says what a run of the gate is doing for an attempt.
func gateWords(run journal.GateRun) string {
	switch {
	case run.TestsBranch():
		return "checking the branch"
	case run.Narrow:
		return "running the failed tests"
	case run.Batch > 0:
		return fmt.Sprintf("testing a batch of %d", run.Batch+1)
	case run.Rerun:
		return "running the gate again"
	default:
		return "running the gate"
	}
}

// queue lists the work that waits to land, the next first.
func (f frame) queue(entries []*journal.Attempt) []line {
	lines := []line{{text: faint.paint("empty"), rank: spacing}}
	if len(entries) > 0 {
		lines = nil
	}
	for i, a := range entries[:min(len(entries), maxQueueRows)] {
		lines = append(lines, line{text: f.cell(a, f.valueWidth()), rank: detail})
		if i == 0 {
			lines[0].rank = useful
		}
	}
	return append([]line{{rank: spacing}}, f.labelled("queue", faint, lines...)...)
}
