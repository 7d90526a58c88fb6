//go:build unix

package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Shell returns the arguments that run a user's command line.
func Shell(command string) []string { return []string{"sh", "-c", command} }

// Alive reports whether a process is running. A zombie is not.
func Alive(pid int) bool {
	if pid <= 0 || pid != int(int32(pid)) {
		return false
	}
	err := syscall.Kill(pid, 0)
	return (err == nil || errors.Is(err, syscall.EPERM)) && !isZombie(pid)
}

func executeDirectly(ctx context.Context, prog program, files stdio) error {
	// The parent-death signal is sent when the thread that forked ends, so that thread must outlive the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	onParentDeath := syscall.SIGTERM // which lets git remove its lock files
	if prog.finish {
		onParentDeath = 0
	}
	pid, err := spawn(prog, files.descriptors(), onParentDeath)
	if err != nil {
		return prog.startError(err)
	}
	stopWatching := afterCancel(ctx, group(pid).end)
	var status syscall.WaitStatus
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	if stopWatching() {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("wait for %q: %w", prog.args[0], err)
	}
	return exitError(exitCode(status))
}

// spawn starts prog as the leader of a new session and process group.
func spawn(prog program, files []int, onParentDeath syscall.Signal) (pid int, err error) {
	attr := syscall.ProcAttr{Dir: prog.dir, Env: prog.env, Sys: newSession(onParentDeath)}
	for _, fd := range files {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	return syscall.ForkExec(prog.path, prog.args, &attr)
}

// descriptors returns the file descriptors, and puts the files in the blocking mode that children expect.
func (s stdio) descriptors() []int {
	return []int{int(s[0].Fd()), int(s[1].Fd()), int(s[2].Fd())}
}

func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// group is the id of a process group.
type group int

func (g group) exists() bool { return syscall.Kill(-int(g), 0) == nil }
func (g group) kill()        { _ = syscall.Kill(-int(g), syscall.SIGKILL) }

func (g group) terminate() {
	_ = syscall.Kill(-int(g), syscall.SIGTERM)
	_ = syscall.Kill(-int(g), syscall.SIGCONT) // a stopped process would never act on it
}

// end sends SIGTERM to the group, and kills what is left of it after the grace period.
func (g group) end() {
	g.terminate()
	for start := time.Now(); g.exists(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > grace {
			g.kill()
			return
		}
	}
}

// InForeground reports whether hench may draw on a terminal, which it may not as a shell's background job.
func InForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err != nil || group == syscall.Getpgrp() // a terminal that does not control hench has no jobs
}
