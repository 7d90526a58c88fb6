package github_test

import (
	"slices"
	"testing"

	"hench/internal/forge"
	"hench/internal/testkit/fakegithub"
	"hench/internal/testkit/forgetest"
)

func (f *fixture) look() ([]forge.Issue, []forge.Pull) {
	f.Helper()
	must(f.forge.Access(f.Context()))(f)
	return f.issues(), must(f.forge.OpenPulls(f.Context(), prefix))(f)
}

func (f *fixture) costsAtMost(what string, most fakegithub.Spent, act func()) {
	f.Helper()
	cost := f.cost(act)
	f.Logf("%s costs %+v", what, cost)
	if cost.REST > most.REST || cost.GraphQL > most.GraphQL {
		f.Errorf("%s costs %+v, want at most %+v", what, cost, most)
	}
}

// A workflow's token has the smallest allowance: 1,000 an hour for each API.
func TestCostOfWatching(t *testing.T) {
	f := newFixture(t)
	numbers := f.site.SeedIssues(1000, label)
	pullNumbers := must(f.site.SeedPulls(100, prefix))(f)
	for i := 0; i < 100; i += 2 {
		f.ok(f.site.Block(numbers[i], numbers[i+1]))
	}
	f.forge = f.open(fakegithub.Workflow)

	var issues []forge.Issue
	var pulls []forge.Pull
	look := func() { issues, pulls = f.look() }
	f.costsAtMost("a first look, with the text of every issue", fakegithub.Spent{REST: 15, GraphQL: 30}, func() {
		look()
		for _, issue := range issues {
			must(f.forge.TextWhenLabelled(t.Context(), issue))(f)
		}
	})
	f.equal("the numbers of issues and pull requests", []int{len(issues), len(pulls)}, []int{1000, 100})
	first := issues

	f.costsAtMost("a look", fakegithub.Spent{REST: 1, GraphQL: 1}, look)
	f.forge = f.open(fakegithub.Workflow)
	f.costsAtMost("a look by a new process", fakegithub.Spent{REST: 1, GraphQL: 2}, look)
	f.equal("the issues, to a new process", issues, first)
	f.costsAtMost("an hour of looks", fakegithub.Spent{REST: 99, GraphQL: 99}, func() {
		for range 60 {
			look()
		}
	})

	issue, pull, blocker := 500, 50, must(f.site.OpenIssue(owner, forge.Text{Title: "Blocker"}))(f)
	var was struct{ issue, pull string }
	for _, step := range []struct {
		what string
		act  func() error
		seen func() bool
	}{
		{"a failed check", func() error {
			return f.site.SetCheck(pulls[pull].Head, forge.Check{Name: "test", State: forge.Failed}, "")
		},
			func() bool { return pulls[pull].Failing }},
		{"a comment on a pull request", func() error { return f.site.Comment(reviewer, pullNumbers[pull], "Why?") },
			func() bool { return pulls[pull].Activity != was.pull }},
		{"a review", func() error { return f.site.Review(reviewer, pullNumbers[pull], forgetest.Review{Approves: true}) },
			func() bool { return pulls[pull].Activity != was.pull }},
		{"a comment on an issue", func() error { return f.site.Comment(reviewer, numbers[issue], "Because") },
			func() bool { return issues[issue].Activity != was.issue }},
		{"a label", func() error { return f.site.Label(owner, numbers[issue], "urgent") },
			func() bool { return slices.Contains(issues[issue].Labels, "urgent") }},
		{"a new dependency", func() error { return f.site.Block(numbers[issue], blocker) },
			func() bool { return slices.Equal(issues[issue].WaitsFor, []forge.IssueRef{{Number: blocker}}) }},
		{"a closed dependency", func() error { return f.site.SetOpen(owner, blocker, false) },
			func() bool { return len(issues[issue].WaitsFor) == 0 }},
		{"an issue after a full page", func() error { f.site.SeedIssues(1, label); return nil },
			func() bool { return len(issues) == 1001 }},
	} {
		was.issue, was.pull = issues[issue].Activity, pulls[pull].Activity
		f.ok(step.act())
		f.costsAtMost("the look after "+step.what, fakegithub.Spent{REST: 5, GraphQL: 3}, look)
		if !step.seen() {
			t.Errorf("the next look missed %s", step.what)
		}
	}
	f.costsAtMost("a look whose last page is not full", fakegithub.Spent{GraphQL: 1}, look)
}

func TestUnchangedLookWithAFineGrainedTokenAndFailingChecks(t *testing.T) {
	f := newFixture(t)
	f.site.Configure(fakegithub.Settings{Private: true, FineGrained: true})
	f.site.SeedIssues(3, label)
	f.ok(f.site.SetCheck(f.newPull().Head, forge.Check{Name: "test", State: forge.Failed}, "FAIL"))
	look := func() { f.look() }
	look()
	f.costsAtMost("a look", fakegithub.Spent{GraphQL: 1}, look)
	f.forge = f.open(developer)
	f.costsAtMost("a look by a new process", fakegithub.Spent{REST: 1, GraphQL: 1}, look)
}
