//go:build unix

package control

import (
	"os"
	"syscall"
)

// hangBell makes a named pipe, and sends on rung when it is written to. Without one, requests are only slower.
func hangBell(path string, rung chan<- struct{}) (takeDown func()) {
	_ = syscall.Mkfifo(path, 0o600) // If this fails, so does the open.
	// Opening the pipe for writing too keeps a read from ever returning EOF.
	bell, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return func() {}
	}
	go func() {
		for rings := make([]byte, 64); ; {
			if _, err := bell.Read(rings); err != nil {
				return
			}
			select {
			case rung <- struct{}{}:
			default:
			}
		}
	}()
	return func() { bell.Close() }
}

// ring never waits, even for a run that is dead or suspended.
func ring(path string) {
	if bell, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_, _ = syscall.Write(bell, []byte{0})
		_ = syscall.Close(bell)
	}
}
