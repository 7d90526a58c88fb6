package control

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// A note is refused, or is read back as it was given, even if it looks like a note's own file.
func FuzzNote(f *testing.F) {
	f.Add(" keep the API\n")
	f.Add(`{"formatVersion":1,"text":"other"}`)
	f.Fuzz(func(t *testing.T, text string) {
		board := Board{notes: t.TempDir()}
		if !utf8.ValidString(text) || board.Leave(text) != nil {
			return
		}
		if notes := board.Notes(); len(notes) != 1 || notes[0].Text != strings.TrimSpace(text) {
			t.Errorf("%q is read as %+v", text, notes)
		}
	})
}
