package main

import (
	"slices"
	"testing"
	"time"
)

func TestMedian(t *testing.T) {
	for _, tt := range []struct {
		samples []time.Duration
		want    time.Duration
	}{
		{[]time.Duration{7}, 7},
		{[]time.Duration{900, 1, 5}, 5},
		{[]time.Duration{8, 900, 2, 4}, 6},
	} {
		if got := median(tt.samples); got != tt.want {
			t.Errorf("median(%v) = %v, want %v", tt.samples, got, tt.want)
		}
	}
}

func TestMedianGap(t *testing.T) {
	times := []time.Time{time.Unix(0, 0), time.Unix(2, 0), time.Unix(60, 0), time.Unix(63, 0)}
	if got := medianGap(times); got != 3*time.Second {
		t.Errorf("got %v, want 3s", got)
	}
}

func TestTable(t *testing.T) {
	got := table([]row{
		{name: "at the limit", value: 20, limit: 20, unit: ms},
		{name: "over it", value: 2.567, limit: 2.5, unit: factor, note: "why"},
		{name: "for interest", value: 55, unit: megabytes},
		{name: "elsewhere", limit: 40, unit: megabytes, skipped: "needs Linux"},
		{name: "too few", value: 1999, floor: 2000, unit: whole},
	})
	const want = `| Row | Measured | Target | Result |
|---|---|---|---|
| at the limit | 20.0 ms | ≤ 20 ms | met |
| over it | 2.57× (why) | ≤ 2.5× | **missed** |
| for interest | 55.0 MB | none |  |
| elsewhere | needs Linux | ≤ 40 MB | not measured |
| too few | 1999 | ≥ 2000 | **missed** |
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestChoose(t *testing.T) {
	all := []scenario{{name: "start-up"}, {name: "run-small"}, {name: "run-large"}}
	for pattern, want := range map[string][]string{
		"":     {"start-up", "run-small", "run-large"},
		"^run": {"run-small", "run-large"},
		"typo": nil,
		"(":    nil,
	} {
		chosen, err := choose(all, pattern)
		var got []string
		for _, s := range chosen {
			got = append(got, s.name)
		}
		if !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("choose(%q) = %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestGeneratedSizes(t *testing.T) {
	if got := len(sources(500)); got != 500 {
		t.Errorf("got %d source files, want 500", got)
	}
	if got := len(backlog{epics: 26, features: 7, tasks: 6}.files()); got != 1300 {
		t.Errorf("got %d items, want 1300", got)
	}
}

func TestEachRoundHasItsOwnFailures(t *testing.T) {
	s := slowGate{backlog: fortyTasks(lockingGate()), failures: 4}
	first := s.failingIn(0)
	if distinct := slices.Compact(slices.Sorted(slices.Values(first))); len(distinct) != 4 {
		t.Errorf("the tasks that fail are %v, want four", first)
	}
	if again, next := s.failingIn(0), s.failingIn(1); !slices.Equal(again, first) || slices.Equal(next, first) {
		t.Errorf("the first round has %v and then %v, and the second %v", first, again, next)
	}
}
