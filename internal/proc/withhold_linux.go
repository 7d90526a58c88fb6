package proc

import "golang.org/x/sys/unix"

// closeToInspection keeps the user's other processes from reading this one's memory, and the environment that it began with.
func closeToInspection() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
