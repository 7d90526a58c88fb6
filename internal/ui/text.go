// Package ui shows runs to people. It reads the journal and the records, and nothing else.
package ui

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Safe returns text that a terminal only displays: it has no escape codes,
// and no control characters but line breaks and tabs.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "\uFFFD")))
}

// OneLine is Safe, with each stretch of white space made one space.
func OneLine(text string) string { return strings.Join(strings.Fields(Safe(text)), " ") }

// Clip is OneLine, cut to a width in cells.
func Clip(text string, width int) string { return ansi.Truncate(OneLine(text), width, "…") }
