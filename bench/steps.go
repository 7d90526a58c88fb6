package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// longGoal compares the late steps of one long goal with its early ones.
// The stand-in adds about 500 bytes of notes a step, and no learning twice.
type longGoal struct {
	files             int
	early, full, last int     // steps; by full, the prompt's notes have reached their cap
	maxRatio          float64 // of time and of memory
	maxGrowth         float64 // of the prompt, from full on
}

// window is how many steps, around the one named, give a median time.
const window = 19

// sample is what the stand-in saw at one step.
type sample struct{ promptBytes, privateKiB float64 }

func (s longGoal) measure(ctx context.Context, l *lab) ([]row, error) {
	dir, err := l.newCheckout(ctx, s.files)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(l.root, "steps")
	_, _, err = l.run(ctx, dir, command{
		args: []string{"hench", "goal", "add lines", "--max-iterations", strconv.Itoa(s.last + window), "--gate", "true"},
		env:  []string{"BENCH_STEPS=" + file},
	})
	if err != nil {
		return nil, err
	}
	samples, err := readSamples(file)
	if err != nil {
		return nil, err
	}
	journal, err := goalJournal(dir)
	if err != nil {
		return nil, err
	}
	starts := landedStarts(journal)
	if want := s.last + window; len(samples) != want || len(starts) != want {
		return nil, fmt.Errorf("%d calls and %d commits, want %d", len(samples), len(starts), want)
	}

	ratio := func(what string, from int, in unit, at func(step int) float64) row {
		return row{
			name:  fmt.Sprintf("%s at step %d, over step %d", what, s.last, from),
			value: at(s.last) / at(from), limit: s.maxRatio, unit: factor,
			note: in.format(at(s.last)) + " against " + in.format(at(from)),
		}
	}
	prompt := func(step int) float64 { return samples[step-1].promptBytes / 1e3 }
	memory := ratio("memory", s.early, megabytes, func(step int) float64 { return samples[step-1].privateKiB * 1024 / 1e6 })
	memory.skipped = needsLinux()
	capped := ratio("prompt", s.full, kilobytes, prompt)
	capped.limit = s.maxGrowth
	return []row{ratio("time", s.early, ms, func(step int) float64 { return timeAround(starts, step) }), memory, capped}, nil
}

func readSamples(file string) ([]sample, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var samples []sample
	for line := range strings.Lines(string(text)) {
		var s sample
		if _, err := fmt.Sscan(line, &s.promptBytes, &s.privateKiB); err != nil {
			return nil, fmt.Errorf("read the sample %q: %w", line, err)
		}
		samples = append(samples, s)
	}
	return samples, nil
}

// landedStarts reads from a journal when each attempt that landed began.
func landedStarts(journal string) (starts []time.Time) {
	var start time.Time
	for line := range strings.Lines(journal) {
		switch gjson.Get(line, "event").Str {
		case "iteration:start":
			start = gjson.Get(line, "timestamp").Time()
		case "git:commit":
			starts = append(starts, start)
		}
	}
	return starts
}

// timeAround is the median time, in milliseconds, of the attempts in the window around one.
func timeAround(starts []time.Time, attempt int) float64 {
	return milliseconds(medianGap(starts[attempt-1-window/2:][:window+1]))
}

// goalJournal returns the journal of the one goal in a checkout.
func goalJournal(dir string) (string, error) {
	return readMatch(filepath.Join(dir, ".hench", "runs", "*", "hench.log"))
}

// readMatch returns the text of the first file that matches a pattern, or "" if none does.
func readMatch(pattern string) (string, error) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		return "", err
	}
	text, err := os.ReadFile(paths[0])
	return string(text), err
}

func medianGap(times []time.Time) time.Duration {
	var gaps []time.Duration
	for i, t := range times[1:] {
		gaps = append(gaps, t.Sub(times[i]))
	}
	return median(gaps)
}
