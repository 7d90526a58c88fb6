package run

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/control"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/ui"
	"hench/internal/ui/screen"
)

// answerTimeout is how long a question waits for an answer before the run assumes that the user has left.
const answerTimeout = 10 * time.Minute

// display shows the journal: on the live screen where there is a terminal, and else as plain lines.
type display struct {
	env     Env
	journal *journal.Journal
	path    string // the journal's path
	plain   bool   // never use the screen
	signals *signals
	post    *control.Post // may be nil

	mu    sync.Mutex
	log   *ui.Log
	live  *screen.Screen
	begun bool // an attempt has begun, so the user may have left
}

// follow opens the display, and gives it the events from here on.
func (d *display) follow() {
	d.open()
	d.journal.Listen(func(e journal.Event) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.begun = d.begun || e.Kind == journal.AttemptStart
		if d.live != nil {
			d.live.Apply(e)
		} else if d.log != nil {
			d.log.Apply(e)
		}
	})
}

func (d *display) open() {
	d.mu.Lock()
	defer d.mu.Unlock()
	opts, drawable := ScreenOptions(d.env)
	if !drawable || d.plain {
		d.log = ui.NewLog(d.env.Console.Err)
		return
	}
	opts.Interrupt = d.signals.interrupt
	if d.post != nil {
		opts.Controls = d.post.Run
	}
	d.live = screen.Start(opts)
	for e := range journal.ReadFrom(d.path, d.journal.Began()) { // the screen covers the lines that were printed before it opened
		d.live.Apply(e)
	}
}

// ScreenOptions returns the options for a live screen on the terminal, and whether there is a terminal to draw on.
func ScreenOptions(env Env) (_ screen.Options, drawable bool) {
	con := env.Console
	opts := screen.Options{Now: env.Clock.Now}
	opts.Out, _ = con.Out.(*os.File)
	if console.IsTerminal(con.In) {
		opts.In, _ = con.In.(*os.File)
	}
	return opts, console.IsTerminal(con.Out) && console.IsTerminal(con.Err) && os.Getenv("TERM") != "dumb" && proc.InForeground(opts.Out)
}

// StaysOnScreen reports whether the screen stays open after an ending.
// It does if the run was cut off while the user was probably away.
func StaysOnScreen(ending core.Ending) bool {
	return !slices.Contains([]core.Ending{"", core.NothingReady, core.ItemCap, core.GateCannotStart, core.RedStartRefused, core.Stopped, core.Interrupt, core.Terminate}, ending)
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
	live.Close(d.signals.gone, StaysOnScreen(ending))
}

// CanAsk reports whether a question would reach a person, directly or through the process that has detached this one.
// A job in a shell's background would be stopped by reading the answer.
func CanAsk(con *console.Console) bool {
	if _, relayed := con.In.(proc.RelayedTerminal); relayed {
		return true
	}
	terminal, _ := con.In.(*os.File)
	return con.Interactive() && proc.InForeground(terminal)
}

// confirmRedStart closes the display to ask whether to pay for work on a branch that fails, and opens it again.
func (d *display) confirmRedStart(ctx context.Context, failure string) bool {
	d.mu.Lock()
	begun := d.begun
	d.mu.Unlock()
	if begun {
		return true
	}
	d.close("")
	defer d.open()
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	con := d.env.Console
	con.Notef("\nThe branch fails before any work.\n%s\n\nThe first task's work lands only if it puts this right too.", failure)
	yes, err := con.Confirm(ctx, "Pay an agent to try?") // no answer is a no
	if exit.Code(err) == exit.Interrupted && ctx.Err() == nil {
		d.signals.send(core.Halt{Ending: core.Interrupt}) // the signal itself may reach the engine after the answer
	}
	return yes
}

// askAboutGate closes the display to ask what to do about a failed gate, and opens it again.
func (d *display) askAboutGate(ctx context.Context, digest string) engine.Choice {
	d.close("")
	defer d.open()
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	d.env.Console.Notef("\nThe gate failed:\n%s\n", digest)
	for {
		answer, err := console.Ask(ctx, d.env.Console.In, d.env.Console.Err, "(r)erun it, (a)bort, (s)kip it and land untested, or Enter to have the agent repair the work? ")
		switch {
		case exit.Code(err) == exit.Interrupted && ctx.Err() == nil, answer == "a", answer == "abort":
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
