package simulation_test

import (
	"flag"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hench/internal/core"
	"hench/internal/core/simulation"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may choose another
	_ = flag.Set("rapid.checks", "300")
	m.Run()
}

// drawNight has some first attempts that fail, and some that hold a port which the tests need.
func drawNight(t *rapid.T) simulation.Night {
	attempt := rapid.Custom(func(t *rapid.T) simulation.Attempt {
		kind := rapid.IntRange(0, 19).Draw(t, "kind")
		return simulation.Attempt{
			Takes:      time.Duration(rapid.IntRange(1, 300).Draw(t, "seconds")) * time.Second,
			FailsAlone: kind == 10 || kind == 11, FailsMerged: kind == 12, HoldsPort: kind == 13,
		}
	})
	first := rapid.SliceOfN(attempt, 1, 30).Draw(t, "tasks")
	return simulation.Night{
		Policy: simulation.Parallel(rapid.IntRange(1, 8).Draw(t, "slots")), Tasks: len(first), Gate: time.Minute, Chore: 10 * time.Millisecond,
		Sharing: rapid.SampledFrom([]simulation.Sharing{simulation.Apart, simulation.Lock, simulation.Machine}).Draw(t, "sharing"),
		Attempt: func(task, try int) simulation.Attempt {
			if try == 0 {
				return first[task]
			}
			return simulation.Attempt{Takes: first[task].Takes}
		},
	}
}

func TestOnlySoundWorkLandsAndOnlyBrokenWorkIsBlamed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		night := drawNight(t)
		night.Policy.GateEach = rapid.IntRange(0, 4).Draw(t, "each") == 4
		result, err := simulation.Run(night)
		if err != nil || result.Ending != core.NothingReady || len(result.Landings) != night.Tasks {
			t.Fatalf("%d of %d tasks landed, and the run ended with %q: %v", len(result.Landings), night.Tasks, result.Ending, err)
		}
		if result.Wronged > 0 || slices.ContainsFunc(result.Landings, func(l simulation.Landing) bool { return !l.Sound }) {
			t.Errorf("%d sound attempts failed, and these landed: %v", result.Wronged, result.Landings)
		}
		if (night.Sharing == simulation.Apart && night.Policy.Slots > 1 || night.Policy.GateEach) && count(result, core.InBatch) > 0 && count(result, core.Flaky) == 0 {
			t.Errorf("a batch landed where each commit could have had its gate: %v", result.Landings)
		}
		if most := (core.LookAhead+2)*night.Policy.Slots + 1; result.MostHeld > most {
			t.Errorf("the run held %d tasks at once, want at most %d", result.MostHeld, most)
		}
	})
}

func count(result simulation.Result, proof core.Proof) int {
	return len(slices.DeleteFunc(slices.Clone(result.Landings), func(l simulation.Landing) bool { return l.Proof != proof }))
}

func run(t *testing.T, night simulation.Night) simulation.Result {
	t.Helper()
	result, err := simulation.Run(night)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestBatchesPayWhereGatesShareTheMachine(t *testing.T) {
	night := simulation.Night{Policy: simulation.Parallel(8), Tasks: 24, Gate: time.Minute, Sharing: simulation.Machine}
	night.Attempt = func(int, int) simulation.Attempt { return simulation.Attempt{Takes: time.Minute} }
	batched := run(t, night)
	night.Policy.GateEach = true
	if each := run(t, night); each.Took < 3*batched.Took {
		t.Errorf("batches took %v, and a gate for each commit %v", batched.Took, each.Took)
	}
}

func TestACulpritIsFoundByBisection(t *testing.T) {
	const tasks = 17
	for culprit := range tasks {
		night := simulation.Night{Policy: simulation.Parallel(tasks), Tasks: tasks, Gate: time.Minute, Sharing: simulation.Lock}
		night.Policy.GateJobs = 1
		night.Attempt = func(task, try int) simulation.Attempt {
			return simulation.Attempt{Takes: time.Second, FailsAlone: task == culprit && try == 0}
		}
		// The first gate, the first task, the batch, four halves, a check or a re-run, and three for the rest and the repair.
		if result := run(t, night); result.Gates > 11 || count(result, core.Flaky) > 0 || result.Calls != tasks+1 {
			t.Errorf("with task %d broken: %d gates, %d calls, %d labelled flaky", culprit, result.Gates, result.Calls, count(result, core.Flaky))
		}
	}
}

func TestAFleetKeepsItsSlotsBusy(t *testing.T) {
	const workers, attemptsAnHour = 10, 10 * 4 * 6
	if result := run(t, simulation.Fleet(workers, 4*time.Hour, 1)); result.PerHour() < 0.85*attemptsAnHour || result.Wronged > 0 {
		t.Errorf("%.0f tasks an hour landed, of %d, and %d sound attempts failed", result.PerHour(), attemptsAnHour, result.Wronged)
	}
}
