package simulation

import (
	"math"
	"math/rand/v2"
	"time"

	"hench/internal/core"
)

// Parallel is the policy of `hench run --parallel`.
func Parallel(slots int) core.Policy {
	return core.Policy{Slots: slots, GateJobs: slots, LookAhead: core.LookAhead, MaxAttempts: 3, MaxStuck: 3}
}

// Fleet is a night of workers with 4 slots each, whose backlog never runs out.
// A task takes from 5 to 15 minutes, a gate 2, and each selection, merge and landing 0.3 seconds.
// Of the attempts, 5% fail alone and 0.5% only when merged.
func Fleet(workers int, length time.Duration, seed uint64) Night {
	policy := Parallel(4 * workers)
	policy.Fleet = true
	return Night{Policy: policy, Tasks: math.MaxInt, Length: length, Gate: 2 * time.Minute, Chore: 300 * time.Millisecond, Attempt: func(task, try int) Attempt {
		random := rand.New(rand.NewPCG(seed, uint64(task)<<8|uint64(try)))
		luck := random.Float64()
		return Attempt{Takes: 5*time.Minute + time.Duration(random.Int64N(int64(10*time.Minute))), FailsAlone: luck < 0.05, FailsMerged: luck >= 0.995}
	}}
}

// PerHour is the rate of landings over the whole night, its slow start included.
func (r Result) PerHour() float64 { return float64(len(r.Landings)) / r.Took.Hours() }
