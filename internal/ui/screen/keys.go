package screen

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"hench/internal/journal"
)

// Controls carry out what the keys ask of a run. They must not wait for it.
type Controls interface {
	Steer(note string) error
	Pause(on bool) error
	Stop(now bool) error
}

// keyState is what the keys do at the moment.
type keyState struct {
	visitor  bool // leaving the screen leaves the run going
	controls bool
	typing   bool // a note
	draft    []rune
}

func (s *Screen) press(key rune) {
	s.mu.Lock()
	act := s.react(key)
	s.mu.Unlock()
	if act != nil {
		if err := act(); err != nil {
			s.Apply(journal.Event{Kind: journal.Warning, Time: s.opts.Now(), Text: err.Error()})
		}
	}
	notify(s.changed)
}

// react takes in a key, and returns what is to be done about it once the screen is unlocked, if anything.
func (s *Screen) react(key rune) func() error {
	r, controls := s.run, s.opts.Controls
	over, enter := r.held || r.phase == ended, key == '\r' || key == '\n'
	switch keys := &r.keys; {
	case keys.typing && !over:
		if note := keys.edit(key); note != "" {
			return func() error { return controls.Steer(note) }
		}
	case (over || keys.visitor) && (key == ansi.ETX || key == ansi.ESC || key == 'q'), over && enter:
		notify(s.dismissed)
	case over:
	case key == ansi.ETX:
		return func() error { s.opts.Interrupt(); return nil }
	case !keys.controls:
	case key == 's':
		keys.typing = true
	case key == 'p':
		on := !r.paused
		return func() error { return controls.Pause(on) }
	case key == 'X': // a capital, so that no stray key ends a night
		now := r.lastStep
		return func() error { return controls.Stop(now) }
	}
	return nil
}

// edit takes a key into the draft, and returns the note when Enter completes it.
func (k *keyState) edit(key rune) (note string) {
	switch key {
	case '\r', '\n':
		note = strings.TrimSpace(string(k.draft))
		k.typing, k.draft = false, nil
	case ansi.ESC, ansi.ETX:
		k.typing, k.draft = false, nil
	case ansi.DEL, ansi.BS:
		k.draft = k.draft[:max(len(k.draft)-1, 0)]
	case ansi.NAK: // Ctrl+U
		k.draft = nil
	default:
		if !unicode.IsControl(key) {
			k.draft = append(k.draft, key)
		}
	}
	return note
}

// foot says what the keys will do, or shows the note that is being typed.
func (f frame) foot() string {
	switch {
	case f.held:
		return firstFit(f.width, "Press Ctrl+C, q or Enter to leave and see the summary", "Ctrl+C, q or Enter to leave")
	case f.phase == ended:
		return ""
	case f.keys.typing:
		return f.noteLine()
	case f.phase == stopping:
		return yellow.paint("Stopping at once")
	}
	state, keys := f.prospect(), "s steer · p pause · X stop"
	if f.paused {
		keys = "s steer · p resume · X stop"
	}
	if !f.keys.controls || f.lastStep || cells(state)+2+cells(keys) > f.width {
		return state
	}
	return spread(state, faint.paint(keys), f.width)
}

// prospect says how the run or the screen can be ended, or how it is ending.
func (f frame) prospect() string {
	work, again := "this attempt", "Ctrl+C again stops at once"
	if f.Parallel() {
		work = "these attempts"
	}
	if f.keys.visitor {
		again = "X stops at once · q leaves"
	}
	switch {
	case f.lastStep && f.inAttempt():
		return yellow.paint(firstFit(f.width, "Stopping after "+work+" · "+again, "Stopping · "+again))
	case f.lastStep:
		return yellow.paint("Stopping · " + again)
	case f.paused && f.inAttempt():
		return yellow.paint("Pausing after " + work)
	case f.keys.visitor:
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
