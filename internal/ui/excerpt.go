package ui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// excerpt keeps the first and the last lines of a text that arrives in pieces,
// in bounded memory.
type excerpt struct {
	head, tail int // lines to keep
	width      int // of a line, in cells

	lines   []string
	dropped int
	line    []byte // the line that has not ended yet
}

func (e *excerpt) add(text string) {
	for piece := range strings.Lines(text) {
		room := 8*e.width - len(e.line) // enough for wide characters and escape codes
		e.line = append(e.line, piece[:min(len(piece), room)]...)
		if strings.HasSuffix(piece, "\n") {
			e.endLine()
		}
	}
}

func (e *excerpt) endLine() {
	e.lines = append(e.lines, string(e.line))
	e.line = e.line[:0]
	if len(e.lines) > e.head+1+e.tail { // One more line is kept, and is replaced by the count of those dropped.
		e.lines = append(e.lines[:e.head], e.lines[e.head+1:]...)
		e.dropped++
	}
}

// finish returns the lines, fit for a terminal.
func (e *excerpt) finish() []string {
	if len(e.line) > 0 {
		e.endLine()
	}
	for i, line := range e.lines {
		e.lines[i] = ansi.Truncate(strings.TrimRight(Safe(line), " \t\n"), e.width, "…")
	}
	if e.dropped > 0 {
		e.lines[e.head] = "… " + Plural(e.dropped+1, "more line")
	}
	for len(e.lines) > 0 && e.lines[len(e.lines)-1] == "" {
		e.lines = e.lines[:len(e.lines)-1]
	}
	return e.lines
}
