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
	stopped  bool // X has been pressed
	attached bool // the screen is attached, so leaving it leaves the run going
	controls bool
	typing   bool // the user is typing a note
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

// react handles a key. It returns what to call once the screen is unlocked, or
// nil.
func (s *Screen) react(key rune) func() error {
	r, controls := s.run, s.opts.Controls
	over, enter := r.held || r.Phase == journal.PhaseEnded, key == '\r' || key == '\n'
	switch keys := &r.keys; {
	case keys.typing && !over:
		if note := keys.edit(key); note != "" {
			return func() error { return controls.Steer(note) }
		}
	case (over || keys.attached) && (key == ansi.ETX || key == ansi.ESC || key == 'q'), over && enter:
		notify(s.dismissed)
	case over:
	case key == ansi.ETX:
		return func() error { s.opts.Interrupt(); return nil }
	case !keys.controls:
	case key == 's':
		keys.typing = true
	case key == 'p':
		on := !r.Paused
		return func() error { return controls.Pause(on) }
	case key == 'X': // The key is a capital, so that a stray key does not end the run.
		now := r.StopsGently || keys.stopped // The run may not have received the first press yet.
		keys.stopped = true
		return func() error { return controls.Stop(now) }
	}
	return nil
}

// edit applies a key to the draft, and returns the note when Enter completes
// it.
func (k *keyState) edit(key rune) (note string) {
	switch key {
	case '\r', '\n':
		note = strings.TrimSpace(string(k.draft))
		k.typing = false
		k.draft = nil
	case ansi.ESC, ansi.ETX:
		k.typing = false
		k.draft = nil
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
