package settings

import (
	"math"
	"testing"

	"hench/internal/core"
)

func TestEveryDefaultModelHasAPrice(t *testing.T) {
	for _, vendor := range []string{Claude, Codex, Google} {
		for _, model := range defaultModels(vendor) {
			if _, known := Defaults().price(model); !known {
				t.Errorf("%s has no price", model)
			}
		}
	}
}

func TestCost(t *testing.T) {
	s := load(t, map[string]string{projectFile: `{"prices": {"gpt-5.5": {"input": 1, "output": 2}, "free": {"input": 0, "output": 0}}}`})
	tokens := core.Tokens{Input: 1e6, Output: 2e6, CacheRead: 10e6, CacheWrite: 4e6}
	for model, want := range map[string]float64{
		"claude-haiku-4-5": 17, "haiku": 1.7, "claude-haiku-4-5-20251001": 17,
		"gpt-5.5": 19, "gpt-5.5-2026-04-23": 19, "free": 0,
		"gpt-5.5-pro": -1, "claude-haiku-4-5-1": -1, "": -1, // unknown
	} {
		if got, known := s.Cost(model, tokens); known != (want >= 0) || known && math.Abs(got-want) > 1e-9 {
			t.Errorf("%q: got %v, %t; want %v", model, got, known, want)
		}
	}
}

func TestAnHourInTheCacheCostsTwiceTheInput(t *testing.T) {
	if got, _ := Defaults().Cost("claude-haiku-4-5", core.Tokens{CacheWrite: 5e6, CacheWriteHour: 1e6}); got != 7 {
		t.Errorf("got $%v, want $5 for the short writes and $2 for the long", got)
	}
}
