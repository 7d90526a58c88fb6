package run

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"hench/internal/core"
	"hench/internal/journal"
)

// signals turns signals, and Ctrl+C on the live screen, into requests to end the run.
type signals struct {
	incoming chan os.Signal
	events   chan core.Event // for the engine
	journal  *journal.Journal
	outlives bool        // the run goes on after SIGTERM
	halting  atomic.Bool // the next Ctrl+C stops at once
	ended    chan struct{}
	// gone ends when the terminal has been closed, or a signal comes after the run's end.
	gone context.Context
	stop func()
}

func watchSignals(ctx context.Context, j *journal.Journal, outlives bool) *signals {
	gone, leave := context.WithCancel(ctx)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	ended, stopped := make(chan struct{}), make(chan struct{})
	s := &signals{incoming: make(chan os.Signal, 4), events: make(chan core.Event), journal: j, outlives: outlives, ended: ended, gone: gone, stop: func() { close(ended); <-stopped }}
	signal.Notify(s.incoming, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer leave()
		s.relay()
		close(stopped)
		select {
		case <-s.incoming:
		case <-hangups:
		}
	}()
	return s
}

func (s *signals) relay() {
	for {
		select {
		case <-s.ended:
			return
		case sig := <-s.incoming:
			if sig == syscall.SIGTERM {
				s.halt(core.Halt{Ending: core.Terminate, Force: true}, "SIGTERM")
			} else {
				s.halt(core.Halt{Ending: core.Interrupt, Force: s.halting.Load()}, "SIGINT")
			}
		}
	}
}

// halt asks the run to end, and notes that in the journal.
// The name is that of the signal behind the request, if any.
func (s *signals) halt(halt core.Halt, name string) {
	if !s.send(halt) || halt.Ending == core.Terminate && s.outlives {
		return
	}
	s.halting.Store(true)
	if name != "" {
		s.journal.Add(journal.Event{Kind: journal.Signal + journal.Kind(name)})
	}
	kind := journal.Stopping
	if halt.Force {
		kind = journal.ForcedStop
	}
	s.journal.Add(journal.Event{Kind: kind, Ending: halt.Ending})
}

// send gives the engine an event, unless the run has ended.
func (s *signals) send(event core.Event) bool {
	select {
	case <-s.ended:
		return false
	case s.events <- event:
		return true
	}
}

// interrupt does what SIGINT does.
func (s *signals) interrupt() {
	select {
	case s.incoming <- os.Interrupt:
	default:
	}
}
