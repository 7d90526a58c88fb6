package screen

import "hench/internal/journal"

// foot says what the keys will do, or shows the note that is being typed.
func (f frame) foot() string {
	switch {
	case f.held:
		return firstFit(f.width, "Press Ctrl+C, q or Enter to leave and see the summary", "Ctrl+C, q or Enter to leave")
	case f.Phase == journal.PhaseEnded:
		return ""
	case f.keys.typing:
		return f.noteLine()
	case f.Phase == journal.PhaseStopping:
		return yellow.paint("Stopping at once")
	}
	state, keys := f.exitHint(), "s steer · p pause · X stop"
	if f.Paused {
		keys = "s steer · p resume · X stop"
	}
	if !f.keys.controls || f.StopsGently || cells(state)+2+cells(keys) > f.width {
		return state
	}
	return spread(state, faint.paint(keys), f.width)
}

// exitHint says how to end the run or leave the screen, or how the run is
// ending.
func (f frame) exitHint() string {
	work, again := "this attempt", "Ctrl+C again stops at once"
	if f.Parallel() {
		work = "these attempts"
	}
	if f.keys.attached {
		again = "X stops at once · q leaves"
	}
	switch {
	case f.StopsGently && f.inAttempt():
		return yellow.paint(firstFit(f.width, "Stopping after "+work+" · "+again, "Stopping · "+again))
	case f.StopsGently:
		return yellow.paint("Stopping · " + again)
	case f.Paused && f.inAttempt():
		return yellow.paint("Pausing after " + work)
	case f.keys.attached:
		return faint.paint("q or Ctrl+C leaves; the run goes on")
	case f.inAttempt():
		return faint.paint(firstFit(f.width, "Ctrl+C finishes "+work+", then stops", "Ctrl+C stops after "+work))
	default:
		return faint.paint("Ctrl+C stops the run")
	}
}

// noteLine shows the end of the draft.
func (f frame) noteLine() string {
	const prompt = "Note: "
	if len(f.keys.draft) == 0 {
		return cyan.paint(prompt) + "▌" + faint.paint(" for the next brief · Enter sends · Esc cancels")
	}
	draft := f.keys.draft[max(len(f.keys.draft)-f.width, 0):]
	for len(draft) > 0 && cells(string(draft)) > f.width-len(prompt)-1 {
		draft = draft[1:]
	}
	return cyan.paint(prompt) + string(draft) + "▌"
}
