//go:build unix

package screen

import (
	"context"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/creack/pty"

	"hench/internal/journal"
)

// startOnPTY returns a screen, the terminal's own end of it, and the Ctrl+C keys that it reports.
func startOnPTY(t *testing.T) (*Screen, *os.File, <-chan struct{}) {
	t.Helper()
	terminal, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close(); tty.Close() })
	interrupts := make(chan struct{}, 8)
	return Start(Options{In: tty, Out: tty, Now: time.Now, Interrupt: func() { interrupts <- struct{}{} }}), terminal, interrupts
}

func within(t *testing.T, what string, f func()) {
	t.Helper()
	done := make(chan struct{})
	go func() { defer close(done); f() }()
	select {
	case <-done:
	case <-time.After(30 * time.Second):
		t.Fatalf("%s blocks", what)
	}
}

func TestStalledTerminal(t *testing.T) {
	s, terminal, interrupts := startOnPTY(t)
	// Nothing reads the terminal, so this fills its buffer and holds up every write after it.
	go func() { _, _ = s.opts.Out.Write(make([]byte, 1<<20)) }()
	within(t, "Apply", func() {
		for n := range 1000 {
			for _, e := range append(begin(n, "task", 0), land("done", "")...) {
				s.Apply(e)
			}
			for i := range 100 {
				s.Apply(journal.Event{Kind: journal.Activity, Text: strconv.Itoa(i)})
			}
		}
	})
	if _, err := terminal.WriteString("q\x03"); err != nil {
		t.Fatal(err)
	}
	within(t, "Ctrl+C", func() { <-interrupts })
	within(t, "Close", func() { s.Close(t.Context(), false) })
	if s.run.Good != 1000 {
		t.Errorf("%d of 1000 attempts were counted", s.run.Good)
	}
}

func TestHoldEnds(t *testing.T) {
	for name, keys := range map[string]string{"Ctrl+C": "\x03", "q": "q", "Esc": "\x1b", "Enter": "\r", "context": "", "hang-up": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, terminal, interrupts := startOnPTY(t)
			s.Apply(journal.Event{Kind: journal.RunEnd})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			switch name {
			case "context":
				cancel()
			case "hang-up":
				terminal.Close()
			default:
				if _, err := terminal.WriteString(keys); err != nil {
					t.Fatal(err)
				}
			}
			within(t, "Close", func() { s.Close(ctx, true) })
			if len(interrupts) > 0 {
				t.Error("a run that had ended was interrupted")
			}
		})
	}
}

func TestArrowsAreIgnored(t *testing.T) {
	if keys := decode([]byte("\x1b[A")); len(keys) > 0 {
		t.Errorf("got keys %v", keys)
	}
}
