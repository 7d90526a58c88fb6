package journal

import (
	"slices"
	"testing"

	"hench/internal/core"
)

func TestUnfinishedIn(t *testing.T) {
	start := func(attempt string, item core.ItemID) Event {
		return Event{Kind: AttemptStart, Attempt: attempt, Item: core.Item{ID: item}}
	}
	landed := func(attempt string) Event { return Event{Kind: Landed, Attempt: attempt, Commit: "c0ffee"} }
	released := func(item core.ItemID) Event { return Event{Kind: ItemEnd, Item: core.Item{ID: item}} }
	for _, tt := range []struct {
		name   string
		events []Event
		want   []Unfinished
	}{
		{"an item that was given back", []Event{start("a1", "a"), landed("a1"), released("a")}, nil},
		{"only an item's last attempt", []Event{start("a1", "a"), start("a2", "a")}, []Unfinished{{Attempt: "a2", Item: "a"}}},
		{"only the last run", []Event{start("a1", "a"), {Kind: RunStart}, start("b1", "b")}, []Unfinished{{Attempt: "b1", Item: "b"}}},
		{"a landing with no start", []Event{landed("a1")}, nil},
		{
			"several at once, of which one has landed",
			[]Event{start("a1", "a"), start("b1", "b"), start("c1", "c"), landed("b1"), released("c")},
			[]Unfinished{{Attempt: "a1", Item: "a"}, {Attempt: "b1", Item: "b", Commit: "c0ffee"}},
		},
	} {
		if got := UnfinishedIn(slices.Values(tt.events)); !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %+v, want %+v", tt.name, got, tt.want)
		}
	}
}
