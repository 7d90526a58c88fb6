package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/ui"
)

// loginPatience is how long --detach waits for a sign that the first agent's login is good.
const loginPatience = 5 * time.Second

// detachable gives a command that starts a run the flag --detach.
// A copy of hench does all the work, checks included, so a detached run starts just as any other does.
func (a *app) detachable(cmd *cobra.Command) *cobra.Command {
	detach := cmd.Flags().Bool("detach", false, "go on in the background once the checks have passed")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*detach {
			return run(cmd, args)
		}
		if proc.Detached() {
			a.stdout, a.stderr = divertible(a.stdout), divertible(a.stderr)
			return run(cmd, args)
		}
		stdin, _ := a.stdin.(*os.File) // it may hold an objective
		if isTerminal(stdin) {
			stdin = nil
		}
		err := proc.Detach(stdin, a.stdout, a.stderr)
		if exit, ok := errors.AsType[*proc.ExitError](err); ok {
			return &exitError{code: exit.Code}
		} else if err != nil {
			return refusef("start in the background: %w", err)
		}
		return nil
	}
	return cmd
}

// detachedStream is an output of a detached run: to the terminal that started it, and later to its log.
type detachedStream struct{ to atomic.Pointer[io.Writer] }

func divertible(to io.Writer) *detachedStream {
	s := new(detachedStream)
	s.to.Store(&to)
	return s
}

func (s *detachedStream) Write(p []byte) (int, error) { return (*s.to.Load()).Write(p) }

// letGoOnceChecked has a detached run write a log, and leave its terminal once nothing is likely to refuse it any more.
func (s *session) letGoOnceChecked(unreachable error) error {
	stdout, detached := s.stdout.(*detachedStream)
	stderr, _ := s.stderr.(*detachedStream)
	if !detached {
		return nil
	}
	if unreachable != nil {
		return refusef("a run in the background could not be found again: %w\nSet XDG_STATE_HOME to a folder that you can write to.", unreachable)
	}
	path := strings.TrimSuffix(s.project.journalPath(s.run.ID), ".jsonl") + ".log"
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return refuse(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return refuse(fmt.Errorf("start the run's log: %w", err))
	}
	_ = debug.SetCrashOutput(file, debug.CrashOptions{}) // the run does not depend on it
	var log io.Writer = file
	stderr.to.Store(new(io.MultiWriter(log, *stderr.to.Load())))

	leaving := &departure{leave: func(payer string) {
		s.sayWhereToLook(path, payer)
		stdout.to.Store(&log)
		stderr.to.Store(&log)
		proc.LetGo()
	}}
	s.run.Journal.Listen(leaving.read)
	return nil
}

// departure picks the moment for a detached run to leave its terminal: when a model first answers, or a wait begins.
// The first gate, a worktree's set-up, a metric's first score and the refusal of a login all come before that.
type departure struct {
	leave func(payer string)

	settled  sync.Once
	payer    atomic.Pointer[string] // as a call has named it
	patience *time.Timer            // for an agent that says nothing
}

func (d *departure) read(e journal.Event) {
	switch {
	case e.Kind == journal.RunEnd: // its summary is for the terminal
		d.settled.Do(func() {})
	case e.Kind == journal.Account && e.Attempt != "":
		d.payer.Store(&e.Text)
	case e.Kind == journal.AttemptStart && d.patience == nil:
		d.patience = time.AfterFunc(loginPatience, d.settle)
	case e.Kind == journal.AgentError && d.patience != nil: // the run may be about to end
		d.patience.Reset(loginPatience)
	case e.Kind == journal.WaitStart, e.Kind == journal.AgentEnd, e.Kind == journal.Activity && e.Attempt != "":
		d.settle()
	}
}

func (d *departure) settle() { d.settled.Do(func() { d.leave(*cmp.Or(d.payer.Load(), new(""))) }) }

func (s *session) sayWhereToLook(log, payer string) {
	if s.asJSON {
		_ = s.printJSON(struct { // a terminal that has closed must not end the run
			RunID string `json:"runId"`
			Payer string `json:"paidBy,omitempty"`
			PID   int    `json:"pid"`
			Log   string `json:"log"`
		}{s.run.ID, payer, os.Getpid(), log})
		return
	}
	if payer != "" {
		s.printf("paid by: %s\n", ui.OneLine(payer))
	}
	s.printf("Run %s goes on in the background, as process %d.\n%s", ui.ShortID(s.run.ID), os.Getpid(), ui.Rows([]ui.Row{
		ui.Line("watch", "hench attach"),
		ui.Line("steer", `hench steer "…", hench pause, hench stop`),
		ui.Line("log", "%s", log),
	}))
}
