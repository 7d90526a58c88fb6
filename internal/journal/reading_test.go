package journal

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"hench/internal/core"
)

func TestSpendingOfAnAttempt(t *testing.T) {
	began := time.Date(2030, 1, 2, 3, 0, 0, 0, time.UTC)
	cost := func(dollars float64) *core.Usage { return &core.Usage{CostUSD: dollars} }
	lowerBound := func(dollars float64) core.Usage {
		return core.Usage{CostUSD: dollars, TokensPartial: true, CostPartial: true}
	}
	var events []Event
	run := Reading{Detail: WholeHistory}
	for i, step := range []struct {
		event          Event
		ended, running core.Usage
		agent          string
	}{
		{event: Event{Kind: AttemptStart}},
		{Event{Kind: AgentStart, Text: "claude"}, core.Usage{}, lowerBound(0), "claude"},
		{Event{Kind: Spending, Usage: cost(1)}, core.Usage{}, lowerBound(1), "claude"},
		{Event{Kind: Spending, Usage: cost(2)}, core.Usage{}, lowerBound(2), "claude"},
		{Event{Kind: AgentError, Usage: cost(4)}, *cost(4), core.Usage{}, "claude"},
		{Event{Kind: AgentStart, Text: "codex"}, *cost(4), lowerBound(0), "codex"},
		{Event{Kind: Spending, Usage: cost(8)}, *cost(4), lowerBound(8), "codex"},
		{Event{Kind: AgentStart, Text: "pi"}, lowerBound(12), lowerBound(0), "pi"}, // the call before it was lost
		{Event{Kind: Spending, Usage: cost(16)}, lowerBound(12), lowerBound(16), "pi"},
	} {
		e := step.event
		e.Attempt = "a"
		e.Time = began.Add(time.Duration(i) * time.Minute)
		events = append(events, e, Event{Kind: AgentEnd, Attempt: "other", Time: began.Add(time.Hour), Usage: cost(100)})
		got := SpendingOf(slices.Values(events), "a")
		if got.Ended != step.ended || got.Running != step.running || got.Agent != step.agent || got.Heard != e.Time {
			t.Errorf("after event %d: %+v", i, got)
		}
		if run.Apply(e); run.Usage() != got.Total() {
			t.Errorf("after event %d the run has used %+v, and its one attempt %+v", i, run.Usage(), got.Total())
		}
	}

	run.CloseAt(began.Add(time.Hour))
	var calls core.Usage
	for _, span := range run.History.Spans {
		calls = calls.Plus(span.Usage)
	}
	if want := lowerBound(28); run.Usage() != want || calls != want || len(run.Open) > 0 {
		t.Errorf("once closed, the run has used %+v and its calls %+v, with %d attempts open", run.Usage(), calls, len(run.Open))
	}
}

func TestLandingTakesItsItemsWorkOffTheList(t *testing.T) {
	item := core.Item{ID: "a"}
	for objective, want := range map[string]string{"": "[stray other]", "a goal": "[failed stray other]"} {
		var run Reading
		for _, e := range []Event{
			{Kind: RunStart, Start: &Start{Objective: objective}},
			{Kind: Shelved, Item: item, Shelf: "typed", Outcome: core.Parked, Text: "in any words"},
			{Kind: Shelved, Item: item, Shelf: "untyped", Text: "parked"},
			{Kind: Shelved, Item: item, Shelf: "waited", Outcome: core.Limited},
			{Kind: Shelved, Item: item, Shelf: "failed", Outcome: core.GateFailed, Text: "parked"},
			{Kind: Shelved, Item: item, Shelf: "stray", Text: "review"},
			{Kind: Shelved, Item: core.Item{ID: "b"}, Shelf: "other", Outcome: core.Limited},
			{Kind: Landed, Item: item},
		} {
			run.Apply(e)
		}
		var left []string
		for _, shelf := range run.Shelves {
			left = append(left, shelf.ID)
		}
		if got := fmt.Sprint(left); got != want {
			t.Errorf("with the objective %q the shelves are %s, want %s", objective, got, want)
		}
	}
}

func TestMemoryStaysLevel(t *testing.T) {
	var run Reading
	heapAfter := func(items int) int64 {
		for range items {
			id := fmt.Sprint(run.Good + run.Failed)
			good := run.Good == run.Failed
			for _, kind := range []Kind{
				ItemStart, AttemptStart, AgentStart, Activity, Spending, AgentEnd, Warning, Notice, ToCheck,
				LeftOut, Queued, GateStart, GateEnd, Scored, Shelved, Landed, AttemptEnd, ItemEnd,
			} {
				run.Apply(Event{
					Kind: kind, Attempt: id, Item: core.Item{ID: core.ItemID(id)}, Text: id, Denied: []string{id},
					Success: &good, Stuck: !good, Outcome: core.GateFailed,
				})
			}
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	early := heapAfter(1000)
	if growth := heapAfter(19_000) - early; growth > 100<<10 {
		t.Errorf("the heap grew by %d bytes", growth)
	}
	if run.CommitCount != 20_000 || run.StuckCount != 10_000 || run.Commits[len(run.Commits)-1].Subject != "19999" {
		t.Errorf("%d commits and %d stuck items were counted", run.CommitCount, run.StuckCount)
	}
}
