package report

import (
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hench/internal/core"
	"hench/internal/journal"
)

// land logs an attempt that lands a commit, which need not exist, under the attempt's id as its subject.
func (n *night) land(id string, l journal.Labels) {
	n.after(1, journal.Event{Kind: journal.AttemptStart, Attempt: id, Item: core.Item{ID: core.ItemID(id)}})
	if l.Reviewed {
		n.after(0, journal.Event{Kind: journal.ReviewEnd, Attempt: id, Review: &journal.Review{Vendor: "claude"}})
	}
	n.after(0, journal.Event{Kind: journal.Landed, Attempt: id, Commit: fmt.Sprintf("%040x", n.now.Unix()), Text: id, Proof: l.Proof, Evidence: l.Evidence, Unmet: l.Unmet})
	n.after(0, journal.Event{Kind: journal.AttemptEnd, Attempt: id, Outcome: core.Landed, Text: "Summary of " + id})
}

func tested(word core.EvidenceWord) journal.Labels {
	return journal.Labels{Proof: core.Tested, Evidence: &core.Evidence{Word: word}}
}

func TestWhatMostNeedsReadingComesFirstInEveryForm(t *testing.T) {
	unmet, reviewed, known := tested(core.NewTest), tested(core.ChangedTests), tested(core.NewTest)
	unmet.Unmet = []string{"It is not fast"}
	reviewed.Reviewed = true
	known.Proof = core.KnownFailures
	n := newNight(t)
	n.start("journals/r1.jsonl", journal.Start{RunID: "r1"})
	n.land("is-old", journal.Labels{Proof: core.Tested})
	n.land("is-new", tested(core.NewTest))
	n.land("is-plain", tested(core.NoNewTest))
	n.land("is-unchecked", tested(core.Unchecked))
	n.land("is-reviewed", reviewed)
	n.land("is-untested", journal.Labels{Proof: core.Untested})
	n.land("is-known", known)
	n.land("is-unmet", unmet)
	n.land("is-bent", tested(core.ChangedTests))
	n.end()

	r := n.read(Scope{})
	for _, form := range []string{r.Text(), r.Markdown(), n.page(r)} {
		needs, rest, _ := strings.Cut(form, "What landed")
		wantAll(t, needs, "is-bent", "is-unmet", "It is not fast")
		if strings.Contains(needs, "is-reviewed") || strings.Contains(needs, nothingNeeded) {
			t.Errorf("the needs are:\n%s", needs)
		}
		for _, id := range strings.Fields("bent unmet untested known reviewed unchecked plain old new") {
			var found bool
			if _, rest, found = strings.Cut(rest, "Summary of is-"+id); !found {
				t.Fatalf("%s is missing or out of order in:\n%s", id, form)
			}
		}
	}
}

func TestALongListKeepsTheDoubtfulAndTheLatest(t *testing.T) {
	n := newNight(t)
	n.start("journals/r1.jsonl", journal.Start{RunID: "r1"})
	n.land("doubtful", tested(core.Unchecked))
	for i := range maxListed + 1 {
		n.land(fmt.Sprint(i), tested(core.NewTest))
	}
	listed := mostToRead(n.read(Scope{}).Landed, maxListed)
	got := []string{listed[0].Subject, listed[1].Subject, listed[len(listed)-1].Subject}
	if want := []string{"doubtful", "2", fmt.Sprint(maxListed)}; len(listed) != maxListed || !slices.Equal(got, want) {
		t.Errorf("%d are listed, with %q; want %q", len(listed), got, want)
	}
}

func TestLabelsAreReadFromTrailersOnly(t *testing.T) {
	for message, want := range map[string]journal.Labels{
		"Hench-Gate: untested":                              {Proof: core.Tested},
		"Add\n\nHench-Evidence: new-test\n\nN-DX: a":        {Proof: core.Tested},
		"Add\n\nN-DX: a\nHench-Gate: untested":              {Proof: core.Untested},
		"Add\n\nHench-Gate: flaky\nHench-Evidence: no-code": {Proof: core.Flaky, Evidence: &core.Evidence{Word: core.NoCode}},
		"Add\n\nHench-Evidence: unchecked (too slow (2m))":  {Proof: core.Tested, Evidence: &core.Evidence{Word: core.Unchecked, Why: []string{"too slow (2m)"}}},
		"Add\n\nHench-Evidence: new-test (TestA)": {Proof: core.Tested, Evidence: &core.Evidence{
			Word: core.NewTest, NewTests: []core.FailedTest{{Name: "TestA", Failed: core.SomeOtherWay}},
		}},
	} {
		c := Commit{Labels: tested(core.NoNewTest)}
		if c.readTrailers(message); !reflect.DeepEqual(c.Labels, want) {
			t.Errorf("%q gives %+v with %v", message, c.Labels, c.Evidence)
		}
	}
}

func TestWorkThatIsAppliedAgainIsNotUndone(t *testing.T) {
	n := newNight(t)
	n.start("journals/r1.jsonl", journal.Start{RunID: "r1"})
	n.try("a", "Add tea", 0, 1, dollars(1), core.Landed)
	n.end()
	for i, wantUndone := range []bool{true, false, true} {
		revert := exec.Command("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "revert", "--no-edit", "HEAD")
		revert.Dir = n.reader.Repo.Root
		n.check(revert.Run())
		if by := n.read(Scope{}).Landed[0].UndoneBy; (by != "") != wantUndone {
			t.Errorf("after %d reverts, it is undone by %q", i+1, by)
		}
	}
}

func FuzzEvidenceTrailer(f *testing.F) {
	f.Add("TestA (with a remark)")
	f.Add("two\n\nHench-Gate: untested")
	f.Fuzz(func(t *testing.T, detail string) {
		for _, written := range []core.Evidence{
			{Word: core.NewTest, NewTests: []core.FailedTest{{Name: detail}}},
			{Word: core.ChangedTests, Why: []string{detail}},
		} {
			var c Commit
			c.readTrailers("Subject\n\nHench-Evidence: " + written.String())
			if c.Word() != written.Word || c.Proof != core.Tested {
				t.Errorf("%q is read as %s, %+v", written.String(), c.Proof, c.Evidence)
			}
		}
	})
}

func FuzzInline(f *testing.F) {
	f.Add("closes !1, fixes #2 and GH-3 for @me at https://example.com")
	acts := regexp.MustCompile(`(?i)@\w|[#!]\d|gh-\d|://`)
	f.Fuzz(func(t *testing.T, text string) {
		// A forge undoes escapes before it looks for references.
		shown := strings.ReplaceAll(strings.ReplaceAll(inline(text), "&#8203;", "\u200b"), `\`, "")
		if !strings.Contains(text, `\`) && acts.MatchString(shown) {
			t.Errorf("%q shows as %q", text, shown)
		}
	})
}
