//go:build unix

package proc

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// tryLock takes the lock if it is free.
// It uses flock, whose locks belong to the open file and so pass to the keeper.
func tryLock(file *os.File, mode lockMode) (taken bool, err error) {
	how := unix.LOCK_EX
	if mode == shared {
		how = unix.LOCK_SH
	}
	err = unix.Flock(int(file.Fd()), how|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}

func unlock(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_UN) }

// stamp sets the file's modification time. It ignores a failure, since the lock works without a stamp.
func (l *lock) stamp(t time.Time) {
	at := unix.NsecToTimeval(t.UnixNano())
	_ = unix.Futimes(int(l.file.Fd()), []unix.Timeval{at, at})
}
