package fleet

import (
	"testing"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
)

func TestCallsThatNeverEndAreOnTheBill(t *testing.T) {
	var last journal.Event
	f := &Follower{Journal: journal.Relay(time.Now, func(e journal.Event) { last = e }), heard: map[string]int{}, calls: map[string]journal.Event{}}
	f.addToJournal(eventList{Events: []numbered{
		{1, journal.Event{Kind: journal.AgentStart, Attempt: "open"}},
		{2, journal.Event{Kind: journal.Spending, Attempt: "open", Usage: &core.Usage{CostUSD: 2}}},
		{3, journal.Event{Kind: journal.AgentStart, Attempt: "over"}},
		{4, journal.Event{Kind: journal.AgentEnd, Attempt: "over", Usage: &core.Usage{CostUSD: 1}}},
	}})
	f.writeOffCalls()
	if want := (core.Usage{CostUSD: 2, TokensPartial: true, CostPartial: true}); last.Attempt != "open" || *last.Usage != want {
		t.Errorf("the last call on the bill is %s, with %+v", last.Attempt, last.Usage)
	}
}
