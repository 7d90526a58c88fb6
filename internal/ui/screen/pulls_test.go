package screen

import (
	"slices"
	"strings"
	"testing"

	"hench/internal/core"
	"hench/internal/journal"
)

func TestScreenOfPullRequests(t *testing.T) {
	soup, bread := core.Item{ID: "1", Title: "Add soup"}, core.Item{ID: "2", Title: "Add bread"}
	idle := events{
		{Kind: journal.RunStart, Start: &journal.Start{Program: "hench", Agent: "claude", Branch: "main", PullRequests: true}},
		{Kind: journal.PullChanged, Item: soup, Pull: &journal.Pull{Number: 3, URL: "https://example.com/pull/3", State: journal.PullOpen}},
		{Kind: journal.PullChanged, Item: bread, Pull: &journal.Pull{Number: 4, State: journal.PullClosed, NeedsUser: "it was closed unmerged"}},
		{Kind: journal.Notice, Text: journal.WatchNotice},
	}
	moving := slices.Concat(idle, events{
		{Kind: journal.ItemStart, Item: soup}, {Kind: journal.AttemptStart, Item: soup, Number: 1}, {Kind: journal.Notice, Text: journal.MoveNotice},
	})
	moved := slices.Concat(moving, land("Add soup", core.Tested), events{{Kind: journal.ItemEnd, Item: soup}})
	for _, test := range []struct {
		run       *run
		want, not []string
	}{
		{play(idle), []string{
			"on pull requests for main", "Watching", "for you #4 Add bread: it was closed unmerged", "1 open, 1 closed unmerged", "#3 Add soup open https://example.com/pull/3",
		}, []string{"landed"}},
		{play(moving), []string{"Moving the pull request", "attempts none yet"}, []string{"Watching", "attempt 1"}},
		{play(moved), []string{"Watching", "attempts none yet"}, []string{"commit"}},
	} {
		screen := picture(test.run, 80, 30)
		for _, text := range slices.Concat(test.want, test.not) {
			if shown := strings.Contains(screen, text); shown != slices.Contains(test.want, text) {
				t.Errorf("%q is shown: %t, in\n%s", text, shown, screen)
			}
		}
	}
}
