package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// typical makes one call to fill the caches, and returns the median time of the
// calls after that. A quick call is made up to five times a round, since its
// timing is noisy.
func (l *lab) typical(call func() (time.Duration, error)) (time.Duration, error) {
	if _, err := call(); err != nil {
		return 0, err
	}
	var times []time.Duration
	for start := time.Now(); len(times) < l.rounds || len(times) < 5*l.rounds && time.Since(start) < time.Second/2; {
		took, err := call()
		if err != nil {
			return 0, err
		}
		times = append(times, took)
	}
	return median(times), nil
}

// latency is the median time of a hench command that changes nothing.
// check sees each output, so that a quick wrong answer does not count.
func (l *lab) latency(ctx context.Context, dir string, maxMS float64, check func(string) error, args ...string) (row, error) {
	c := command{args: append([]string{"hench"}, args...)}
	name := "`" + strings.Join(c.args, " ") + "`"
	took, err := l.typical(func() (time.Duration, error) {
		out, took, err := l.run(ctx, dir, c)
		if err != nil {
			return 0, err
		}
		return took, check(out)
	})
	return row{name: name, value: milliseconds(took), limit: maxMS, unit: ms}, err
}

// startUp times what every command pays before it does anything.
type startUp struct{ maxMS float64 }

func (s startUp) measure(ctx context.Context, l *lab) ([]row, error) {
	r, err := l.latency(ctx, l.root, s.maxMS, contains("hench"), "--version")
	return []row{r}, err
}

func contains(text string) func(string) error {
	return func(out string) error {
		if !strings.Contains(out, text) {
			return fmt.Errorf("%.2000q lacks %q", out, text)
		}
		return nil
	}
}

func arrayOf(length int) func(string) error {
	return func(out string) error {
		var elements []struct{}
		if err := json.Unmarshal([]byte(out), &elements); err != nil {
			return err
		}
		if len(elements) != length {
			return fmt.Errorf("got %d elements, want %d", len(elements), length)
		}
		return nil
	}
}
