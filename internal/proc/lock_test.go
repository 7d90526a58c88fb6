//go:build unix

package proc_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"hench/internal/proc"
)

func TestLockNamesItsHolderAndBoundsItsEnd(t *testing.T) {
	lock := filepath.Join(t.TempDir(), "new", "lock")
	if _, held := proc.Holder(lock); held {
		t.Error("a missing lock is held")
	}

	first := startKeeper(t, lock)
	if end := first.PreviousEnd(); !end.IsZero() {
		t.Errorf("a new lock's previous end is %v", end)
	}
	if pid, held := proc.Holder(lock); !held || pid != os.Getpid() {
		t.Errorf("the holder is %d, %v", pid, held)
	}
	if info, err := os.Stat(lock); err != nil || !info.ModTime().After(time.Now()) {
		t.Errorf("a held lock's stamp is not ahead of the clock: %v", err)
	}

	closing := time.Now()
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	closed := time.Now()
	if _, held := proc.Holder(lock); held {
		t.Error("the lock is held after Close")
	}
	if end := startKeeper(t, lock).PreviousEnd(); end.Before(closing) || end.After(closed) {
		t.Errorf("the previous end is %v, want it between %v and %v", end, closing, closed)
	}
}

func TestReaderDoesNotPassForAHolder(t *testing.T) {
	lock := filepath.Join(t.TempDir(), "lock")
	// This leaves the id of a live process in the file.
	if err := startKeeper(t, lock).Close(); err != nil {
		t.Fatal(err)
	}
	// A reader that is slow to let go.
	reader, err := os.Open(lock)
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Flock(int(reader.Fd()), syscall.LOCK_SH); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(50*time.Millisecond, func() { _ = reader.Close() })

	startKeeper(t, lock)
	if pid, held := proc.Holder(lock); !held || pid != os.Getpid() {
		t.Errorf("the holder is %d, %v", pid, held)
	}
}
