package notify

import (
	"fmt"
	"strings"
	"testing"

	"hench/internal/core"
	"hench/internal/journal"
)

func TestNewsOfPullRequests(t *testing.T) {
	pull := func(n int, needs string) journal.Event {
		return journal.Event{
			Kind: journal.PullChanged, Item: core.Item{ID: core.ItemID(fmt.Sprint(n)), Title: "Task"},
			Pull: &journal.Pull{Number: n, URL: fmt.Sprint("https://example.com/pull/", n), State: journal.PullOpen, NeedsUser: needs},
		}
	}
	var events []journal.Event
	for n := 1; n < 100; n++ {
		events = append(events, pull(n, ""))
	}
	events = append(events, pull(100, "known before the start"),
		journal.Event{Kind: journal.RunStart, Start: &journal.Start{PullRequests: true}}, journal.Event{Kind: journal.LoopStart, Text: "issues:hench"},
		pull(50, "hench has stopped"), pull(50, "hench has stopped"),
		journal.Event{Kind: journal.ItemEnd, Item: core.Item{ID: "200", Title: "Hard"}, Stuck: true},
		journal.Event{Kind: journal.RunEnd, Ending: core.NothingReady, Text: "done"})
	var w watcher
	var told []News
	for _, e := range events {
		if news, ok := w.read(e); ok {
			told = append(told, news)
		}
	}
	if len(told) != 3 {
		t.Fatalf("the news is %+v", told)
	}
	if n := told[0]; n.Kind != NeedsUser || n.URL != "https://example.com/pull/50" || !strings.Contains(n.Message, "hench has stopped") {
		t.Errorf("the stop is told as %+v", n)
	}
	if n := told[1]; n.Kind != NeedsUser || n.Message != "Stuck: Hard (reply on issue #200)" {
		t.Errorf("the stuck issue is told as %+v", n)
	}
	const start = "Pull requests: 100 open; 1 stuck, 0 questions.\ndone\n#50 Task (needs you: hench has stopped) https://example.com/pull/50\n#100 "
	if end := told[2].Message; !strings.HasPrefix(end, start) || !strings.HasSuffix(end, " more") {
		t.Errorf("the end is told as:\n%s", end)
	}
}
