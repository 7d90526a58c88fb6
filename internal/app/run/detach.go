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

// execFailureWait is how long --detach waits to see whether an exec agent fails at once.
// Such an agent may work for hours and print nothing.
const execFailureWait = 5 * time.Second

// detachedStream is an output of a detached run: to the terminal that started it, and later to its log.
type detachedStream struct{ to atomic.Pointer[io.Writer] }

// Divertible wraps a console's stream for a detached run,
// which redirects the stream to its log once the start-up checks have passed.
func Divertible(to io.Writer) io.Writer {
	s := new(detachedStream)
	s.to.Store(&to)
	return s
}

func (s *detachedStream) Write(p []byte) (int, error) { return (*s.to.Load()).Write(p) }

// detacher decides when a detached run leaves its terminal: when a model first answers, or a wait for the provider begins.
// So the user still sees a failure of the first gate, of a slot's set-up, of a metric or of the login.
type detacher struct {
	console *console.Console
	runID   string
	log     string // the path of the run's log
	asJSON  bool

	leave     func(payer string)
	decided   sync.Once
	explained sync.Once
	payer     atomic.Pointer[string] // the account that pays, as a call has reported it
	execTimer *time.Timer            // makes the run leave if an exec agent has not failed by then
}

// follow has a detached run write a log, and leave its terminal once nothing is likely to refuse it any more.
func (d *detacher) follow(j *journal.Journal, unreachable error) error {
	stdout, detached := d.console.Out.(*detachedStream)
	stderr, _ := d.console.Err.(*detachedStream)
	if !detached {
		return nil
	}
	if unreachable != nil {
		return exit.Refusef("a run in the background could not be found again: %w\nSet XDG_STATE_HOME to a folder that you can write to.", unreachable)
	}
	if err := os.MkdirAll(filepath.Dir(d.log), 0o777); err != nil {
		return exit.Refusef("start the run's log: %w", err)
	}
	file, err := os.OpenFile(d.log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return exit.Refusef("start the run's log: %w", err)
	}
	_ = debug.SetCrashOutput(file, debug.CrashOptions{}) // the run can go on without a crash report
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

func (d *detacher) read(e journal.Event) {
	switch {
	case e.Kind == journal.RunEnd: // the run has ended before it left, so its summary goes to the terminal
		d.decided.Do(func() {})
	case e.Kind == journal.Account && e.Attempt != "":
		d.payer.Store(&e.Text)
	case e.Kind == journal.AgentStart && e.Text == execagent.Name && d.execTimer == nil:
		d.execTimer = time.AfterFunc(execFailureWait, d.leaveOnce)
	case e.Kind == journal.AgentStart && d.execTimer == nil:
		d.explained.Do(func() {
			d.console.Notef("The run goes to the background once the agent has answered, so that a refused login shows here.")
		})
	case e.Kind == journal.AgentError && d.execTimer != nil: // the run may be about to end
		d.execTimer.Reset(execFailureWait)
	case e.Kind == journal.WaitStart && e.Pause.Why == core.BackingOff: // the next call may meet the same refusal
	case e.Kind == journal.WaitStart, e.Kind == journal.AgentEnd, e.Kind == journal.Activity && e.Attempt != "":
		d.leaveOnce()
	}
}

func (d *detacher) leaveOnce() { d.decided.Do(func() { d.leave(*cmp.Or(d.payer.Load(), new(""))) }) }

func (d *detacher) sayWhereToLook(payer string) {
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
