//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

// stopAsGroup makes cancelling a command also end its children, such as a test
// that hangs on the old code.
func stopAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
