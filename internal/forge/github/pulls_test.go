package github_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"hench/internal/forge"
	"hench/internal/testkit/fakegithub"
	"hench/internal/testkit/forgetest"
)

func TestPullsFromForksAreNotOurs(t *testing.T) {
	f := newFixture(t)
	own := f.newPull()
	fork := f.site.OpenForkPull(forge.NewPull{Text: own.Text, Branch: own.Branch, Base: "main"}, own.Head)
	f.site.OpenForkPull(forge.NewPull{Text: own.Text, Branch: "hench/other", Base: "main"}, own.Head)

	f.equal("the open pull request", f.onlyPull().Number, own.Number)
	f.equal("the branch's pull request", must(f.forge.FindPull(t.Context(), own.Branch, time.Time{}))(f).Number, own.Number)
	f.fails("FindPull", errorOf(f.forge.FindPull(t.Context(), "hench/other", time.Time{})), forge.ErrNotFound)
	f.fails("Pull", errorOf(f.forge.Pull(t.Context(), fork)), forge.ErrNotFound)
}

func TestOpenPullsBeyondAPage(t *testing.T) {
	f := newFixture(t)
	must(f.site.SeedPulls(100, "other/"))(f)
	f.equal("the number", f.newPull().Number, 101)
}

func TestBehind(t *testing.T) {
	f := newFixture(t)
	f.site.Configure(fakegithub.Settings{UpToDate: true})
	f.ok(f.site.Protect("main"))
	other := must(f.site.SeedPulls(1, "other/"))(f)[0]
	pull := f.newPull()
	f.equal("behind at first", pull.Behind, false)

	f.ok(f.site.Merge(owner, other, forgetest.MergeOptions{}))
	f.site.Configure(fakegithub.Settings{UpToDate: true, MergeStatesUnknown: true})
	f.equal("behind before GitHub knows", f.onlyPull().Behind, false)
	f.site.Configure(fakegithub.Settings{UpToDate: true})
	f.equal("behind once the base has moved", f.onlyPull().Behind, true)
	f.forge = f.open(developer)
	f.equal("behind, to a new process", f.onlyPull().Behind, true)

	clone := f.clone()
	clone.Commit(pull.Branch, "origin/main", "a.txt", "a")
	clone.Git("push", "--force", "origin", pull.Branch)
	f.equal("behind after a push", f.onlyPull().Behind, false)
}

func TestAutoMergeNeverMergesByItself(t *testing.T) {
	f := newFixture(t)
	pull := f.newPull()
	if err := f.forge.SetAutoMerge(t.Context(), pull.Number, true); err == nil || !strings.Contains(err.Error(), "clean status") {
		t.Errorf("auto-merge of a pull request with nothing to wait for gave %v", err)
	}
	f.equal("the state", must(f.site.Thread(pull.Number))(f).State, forge.Open)
}

func TestAutoMergeByAnAllowedMethod(t *testing.T) {
	f := newFixture(t)
	f.site.Configure(fakegithub.Settings{SquashOnly: true})
	pull := f.newPull()
	f.ok(f.site.Protect("main", "test"))
	f.fails("a stranger's SetAutoMerge", f.open(stranger).SetAutoMerge(t.Context(), pull.Number, true), forge.ErrDenied)
	f.fails("SetAutoMerge of a missing one", f.forge.SetAutoMerge(t.Context(), 99, true), forge.ErrNotFound)

	// The mutation is the second request, and is not made again.
	requests := 0
	f.site.Intercept(forgetest.LoseOnce(func(string, string) bool { requests++; return requests == 2 }))
	f.fails("SetAutoMerge whose reply is lost", f.forge.SetAutoMerge(t.Context(), pull.Number, true), forge.ErrUnavailable)
	f.ok(f.site.SetCheck(pull.Head, forge.Check{Name: "test", State: forge.Passed}, ""))
	f.equal("the state", must(f.site.Thread(pull.Number))(f).State, forge.Merged)
	f.ok(f.forge.SetAutoMerge(t.Context(), pull.Number, true))
}

func TestAutoMergeInAMergeQueue(t *testing.T) {
	f := newFixture(t)
	number := f.newPull().Number
	f.ok(f.site.Enqueue(number))
	for _, on := range []bool{true, false} {
		f.ok(f.forge.SetAutoMerge(t.Context(), number, on))
		f.equal("whether it will be merged", must(f.site.Thread(number))(f).AutoMerge, on)
	}
}

func TestReviewThreads(t *testing.T) {
	f := newFixture(t)
	pull := f.newPull()
	review := func(as forgetest.Person, body string, line int) {
		f.ok(f.site.Review(as, pull.Number, forgetest.Review{Body: body, Lines: []forgetest.LineComment{{Path: "1.txt", Line: line, Body: body + " line"}}}))
	}
	review(developer, "Pending", 1)
	f.ok(f.site.SetReviewState(pull.Number, "Pending", "PENDING"))
	review(reviewer, "Dismissed", 1)
	f.ok(f.site.SetReviewState(pull.Number, "Dismissed", "DISMISSED"))
	review(reviewer, "File", 0)
	review(reviewer, "Settled", 2)
	f.ok(f.site.Reply(owner, pull.Number, "Settled line", "Agreed"))
	f.ok(f.site.Resolve(pull.Number, "Settled line"))
	clone := f.clone()
	clone.Commit(pull.Branch, "origin/"+pull.Branch, "1.txt", "outdates the comments")
	clone.Git("push", "origin", pull.Branch)

	var got []string
	for _, c := range must(f.forge.Reviews(t.Context(), pull.Number))(f) {
		got = append(got, fmt.Sprintf("%s: %s, %s:%d, %v", c.Author.Login, c.Body, c.Path, c.Line, c.Resolved))
	}
	f.equal("the reviews", got, []string{
		"reviewer: File, :0, false",
		"reviewer: File line, 1.txt:0, false",
		"reviewer: Settled, :0, false",
		"reviewer: Settled line, 1.txt:2, true",
		"owner: Agreed, 1.txt:2, true",
	})
}

func TestReviewThreadsBeyondAPage(t *testing.T) {
	f := newFixture(t)
	pull := f.newPull()
	var review forgetest.Review
	for i := range 101 {
		review.Lines = append(review.Lines, forgetest.LineComment{Path: "1.txt", Line: 1, Body: fmt.Sprint(i)})
	}
	f.ok(f.site.Review(reviewer, pull.Number, review))
	f.ok(f.site.Resolve(pull.Number, "100"))
	comments := must(f.forge.Reviews(t.Context(), pull.Number))(f)
	if len(comments) != 101 || comments[99].Resolved || !comments[100].Resolved {
		t.Errorf("the comments are %+v", comments)
	}
}
