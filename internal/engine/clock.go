package engine

import (
	"context"
	"time"

	"hench/internal/proc"
)

// Clock is the time that a run's waits and its time cap follow.
type Clock interface {
	Now() time.Time
	// SleepUntil returns when the wall clock reaches t, or the context ends.
	SleepUntil(ctx context.Context, t time.Time)
	// AfterFunc calls f once the machine has been awake for d, unless stop is called first.
	AfterFunc(d time.Duration, f func()) (stop func())
	// At calls f when the wall clock reaches t, unless stop is called first.
	At(t time.Time, f func()) (stop func())
}

// SystemClock is the real time.
type SystemClock struct{}

// Now implements Clock.
func (SystemClock) Now() time.Time { return time.Now() }

// SleepUntil implements Clock.
func (SystemClock) SleepUntil(ctx context.Context, t time.Time) {
	// Timers stand still while a laptop sleeps, so look at the wall clock every few seconds.
	// Round(0) drops the monotonic reading, which stands still too.
	for t = t.Round(0); ctx.Err() == nil && time.Now().Before(t); {
		select {
		case <-ctx.Done():
		case <-time.After(min(time.Until(t), 5*time.Second)):
		}
	}
}

// AfterFunc implements Clock.
func (SystemClock) AfterFunc(d time.Duration, f func()) func() { return proc.AfterFunc(d, f).Stop }

// At implements Clock.
func (c SystemClock) At(t time.Time, f func()) func() {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		c.SleepUntil(ctx, t)
		if ctx.Err() == nil {
			f()
		}
	}()
	return stop
}
