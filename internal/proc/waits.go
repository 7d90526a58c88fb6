package proc

import "runtime"

// AllowForWaits raises GOMAXPROCS for a process that runs several programs at once.
// A goroutine that waits for a program holds a processor until Go's monitor
// notices, which can delay other goroutines by milliseconds.
func AllowForWaits() { runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 4)) }
