//go:build unix

package proc

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

// A keeper's arguments look like flags, so that a test binary which does not call
// ServeIfKeeper refuses them instead of running its tests again.
const (
	keeperFlag = "--as-keeper"
	lockedFlag = "--locked"
)

// The files that a keeper inherits.
const (
	socketFD = 3 + iota
	lockFD
)

// ServeIfKeeper does a keeper's work and exits, if this process was started as one.
// Call it first in main, and in TestMain.
func ServeIfKeeper() {
	if len(os.Args) < 2 || os.Args[1] != keeperFlag {
		return
	}
	if err := serve(slices.Contains(os.Args, lockedFlag)); err != nil {
		fmt.Fprintln(os.Stderr, "keeper:", err)
		os.Exit(1)
	}
	syscall.Exit(0) // os.Exit would hold the lock for another second under the race detector
}

// server is the keeper's side of the connection to hench.
type server struct {
	wire       wire
	requests   chan message // closed with hench's end of the wire
	terminated chan os.Signal
	childEnded chan os.Signal
}

func serve(locked bool) error {
	s := server{
		requests:   make(chan message),
		terminated: make(chan os.Signal, 1),
		childEnded: make(chan os.Signal, 1),
	}
	// These signals are caught and dropped rather than ignored, because children would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1),
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	signal.Notify(s.terminated, syscall.SIGTERM)
	signal.Notify(s.childEnded, syscall.SIGCHLD)

	var err error
	if s.wire, err = openWire(os.NewFile(socketFD, "hench")); err != nil {
		return fmt.Errorf("reach hench: %w", err)
	}
	if err := adoptOrphans(); err != nil {
		return fmt.Errorf("adopt orphans: %w", err)
	}
	if locked {
		syscall.CloseOnExec(lockFD)
		held := &lock{file: os.NewFile(lockFD, "lock")}
		done := make(chan struct{})
		var beating sync.WaitGroup
		beating.Go(func() { held.heartbeat(done) })
		defer beating.Wait()
		defer close(done)
	}

	go s.readRequests()
	for {
		select {
		case request, connected := <-s.requests:
			if !connected || request.kind == runCommand && !s.run(request) {
				return nil
			}
		case <-s.terminated:
			return nil
		}
	}
}

func (s *server) readRequests() {
	defer close(s.requests)
	for {
		request, err := s.wire.receive()
		if err != nil {
			return
		}
		s.requests <- request
	}
}

// run runs one command, ends its descendants and sends the outcome. It reports whether to go on serving.
func (s *server) run(request message) (goOn bool) {
	prog := decodeProgram(request.body)
	var files stdio
	for i, fd := range request.files {
		files[i] = os.NewFile(uintptr(fd), "stdio")
	}

	var reply message
	goOn = true
	// The command is awaited on the thread that starts it, since the parent-death signal follows that thread.
	err := whileHidden(prog.hidden, prog.visible, func() (err error) {
		reply, goOn, err = s.execute(prog, files)
		return err
	})
	closeAll(files[:])
	if err != nil {
		errno := syscall.EINVAL
		errors.As(err, &errno)
		reply = message{kind: commandNotStarted, number: int(errno)}
	}
	return s.wire.send(reply) == nil && goOn
}

// execute returns the message that reports the command's end, or the error that kept it from starting.
func (s *server) execute(prog program, files stdio) (reply message, goOn bool, err error) {
	if prog.finish {
		var pipes streams
		defer pipes.close()
		if files, err = pipes.relay(files); err != nil {
			return message{}, true, err
		}
	}
	pid, err := spawn(prog, files.descriptors(), syscall.SIGKILL)
	if err != nil {
		return message{}, true, err
	}

	started := processTree{leader: pid, childEnded: s.childEnded}
	defer started.end()
	goOn = s.wire.send(message{kind: commandStarted, number: pid}) == nil
	for stopped := false; goOn && !stopped && !started.exited; started.reap() {
		select {
		case <-s.childEnded:
		case _, goOn = <-s.requests:
			stopped = true
		case <-s.terminated:
			goOn = false
		}
	}
	if prog.finish && !goOn {
		started.awaitLeader(finishWait)
	}
	if !started.exited {
		return message{kind: commandStopped}, goOn, nil
	}
	return message{kind: commandExited, number: started.exitCode}, goOn, nil
}
