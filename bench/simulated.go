package main

import (
	"context"
	"fmt"
	"time"

	"hench/internal/core/simulation"
)

// simulatedFleet has the real core decide a large fleet's night, in simulated time.
type simulatedFleet struct {
	workers    int
	length     time.Duration
	minPerHour float64
}

func (s simulatedFleet) measure(context.Context, *lab) ([]row, error) {
	night, err := simulation.Run(simulation.Fleet(s.workers, s.length, drawSeed))
	if err != nil {
		return nil, err
	}
	if night.Wronged > 0 {
		return nil, fmt.Errorf("%d sound attempts have failed", night.Wronged)
	}
	for _, landing := range night.Landings {
		if !landing.Sound {
			return nil, fmt.Errorf("broken work has landed after %v", landing.At)
		}
	}
	if night.Ending != "" {
		return nil, fmt.Errorf("the run has ended after %v, with %q", night.Took, night.Ending)
	}
	return []row{{
		name:  fmt.Sprintf("tasks an hour on %d workers, in a simulation", s.workers),
		value: night.PerHour(), floor: s.minPerHour, unit: whole,
		note: fmt.Sprintf("%d landed in %g hours, with %d gates", len(night.Landings), night.Took.Hours(), night.Gates),
	}}, nil
}
