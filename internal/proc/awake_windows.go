package proc

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/windows"
)

// KeepAwake stops the machine from sleeping until release is called or hench dies.
// The release function returns an error if the machine could not be kept awake.
func KeepAwake(string) (release func() error) {
	const continuous, systemRequired = 0x80000000, 0x1
	released, done := make(chan struct{}), make(chan error, 1)
	go func() {
		runtime.LockOSThread() // the request lasts as long as its thread, which ends with this goroutine
		ok, _, err := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState").Call(continuous | systemRequired)
		if ok == 0 {
			done <- fmt.Errorf("SetThreadExecutionState: %w", err)
			return
		}
		<-released
		done <- nil
	}()
	return func() error {
		close(released)
		return <-done
	}
}
