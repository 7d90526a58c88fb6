package proc

import "runtime"

// AllowForWaits readies a process to run several programs at once. A goroutine that waits for one keeps
// its share of the processors until Go's monitor notices, which can hold up the others for milliseconds.
func AllowForWaits() { runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 4)) }
