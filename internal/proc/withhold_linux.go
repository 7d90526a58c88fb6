package proc

import "golang.org/x/sys/unix"

// blockInspection keeps the user's other processes from reading this process's memory and initial environment.
func blockInspection() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
