// Package screen shows a run live on a terminal, drawn from its journal alone.
package screen

import (
	"context"
	"os"
	"time"

	"hench/internal/journal"
)

// Options says where a screen is shown.
type Options struct {
	In        *os.File         // nil reads no keys, and leaves Ctrl+C a signal
	Out       *os.File         // required
	Now       func() time.Time // required
	Interrupt func()           // called for each Ctrl+C key while the run goes on
}

// Screen is the live view of one run.
type Screen struct{}

// Start takes over the terminal until Close.
func Start(Options) *Screen { return &Screen{} }

// Apply takes in the journal's next event. It never waits for the terminal.
func (s *Screen) Apply(journal.Event) {}

// Close restores the terminal. With hold, it first stays on the final screen until the user leaves it.
func (s *Screen) Close(ctx context.Context, hold bool) {}
