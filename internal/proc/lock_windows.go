package proc

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// lockedByte is the position of the byte to lock.
// It lies far past the content, since others cannot read a locked range.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1} }

func tryLock(file *os.File, mode lockMode) (taken bool, err error) {
	flags := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if mode == exclusive {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	err = windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return false, nil
	}
	return err == nil, err
}

func unlock(file *os.File) error {
	return windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte())
}

// stamp sets the file's modification time. It ignores a failure, since the lock works without a stamp.
func (l *lock) stamp(t time.Time) { _ = os.Chtimes(l.file.Name(), t, t) }
