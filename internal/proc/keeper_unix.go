//go:build unix

package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// keeperProcess is hench's handle on a keeper.
type keeperProcess struct {
	cmd  *exec.Cmd
	wire wire
}

// startKeeperProcess starts a keeper. It does not wait for it, since the first request can wait in the socket.
func startKeeperProcess(held *lock) (*keeperProcess, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer closeAll([]*os.File{theirs})
	conn, err := openWire(ours)
	if err != nil {
		return nil, err
	}

	cmd := &exec.Cmd{
		Path:        self,
		Args:        []string{self, keeperFlag},
		Dir:         "/",
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if held != nil {
		cmd.Args = append(cmd.Args, lockedFlag)
		cmd.ExtraFiles = append(cmd.ExtraFiles, held.file)
	}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &keeperProcess{cmd: cmd, wire: conn}, nil
}

func (p *keeperProcess) execute(ctx context.Context, prog program, files stdio) error {
	var watchdog *time.Timer
	sent := make(chan struct{})
	stopWatching := afterCancel(ctx, func() {
		watchdog = p.killIfStuck()
		<-sent
		_ = p.wire.send(message{kind: stopCommand}) // a dead keeper shows in the reply
	})
	err := p.wire.send(message{kind: runCommand, body: prog.encode(), files: files.descriptors()})
	close(sent)
	var reply message
	if err == nil {
		reply, err = p.awaitEnd()
	}
	cancelled := stopWatching()
	if cancelled {
		watchdog.Stop()
	}

	switch {
	case err == nil && reply.kind == commandExited:
		return exitError(reply.number)
	case err == nil && reply.kind == commandNotStarted:
		return prog.startError(syscall.Errno(reply.number))
	case cancelled:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("run %q: %w", prog.args[0], ErrKeeperGone)
	}
}

// awaitEnd returns the message with which the keeper reports the end of a command.
func (p *keeperProcess) awaitEnd() (message, error) {
	reply, err := p.wire.receive()
	if err != nil || reply.kind != commandStarted {
		return reply, err
	}
	leader := group(reply.number)
	if reply, err = p.wire.receive(); err != nil {
		leader.kill() // the keeper no longer can
	}
	return reply, err
}

func (p *keeperProcess) stop() error {
	_ = p.wire.CloseWrite() // fails only if the keeper is gone already
	defer p.killIfStuck().Stop()
	if err := errors.Join(p.cmd.Wait(), p.wire.Close()); err != nil {
		return fmt.Errorf("stop the keeper: %w", err)
	}
	return nil
}

// killIfStuck bounds the wait for a keeper that was told to end its processes.
func (p *keeperProcess) killIfStuck() *time.Timer {
	return time.AfterFunc(keeperWait, func() { _ = p.cmd.Process.Kill() })
}
