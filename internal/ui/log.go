package ui

import (
	"io"
	"time"

	"hench/internal/journal"
)

// Log prints a plain line for each event.
type Log struct {
	narrator Narrator
	lines    chan string
	done     chan struct{}
}

// NewLog starts a log. If out stalls, lines are dropped, so that the run is
// never held up.
func NewLog(out io.Writer) *Log {
	l := &Log{lines: make(chan string, 4096), done: make(chan struct{})}
	go func() {
		defer close(l.done)
		for line := range l.lines {
			_, _ = io.WriteString(out, line) // A closed pipe must not end the run.
		}
	}()
	return l
}

// Apply prints the journal's next event.
func (l *Log) Apply(e journal.Event) {
	if line := l.narrator.Line(e); line != "" {
		select {
		case l.lines <- line:
		default:
		}
	}
}

// Close prints what is left.
func (l *Log) Close() {
	close(l.lines)
	select {
	case <-l.done:
	case <-time.After(5 * time.Second):
	}
}
