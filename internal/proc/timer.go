package proc

import (
	"sync/atomic"
	"time"
)

// Timer measures time in which hench was running. Time that passes while the machine sleeps,
// or while hench is suspended along with what it waits for, counts for next to nothing.
type Timer struct {
	timer   atomic.Pointer[time.Timer]
	reset   atomic.Bool
	stopped atomic.Bool
}

// AfterFunc calls f, in its own goroutine, once d has passed.
func AfterFunc(d time.Duration, f func()) *Timer {
	// Counting ticks rather than reading a clock makes a gap of any length worth one tick.
	const minTicks = 10
	ticks := max(minTicks, int64(d/time.Second))
	tick, left := d/time.Duration(ticks), ticks

	t := &Timer{}
	var onTick func()
	onTick = func() {
		left--
		if t.reset.Swap(false) {
			left = ticks
		}
		switch {
		case t.stopped.Load():
		case left > 0:
			t.timer.Store(time.AfterFunc(tick, onTick))
		default:
			f()
		}
	}
	t.timer.CompareAndSwap(nil, time.AfterFunc(tick, onTick))
	return t
}

// Reset starts the time afresh.
func (t *Timer) Reset() { t.reset.Store(true) }

// Stop withdraws the call.
func (t *Timer) Stop() {
	t.stopped.Store(true)
	t.timer.Load().Stop()
}
