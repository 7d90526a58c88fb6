//go:build unix && !linux

package proc

import "syscall"

// newSession sets no parent-death signal, which these systems lack.
func newSession(syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

// whileHidden only calls run, since hiding a folder needs Landlock.
func whileHidden(_ string, _ []string, run func() error) error { return run() }
