package programs

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// ClockStart is the time at which a program starts when CLOCK=test is set.
func ClockStart() time.Time { return time.Unix(2e9, 0) }

// testClock starts at ClockStart. It moves only when the run waits,
// which takes no time and is noted in $WORK/waits, and by the duration in $WORK/elapsed.
type testClock struct {
	mu     sync.Mutex
	waited time.Duration
}

func (c *testClock) elapsed() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	text, _ := os.ReadFile(filepath.Join(os.Getenv("WORK"), "elapsed"))
	set, _ := time.ParseDuration(strings.TrimSpace(string(text)))
	return c.waited + set
}

func (c *testClock) Now() time.Time { return ClockStart().Add(c.elapsed()) }

func (c *testClock) SleepUntil(_ context.Context, t time.Time) {
	length := t.Sub(c.Now())
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waited += length
	log, err := os.OpenFile(filepath.Join(os.Getenv("WORK"), "waits"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	must(err)
	_, err = log.WriteString(length.String() + "\n")
	must(err)
	must(log.Close())
}

func (c *testClock) AfterFunc(d time.Duration, f func()) func() {
	due := c.elapsed() + d
	go func() {
		for c.elapsed() < due {
			time.Sleep(5 * time.Millisecond)
		}
		f()
	}()
	return func() {}
}

func (c *testClock) At(t time.Time, f func()) func() { return c.AfterFunc(t.Sub(c.Now()), f) }
