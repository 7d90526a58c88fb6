package cli

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/ui"
	"hench/internal/ui/screen"
)

// answerPatience is how long a question waits before it takes it that the user has left.
const answerPatience = 10 * time.Minute

// display shows the journal: on the live screen where there is a terminal, and else as plain lines.
type display struct {
	*session
	signals *signals

	mu   sync.Mutex
	log  *ui.Log
	live *screen.Screen
}

func (s *session) openDisplay(signals *signals) *display {
	d := &display{session: s, signals: signals}
	d.open()
	s.run.Journal.Listen(func(e journal.Event) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.live != nil {
			d.live.Apply(e)
		} else if d.log != nil {
			d.log.Apply(e)
		}
	})
	return d
}

func (d *display) open() {
	d.mu.Lock()
	defer d.mu.Unlock()
	out, _ := d.stdout.(*os.File)
	if !isTerminal(d.stdout) || !isTerminal(d.stderr) || os.Getenv("TERM") == "dumb" || d.asJSON || !proc.InForeground(out) {
		d.log = ui.NewLog(d.stderr)
		return
	}
	opts := screen.Options{Out: out, Now: d.clock.Now, Interrupt: d.signals.interrupt}
	if isTerminal(d.stdin) {
		opts.In, _ = d.stdin.(*os.File)
	}
	d.live = screen.Start(opts)
	for e := range journal.ReadFrom(d.run.Origin.Journal, d.run.Journal.Began()) { // the screen hides what came before it
		d.live.Apply(e)
	}
}

// close ends the display. Whoever comes back to a run that was cut off finds its last screen, but not someone who is there.
func (d *display) close(ending core.Ending) {
	d.mu.Lock()
	log, live := d.log, d.live
	d.log, d.live = nil, nil
	d.mu.Unlock()
	if log != nil {
		log.Close()
		return
	}
	seen := []core.Ending{"", core.NothingReady, core.ItemCap, core.GateCannotStart, core.Interrupt, core.Terminate}
	live.Close(d.signals.gone, !slices.Contains(seen, ending))
}

// askAboutGate steps out of the display to ask what to do about a failed gate.
func (d *display) askAboutGate(ctx context.Context, digest string) engine.Choice {
	d.close("")
	defer d.open()
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	d.notef("\nThe gate failed:\n%s\n", digest)
	for {
		answer, err := ask(ctx, d.stdin, d.stderr, "(r)erun it, (a)bort, (s)kip it and land untested, or Enter to have the agent repair the work? ")
		switch {
		case exitCode(err) == exitInterrupted && ctx.Err() == nil, answer == "a", answer == "abort":
			return engine.ChooseAbort
		case answer == "":
			return engine.ChooseRepair
		case answer == "r", answer == "rerun":
			return engine.ChooseRerun
		case answer == "s", answer == "skip":
			return engine.ChooseSkip
		}
	}
}
