package cli

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"hench/internal/control"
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
	post    *control.Post // may be nil

	mu   sync.Mutex
	log  *ui.Log
	live *screen.Screen
}

func (s *session) openDisplay(signals *signals, post *control.Post) *display {
	d := &display{session: s, signals: signals, post: post}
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
	opts, drawable := d.screenOptions()
	if !drawable || d.asJSON {
		d.log = ui.NewLog(d.stderr)
		return
	}
	opts.Interrupt = d.signals.interrupt
	if d.post != nil {
		opts.Controls = d.post.Run
	}
	d.live = screen.Start(opts)
	for e := range journal.ReadFrom(d.run.Origin.Journal, d.run.Journal.Began()) { // the screen hides what came before it
		d.live.Apply(e)
	}
}

// screenOptions aims a screen at the terminal, and reports whether there is one to draw on.
func (a *app) screenOptions() (_ screen.Options, drawable bool) {
	opts := screen.Options{Now: a.clock.Now}
	opts.Out, _ = a.stdout.(*os.File)
	if isTerminal(a.stdin) {
		opts.In, _ = a.stdin.(*os.File)
	}
	return opts, isTerminal(a.stdout) && isTerminal(a.stderr) && os.Getenv("TERM") != "dumb" && proc.InForeground(opts.Out)
}

// staysOnScreen is true of a run that was cut off, for whoever comes back to it, but not for someone who is there.
func staysOnScreen(ending core.Ending) bool {
	return !slices.Contains([]core.Ending{"", core.NothingReady, core.ItemCap, core.GateCannotStart, core.Stopped, core.Interrupt, core.Terminate}, ending)
}

// close ends the display.
func (d *display) close(ending core.Ending) {
	d.mu.Lock()
	log, live := d.log, d.live
	d.log, d.live = nil, nil
	d.mu.Unlock()
	if log != nil {
		log.Close()
		return
	}
	live.Close(d.signals.gone, staysOnScreen(ending))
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
