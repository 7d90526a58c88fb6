package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// callsPerRound makes up for the noise in timing something so short.
const callsPerRound = 5

// latency is the median time of a hench command that changes nothing.
// check sees each output, so that a quick wrong answer does not count.
func (l *lab) latency(ctx context.Context, dir string, maxMS float64, check func(string) error, args ...string) (row, error) {
	c := command{args: append([]string{"hench"}, args...)}
	name := "`" + strings.Join(c.args, " ") + "`"
	var times []time.Duration
	for range 1 + l.rounds*callsPerRound {
		out, took, err := l.run(ctx, dir, c)
		if err != nil {
			return row{}, err
		}
		if err := check(out); err != nil {
			return row{}, fmt.Errorf("check the output of %s: %w", name, err)
		}
		times = append(times, took)
	}
	warm := times[1:] // the first call fills the system's caches
	return row{name: name, value: milliseconds(median(warm)), limit: maxMS, unit: ms}, nil
}

// startUp times what every command pays before it does anything.
type startUp struct{ maxMS float64 }

func (s startUp) measure(ctx context.Context, l *lab) ([]row, error) {
	r, err := l.latency(ctx, l.root, s.maxMS, contains("hench"), "--version")
	return []row{r}, err
}

// queries times the commands that read a backlog.
type queries struct {
	files   int
	backlog backlog
	maxMS   float64
}

func (s queries) measure(ctx context.Context, l *lab) ([]row, error) {
	origin, err := l.newOrigin(ctx, s.files, s.backlog)
	if err != nil {
		return nil, err
	}
	defer l.discard(origin)
	dir, err := l.freshCopy(ctx, origin, "backlog")
	if err != nil {
		return nil, err
	}
	defer l.discard(dir)

	next, nextErr := l.latency(ctx, dir, s.maxMS, contains("Build task"), "task", "next")
	list, listErr := l.latency(ctx, dir, s.maxMS, arrayOf(s.backlog.totalTasks()), "task", "list", "--json")
	return []row{next, list}, errors.Join(nextErr, listErr)
}

func contains(text string) func(string) error {
	return func(out string) error {
		if !strings.Contains(out, text) {
			return fmt.Errorf("%q lacks %q", out, text)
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
