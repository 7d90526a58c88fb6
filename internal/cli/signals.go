package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"hench/internal/core"
	"hench/internal/journal"
)

// signals turns signals, and the screen's Ctrl+C, into requests to end the run.
type signals struct {
	incoming chan os.Signal
	halts    chan core.Event
	// gone ends when the terminal has been closed, or a signal comes after the run's end.
	gone context.Context
	stop func()
}

// surviveHangups keeps a closed terminal or pipe from ending the run.
// The signals are caught, not ignored, since child processes would inherit an ignored signal.
func surviveHangups() { signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE) }

func watchSignals(ctx context.Context, j *journal.Journal) *signals {
	gone, leave := context.WithCancel(ctx)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	ended, stopped := make(chan struct{}), make(chan struct{})
	s := &signals{incoming: make(chan os.Signal, 4), halts: make(chan core.Event), gone: gone, stop: func() { close(ended); <-stopped }}
	signal.Notify(s.incoming, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer leave()
		s.relay(j, ended)
		close(stopped)
		select {
		case <-s.incoming:
		case <-hangups:
		}
	}()
	return s
}

func (s *signals) relay(j *journal.Journal, ended <-chan struct{}) {
	for again := false; ; again = true {
		halt, name, kind := core.Halt{Ending: core.Interrupt, Force: again}, "SIGINT", journal.Stopping
		select {
		case <-ended:
			return
		case sig := <-s.incoming:
			if sig == syscall.SIGTERM {
				halt, name = core.Halt{Ending: core.Terminate, Force: true}, "SIGTERM"
			}
		}
		select {
		case <-ended:
			return
		case s.halts <- halt:
		}
		if halt.Force {
			kind = journal.ForcedStop
		}
		j.Add(journal.Event{Kind: journal.Signal + journal.Kind(name)})
		j.Add(journal.Event{Kind: kind})
	}
}

// interrupt does what SIGINT does.
func (s *signals) interrupt() {
	select {
	case s.incoming <- os.Interrupt:
	default:
	}
}
