package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// LockedError says that another hench is at work under the same lock.
type LockedError struct{ PID int }

func (e *LockedError) Error() string {
	return fmt.Sprintf("another hench (process %d) is working here; wait for it or stop it", e.PID)
}

// Holder reports whether a lock is held, and by which hench.
// For a moment after a crash, the holder is a process that is not [Alive].
func Holder(lock string) (pid int, held bool) {
	file, err := os.Open(lock)
	if err != nil {
		return 0, false
	}
	defer func() { _ = file.Close() }()
	if !hasHolder(file) {
		return 0, false
	}
	return readPID(file), true
}

// Hold takes a lock for this process alone, until release is called or the process dies.
func Hold(path string) (release func() error, err error) {
	held, _, err := acquireLock(path)
	return held.release, err
}

// lock is a locked file, which hench and its keeper both have open. Its content is hench's process id.
// Its modification time, called the stamp, is a time by which all of the holder's processes are gone.
type lock struct{ file *os.File }

type lockMode int

const (
	exclusive lockMode = iota // the holder's
	shared                    // for the instant of asking whether there is a holder
)

const (
	heartbeatInterval = 5 * time.Second
	stampLead         = 2 * heartbeatInterval
)

func acquireLock(path string) (held *lock, previousEnd time.Time, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, time.Time{}, fmt.Errorf("make the lock's folder: %w", err)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("open the lock: %w", err)
	}
	held = &lock{file: file}
	if err = held.take(); err == nil {
		previousEnd, err = held.writePID()
	}
	if err != nil {
		_ = file.Close()
		return nil, time.Time{}, err
	}
	return held, previousEnd, nil
}

// take locks the file.
// It waits for readers and for the keeper of a dead hench, but fails at once if a live hench has the lock.
func (l *lock) take() error {
	for start := time.Now(); time.Since(start) < keeperWait; time.Sleep(2 * time.Millisecond) {
		taken, err := tryLock(l.file, exclusive)
		if err != nil {
			return fmt.Errorf("lock %q: %w", l.file.Name(), err)
		}
		if taken {
			return nil
		}
		if pid := readPID(l.file); Alive(pid) && hasHolder(l.file) {
			return &LockedError{PID: pid}
		}
	}
	return fmt.Errorf("lock %q: the keeper of an earlier hench (process %d) has not finished; stop it and try again",
		l.file.Name(), readPID(l.file))
}

// writePID records this process as the holder, and returns the previous holder's stamp.
func (l *lock) writePID() (previousEnd time.Time, err error) {
	info, err := l.file.Stat()
	if err != nil {
		return time.Time{}, fmt.Errorf("read the lock: %w", err)
	}
	now := time.Now()
	if info.Size() > 0 {
		previousEnd = info.ModTime()
	}
	if previousEnd.After(now) {
		previousEnd = now.Round(0)
	}
	// A fixed width replaces the old id in one write, so readers never find the file empty.
	if _, err := l.file.WriteAt(fmt.Appendf(nil, "%10d\n", os.Getpid()), 0); err != nil {
		return time.Time{}, fmt.Errorf("write the lock: %w", err)
	}
	l.stamp(now.Add(stampLead))
	return previousEnd, nil
}

// heartbeat keeps the stamp ahead of the clock, so that it is still an upper bound after a power cut.
// When done is closed, it stamps the current time.
func (l *lock) heartbeat(done <-chan struct{}) {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			l.stamp(time.Now().Add(stampLead))
		case <-done:
			l.stamp(time.Now())
			return
		}
	}
}

// release unlocks and closes the file. It does nothing to a nil lock.
func (l *lock) release() error {
	if l == nil {
		return nil
	}
	// Closing is not enough: a child between fork and exec has the file open too.
	return errors.Join(unlock(l.file), l.file.Close())
}

func hasHolder(file *os.File) bool {
	free, err := tryLock(file, shared)
	if free {
		_ = unlock(file)
	}
	return err == nil && !free
}

// readPID returns 0 if the file names no process.
func readPID(file *os.File) int {
	var buf [11]byte
	n, _ := file.ReadAt(buf[:], 0)
	pid, _ := strconv.Atoi(strings.TrimSpace(string(buf[:n])))
	return pid
}
