//go:build unix

package proc

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// gitWait is how long a running git is left alone before it gets SIGTERM like the other processes.
const gitWait = grace / 2

// processTree is a command that a keeper started, and all its descendants.
type processTree struct {
	leader     int
	childEnded <-chan os.Signal

	exited    bool // the leader did
	exitCode  int
	childless bool // the keeper has no child left, living or dead
}

// reap collects the keeper's dead children without blocking.
func (t *processTree) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case pid <= 0:
			t.childless = err != nil
			return
		case pid == t.leader && !t.exited:
			t.exited = true
			t.exitCode = exitCode(status)
		}
	}
}

// awaitLeader waits for the command itself to exit, for no longer than limit.
func (t *processTree) awaitLeader(limit time.Duration) {
	timeout := time.After(limit)
	for t.reap(); !t.exited; t.reap() {
		select {
		case <-t.childEnded:
		case <-timeout:
			return
		}
	}
}

// end sends SIGTERM to the whole tree, and kills what is left after the grace period.
// It signals groups rather than processes, so that it cannot miss one that is being forked.
func (t *processTree) end() {
	if t.gone() {
		return
	}
	// A process can move to a new group at any time, so the search is repeated.
	search := time.NewTicker(25 * time.Millisecond)
	defer search.Stop()
	asked, askedAlone := map[group]bool{}, map[int]bool{}
	for start := time.Now(); time.Since(start) < grace+killWait; {
		for _, g := range t.groups() {
			if time.Since(start) > grace {
				g.kill()
			} else if !asked[g] && (time.Since(start) > gitWait || !t.spareGit(g, askedAlone)) {
				asked[g] = true
				g.terminate()
			}
		}
		if t.goneBefore(search.C) {
			return
		}
	}
}

func (t *processTree) goneBefore(tick <-chan time.Time) bool {
	for t.reap(); !t.gone(); t.reap() {
		select {
		case <-t.childEnded:
		case <-tick:
			return false
		}
	}
	return true
}
