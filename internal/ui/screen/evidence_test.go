package screen

import (
	"regexp"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"hench/internal/core"
	"hench/internal/journal"
)

func TestScreenShowsEvidence(t *testing.T) {
	landed := func(subject string, word core.EvidenceWord) events {
		list := land(subject, core.Tested)
		list[0].Evidence = &core.Evidence{Word: word}
		return list
	}
	r := play(start(""), begin(1, "One", 3), landed("Add one", core.NewTest), begin(1, "Two", 2), landed("Add two", core.ChangedTests),
		begin(1, "Three", 1), events{{Kind: journal.ExamineStart}})
	for width, patterns := range map[int][]string{
		80: {"Running the tests both ways", "2 commits, 1 for you to read", "Add two +changed-tests, unreviewed", "Add one +new-test"},
		40: {"Add two +changed-tests\n"},
	} {
		screen := ansi.Strip(render(r, began, width, 30))
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(screen) {
				t.Errorf("%q is missing from:\n%s", pattern, screen)
			}
		}
	}
}
