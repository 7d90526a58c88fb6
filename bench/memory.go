package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// needsLinux returns why a row that reads /proc is skipped on this system, or
// "" on Linux.
func needsLinux() string {
	if runtime.GOOS != "linux" {
		return "needs Linux"
	}
	return ""
}

// sampleMemory returns the megabytes of private memory that hench held at each agent call.
// run must do one whole run with env added, which has the stand-in save a sample at each call.
//
// Private memory is RssAnon. It leaves out the pages of the program's file, which all its processes share.
func sampleMemory(l *lab, run func(env []string) error) (samples []float64, err error) {
	file := filepath.Join(l.root, "memory")
	if err := writeFile(file, ""); err != nil { // An earlier scenario's samples must not be read as this one's.
		return nil, err
	}
	if err := run([]string{"BENCH_MEMORY=" + file}); err != nil {
		return nil, err
	}
	lines, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 {
		return nil, errors.New("the agent saved no sample of memory")
	}
	for line := range strings.Lines(string(lines)) {
		// Matching the names proves that the stand-in's two ancestors were the right processes.
		var keeperKiB, henchKiB float64
		if _, err := fmt.Sscanf(line, " keeper %g hench %g", &keeperKiB, &henchKiB); err != nil {
			return nil, fmt.Errorf("read the memory of the keeper and hench from %q: %w", line, err)
		}
		samples = append(samples, henchKiB*1024/1e6)
	}
	return samples, nil
}

// levelMemory compares memory late in a parallel run with that early on, where the agents are faster than the gate.
type levelMemory struct {
	backlog     sideBySide // with a window of tasks after the last
	early, last int
	maxRatio    float64
}

func (s levelMemory) measure(ctx context.Context, l *lab) ([]row, error) {
	r := row{name: fmt.Sprintf("memory at task %d, over task %d", s.last, s.early), limit: s.maxRatio, unit: factor, skipped: cmp.Or(needsLinux(), s.backlog.gate.whyNot())}
	if r.skipped != "" {
		return []row{r}, nil
	}
	run, err := s.backlog.prepare(ctx, l)
	if err != nil {
		return nil, err
	}
	samples, err := sampleMemory(l, func(env []string) error {
		run.env = env
		_, err := run.once(ctx, l)
		return err
	})
	if err != nil {
		return nil, err
	}
	around := func(task int) float64 { return median(samples[task-1-window/2:][:window]) }
	r.value = around(s.last) / around(s.early)
	r.note = fmt.Sprintf("%s against %s; at most %s", megabytes.format(around(s.last)), megabytes.format(around(s.early)), megabytes.format(slices.Max(samples)))
	return []row{r}, nil
}
