//go:build unix

package control

import (
	"os"
	"syscall"
)

// listenForWake makes a named pipe, and sends on woken when it is written to. Without one, requests are only slower.
func listenForWake(path string, woken chan<- struct{}) (stop func()) {
	_ = syscall.Mkfifo(path, 0o600) // If this fails, so does the open.
	// Opening the pipe for writing too keeps a read from ever returning EOF.
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return func() {}
	}
	go func() {
		for buffer := make([]byte, 64); ; {
			if _, err := pipe.Read(buffer); err != nil {
				return
			}
			select {
			case woken <- struct{}{}:
			default:
			}
		}
	}()
	return func() { pipe.Close() }
}

// wake writes to a run's pipe. It never waits, even for a run that is dead or suspended.
func wake(path string) {
	if pipe, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_, _ = syscall.Write(pipe, []byte{0})
		_ = syscall.Close(pipe)
	}
}
