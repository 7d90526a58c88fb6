//go:build unix

package proc

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// gitPatience is how long a git that is running may go on, before it is asked to end like the rest.
const gitPatience = grace / 2

// family is a command that a keeper started, and all that descends from it.
type family struct {
	leader     int
	childEnded <-chan os.Signal

	exited    bool // the leader did
	exitCode  int
	childless bool // the keeper has no child left, living or dead
}

// reap collects the keeper's dead children without blocking.
func (f *family) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case pid <= 0:
			f.childless = err != nil
			return
		case pid == f.leader && !f.exited:
			f.exited, f.exitCode = true, exitCode(status)
		}
	}
}

// awaitLeader waits for the leader to exit, for no longer than patience.
func (f *family) awaitLeader(patience time.Duration) {
	timeout := time.After(patience)
	for f.reap(); !f.exited; f.reap() {
		select {
		case <-f.childEnded:
		case <-timeout:
			return
		}
	}
}

// end asks every member to end, and kills those that are left after the grace.
// It signals whole groups, because a fork cannot slip past that.
func (f *family) end() {
	if f.gone() {
		return
	}
	// Members can move to new groups at any time, so they are looked for again and again.
	search := time.NewTicker(25 * time.Millisecond)
	defer search.Stop()
	asked, askedAlone := map[group]bool{}, map[int]bool{}
	for start := time.Now(); time.Since(start) < grace+killPatience; {
		for _, g := range f.groups() {
			if time.Since(start) > grace {
				g.kill()
			} else if !asked[g] && (time.Since(start) > gitPatience || !f.spareGit(g, askedAlone)) {
				asked[g] = true
				g.terminate()
			}
		}
		if f.goneBefore(search.C) {
			return
		}
	}
}

func (f *family) goneBefore(tick <-chan time.Time) bool {
	for f.reap(); !f.gone(); f.reap() {
		select {
		case <-f.childEnded:
		case <-tick:
			return false
		}
	}
	return true
}
