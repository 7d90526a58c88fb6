package main

import (
	"fmt"
	"time"
)

// maxGrowth is how much longer ten times the input may take. What is over ten allows for noise.
const maxGrowth = 12

func scales() []int { return []int{1, 10} }

// limits are in milliseconds, at the usual size and at ten times that. 0 is no target.
type limits struct{ usual, large float64 }

// atBothSizes makes one row of the usual time, the time at ten times the size, and their ratio.
func atBothSizes(name string, most limits, measure func(scale int) (time.Duration, error)) (row, error) {
	var took []float64
	for _, scale := range scales() {
		d, err := measure(scale)
		if err != nil {
			return row{}, fmt.Errorf("%s, at %d× the usual size: %w", name, scale, err)
		}
		took = append(took, milliseconds(d))
	}
	return row{name: name, value: took[0], limit: most.usual, unit: ms, beside: []row{
		{value: took[1], limit: most.large, unit: ms},
		{value: took[1] / took[0], limit: maxGrowth, unit: factor},
	}}, nil
}
