package main

import (
	"context"
	"fmt"

	"hench/internal/core/simulation"
)

// simulatedFleet has the real core decide a large fleet's night, in simulated time.
type simulatedFleet struct {
	workers, tasks int
	minPerHour     float64
}

func (s simulatedFleet) measure(context.Context, *lab) ([]row, error) {
	night, err := simulation.Run(simulation.Fleet(s.workers, s.tasks, drawSeed))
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
	if len(night.Landings) < s.tasks*99/100 { // a task may fail three times by chance
		return nil, fmt.Errorf("only %d of %d tasks have landed", len(night.Landings), s.tasks)
	}
	return []row{{
		name:  fmt.Sprintf("tasks an hour on %d workers, in a simulation", s.workers),
		value: night.PerHour(), floor: s.minPerHour, unit: whole,
		note: fmt.Sprintf("%d of %d landed in %.1f hours, with %d gates", len(night.Landings), s.tasks, night.Took.Hours(), night.Gates),
	}}, nil
}
