package run

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"hench/internal/agent/execagent"
	"hench/internal/app/console"
	"hench/internal/app/exit"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/ui"
)

// execPatience is how long --detach waits for an exec agent to fail. It may well work for hours and print nothing.
const execPatience = 5 * time.Second

// detachedStream is an output of a detached run: to the terminal that started it, and later to its log.
type detachedStream struct{ to atomic.Pointer[io.Writer] }

// Divertible marks a console's stream as that of a detached run, which turns it to its log once the checks have passed.
func Divertible(to io.Writer) io.Writer {
	s := new(detachedStream)
	s.to.Store(&to)
	return s
}

func (s *detachedStream) Write(p []byte) (int, error) { return (*s.to.Load()).Write(p) }

// departure picks the moment for a detached run to leave its terminal: when a model first answers, or a wait for its provider begins.
// The first gate, a worktree's set-up, a metric's first score and the refusal of a login all come before that.
type departure struct {
	console *console.Console
	runID   string
	log     string // its path
	asJSON  bool

	leave    func(payer string)
	settled  sync.Once
	payer    atomic.Pointer[string] // as a call has named it
	patience *time.Timer            // for an exec agent
}

// follow has a detached run write a log, and leave its terminal once nothing is likely to refuse it any more.
func (d *departure) follow(j *journal.Journal, unreachable error) error {
	stdout, detached := d.console.Out.(*detachedStream)
	stderr, _ := d.console.Err.(*detachedStream)
	if !detached {
		return nil
	}
	if unreachable != nil {
		return exit.Refusef("a run in the background could not be found again: %w\nSet XDG_STATE_HOME to a folder that you can write to.", unreachable)
	}
	if err := os.MkdirAll(filepath.Dir(d.log), 0o777); err != nil {
		return exit.Refuse(err)
	}
	file, err := os.OpenFile(d.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return exit.Refusef("start the run's log: %w", err)
	}
	_ = debug.SetCrashOutput(file, debug.CrashOptions{}) // the run does not depend on it
	var log io.Writer = file
	stderr.to.Store(new(io.MultiWriter(log, *stderr.to.Load())))

	d.leave = func(payer string) {
		d.sayWhereToLook(payer)
		stdout.to.Store(&log)
		stderr.to.Store(&log)
		proc.LetGo()
	}
	j.Listen(d.read)
	return nil
}

func (d *departure) read(e journal.Event) {
	switch {
	case e.Kind == journal.RunEnd: // its summary is for the terminal
		d.settled.Do(func() {})
	case e.Kind == journal.Account && e.Attempt != "":
		d.payer.Store(&e.Text)
	case e.Kind == journal.AgentStart && e.Text == execagent.Name && d.patience == nil:
		d.patience = time.AfterFunc(execPatience, d.settle)
	case e.Kind == journal.AgentError && d.patience != nil: // the run may be about to end
		d.patience.Reset(execPatience)
	case e.Kind == journal.WaitStart && e.Pause.Why == core.BackingOff: // the next call may meet the same refusal
	case e.Kind == journal.WaitStart, e.Kind == journal.AgentEnd, e.Kind == journal.Activity && e.Attempt != "":
		d.settle()
	}
}

func (d *departure) settle() { d.settled.Do(func() { d.leave(*cmp.Or(d.payer.Load(), new(""))) }) }

func (d *departure) sayWhereToLook(payer string) {
	if d.asJSON {
		_ = d.console.PrintJSON(struct { // a terminal that has closed must not end the run
			RunID string `json:"runId"`
			Payer string `json:"paidBy,omitempty"`
			PID   int    `json:"pid"`
			Log   string `json:"log"`
		}{d.runID, payer, os.Getpid(), d.log})
		return
	}
	if payer != "" {
		d.console.Printf("paid by: %s\n", ui.OneLine(payer))
	}
	d.console.Printf("Run %s goes on in the background, as process %d.\n%s", ui.ShortID(d.runID), os.Getpid(), ui.Rows([]ui.Row{
		ui.Line("watch", "hench attach"),
		ui.Line("steer", `hench steer "…", hench pause, hench stop`),
		ui.Line("log", "%s", d.log),
	}))
}
