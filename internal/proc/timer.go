package proc

import (
	"sync/atomic"
	"time"
)

// Timer counts only the time in which hench is running.
// It ignores nearly all the time in which the machine sleeps or hench is suspended.
type Timer struct {
	timer   atomic.Pointer[time.Timer]
	reset   atomic.Bool
	stopped atomic.Bool
}

// AfterFunc calls f, in its own goroutine, once d has passed.
func AfterFunc(d time.Duration, f func()) *Timer {
	// The timer counts ticks instead of reading a clock, so a sleep of any length counts as one tick.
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

// Reset starts the timer's whole duration again.
func (t *Timer) Reset() { t.reset.Store(true) }

// Stop cancels the timer.
func (t *Timer) Stop() {
	t.stopped.Store(true)
	t.timer.Load().Stop()
}
