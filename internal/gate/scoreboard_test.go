package gate

import (
	"math/rand/v2"
	"testing"
)

func TestScoreboardKeepsRealGainsAndFewOthers(t *testing.T) {
	for name, noise := range map[string]func(*rand.Rand) float64{
		"normal":  func(r *rand.Rand) float64 { return r.NormFloat64() },
		"uniform": func(r *rand.Rand) float64 { return r.Float64()*3.4 - 1.7 },
		"skewed":  func(r *rand.Rand) float64 { return r.ExpFloat64() },
	} {
		var idle, idleKept, gains, gainsKept int
		for seed := range uint64(200) {
			random, truth, board := rand.New(rand.NewPCG(seed, 1)), 1000.0, Scoreboard{}
			judge := func(value float64) bool {
				score, err := board.Judge(func() (float64, error) { return value + noise(random), nil })
				return err == nil && score.Better
			}
			judge(truth)
			for step := range 30 {
				if step%5 > 0 {
					if idle++; judge(truth) {
						idleKept++
					}
				} else if gains++; judge(truth - 4) {
					truth, gainsKept = truth-4, gainsKept+1
				}
			}
		}
		t.Logf("%s: kept %d of %d steps with no gain, and %d of %d with one", name, idleKept, idle, gainsKept, gains)
		if idleKept*100 > idle*3 || gainsKept*100 < gains*97 {
			t.Errorf("%s noise fools it", name)
		}
	}
}

func TestScoreboardWithNoNoiseKeepsAnyGain(t *testing.T) {
	board := Scoreboard{Maximize: true}
	for _, step := range []struct {
		value  float64
		runs   int
		better bool
	}{{0.1, 5, true}, {0.1, 1, false}, {0.1001, 2, true}, {0, 1, false}} {
		if score, _ := board.Judge(func() (float64, error) { return step.value, nil }); score.Runs != step.runs || score.Better != step.better {
			t.Errorf("%v gave %+v", step, score)
		}
	}
	if !board.Reaches(0.1) || board.Reaches(0.2) {
		t.Errorf("the best is %v", board.Best())
	}
}

func TestLastNumber(t *testing.T) {
	for output, want := range map[string]float64{
		"3 runs\nmean: 12.5 ms\r\n": 12.5, "size 1,234,567 bytes": 1234567, "delta=-3e-2": -0.03, "step-7": 7, "\x1b[32m.5\x1b[0m": 0.5, "1,2": 2, "took 8.": 8,
	} {
		if got, found := lastQuantity(output); !found || got.Value != want {
			t.Errorf("%q gave %v", output, got)
		}
	}
}
