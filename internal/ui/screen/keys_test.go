package screen

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

type stops struct {
	Controls
	asked []bool
}

func (s *stops) Stop(now bool) error {
	s.asked = append(s.asked, now)
	return nil
}

func TestSecondStopIsAtOnceThoughTheRunHasNotAnswered(t *testing.T) {
	controls := &stops{}
	s := &Screen{run: &run{keys: keyState{controls: true}}, opts: Options{Controls: controls}}
	s.press('X')
	s.press('X')
	if !slices.Equal(controls.asked, []bool{false, true}) {
		t.Errorf("asked to stop at once: %v", controls.asked)
	}
}

// notes takes only notes. Its nil Controls panics if a key pauses or stops the run.
type notes struct {
	Controls
	sent []string
}

func (n *notes) Steer(note string) error {
	n.sent = append(n.sent, note)
	return nil
}

func FuzzPastedNote(f *testing.F) {
	f.Add("Keep the API.\rDo not drop the XML export.")
	f.Add("one\r\ntwo\n\nthree\n")
	f.Fuzz(func(t *testing.T, pasted string) {
		isKey := func(r rune) bool { return unicode.IsControl(r) && r != '\r' && r != '\n' }
		if !utf8.ValidString(pasted) || strings.ContainsFunc(pasted, isKey) {
			return
		}
		controls := &notes{}
		s := &Screen{run: &run{keys: keyState{controls: true}}, opts: Options{Controls: controls}}
		for _, read := range []string{"s", pasted, "\r"} {
			for _, key := range decode([]byte(read)) {
				s.press(key)
			}
		}
		if len(controls.sent) > 1 || !slices.Equal(strings.Fields(strings.Join(controls.sent, "")), strings.Fields(pasted)) {
			t.Errorf("%q is sent as %q", pasted, controls.sent)
		}
	})
}
