package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// waitingScreen measures the processor time of a goal that waits out a usage limit on a terminal.
type waitingScreen struct {
	files      int
	span       time.Duration
	maxPercent float64
}

func (s waitingScreen) measure(ctx context.Context, l *lab) ([]row, error) {
	r := row{name: fmt.Sprintf("share of a core over %s of waiting", s.span), limit: s.maxPercent, unit: percent, skipped: needsLinux()}
	if r.skipped != "" {
		return []row{r}, nil
	}
	dir, err := l.newCheckout(ctx, s.files)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, s.span+time.Minute)
	defer cancel()
	cmd := l.prepare(ctx, dir, command{
		args: []string{"hench", "goal", "add lines"},
		env:  []string{"TERM=xterm-256color", fmt.Sprint("BENCH_RESET=", time.Now().Add(time.Hour).Unix())},
	})
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		return nil, err
	}
	defer terminal.Close()
	defer func() { cancel(); _ = cmd.Wait() }() // It exits with code 143.
	var drawn byteCounter
	go func() { _, _ = io.Copy(&drawn, terminal) }()

	if err := awaitWait(ctx, dir); err != nil {
		return nil, err
	}
	before, beforeErr := processorTime(cmd.Process.Pid)
	drawn.Store(0)
	if err := sleep(ctx, s.span); err != nil {
		return nil, err
	}
	after, afterErr := processorTime(cmd.Process.Pid)
	if drawn.Load() == 0 {
		return nil, errors.New("the screen drew no countdown")
	}
	r.value = 100 * float64(after-before) / float64(s.span)
	r.note = fmt.Sprintf("drawing %.0f bytes a second", float64(drawn.Load())/s.span.Seconds())
	return []row{r}, errors.Join(beforeErr, afterErr)
}

// awaitWait returns once the goal in dir is waiting for its limit, and has had
// time to draw the countdown.
func awaitWait(ctx context.Context, dir string) error {
	for {
		text, err := goalJournal(dir)
		if err := errors.Join(err, sleep(ctx, 500*time.Millisecond)); err != nil {
			return fmt.Errorf("wait for the usage limit: %w", err)
		}
		if strings.Contains(text, `"wait:start"`) {
			return nil
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// processorTime sums a process's threads. The scheduler counts nanoseconds, where stat has only ticks of 10 ms.
func processorTime(pid int) (time.Duration, error) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)) // The pattern is valid.
	var sum time.Duration
	for _, file := range files {
		var ran time.Duration
		if text, err := os.ReadFile(file); err != nil {
			return 0, err
		} else if _, err := fmt.Sscan(string(text), &ran); err != nil {
			return 0, fmt.Errorf("read %s: %w", file, err)
		}
		sum += ran
	}
	if sum == 0 {
		return 0, fmt.Errorf("the kernel reports no processor time for process %d", pid)
	}
	return sum, nil
}

type byteCounter struct{ atomic.Int64 }

func (c *byteCounter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}
