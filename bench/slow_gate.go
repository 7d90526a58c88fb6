package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// slowGate times a run whose gates slow each other, and the same run under
// --gate-each.
type slowGate struct {
	backlog    sideBySide
	failures   int // first attempts that fail the gate
	maxSeconds float64
}

func (s slowGate) measure(ctx context.Context, l *lab) ([]row, error) {
	r := row{name: fmt.Sprintf("%d tasks on %d slots", s.backlog.tasks, s.backlog.slots), limit: s.maxSeconds, unit: seconds, skipped: s.backlog.gate.whyNot()}
	if s.failures > 0 {
		r.name += fmt.Sprintf(", of which %d fail once", s.failures)
	}
	if r.skipped != "" {
		return []row{r}, nil
	}
	run, err := s.backlog.prepare(ctx, l)
	if err != nil {
		return nil, err
	}
	var times []time.Duration
	for round := range l.rounds {
		run.failing = s.failingIn(round)
		result, err := run.once(ctx, l)
		if err != nil {
			return nil, fmt.Errorf("round %d: %w", round+1, err)
		}
		times = append(times, result.took)
	}
	run.failing = s.failingIn(0)
	each, err := run.withGateEach().once(ctx, l)
	r.value = median(times).Seconds()
	r.note = fmt.Sprintf("from %.1f to %.1f s; %.1f s with `--gate-each`", slices.Min(times).Seconds(), slices.Max(times).Seconds(), each.took.Seconds())
	return []row{r}, err
}

// failingIn draws the tasks whose first attempt fails. The choice decides much
// of the time, so each round draws its own.
func (s slowGate) failingIn(round int) []int {
	return rand.New(rand.NewPCG(drawSeed, failureStream+uint64(round))).Perm(s.backlog.tasks)[:s.failures]
}
