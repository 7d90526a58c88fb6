package forgetest

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"hench/internal/forge"
)

const (
	// overAPage is more than the largest page of any forge.
	overAPage = 101
	// patience bounds the wait for what a forge does in the background.
	patience = time.Minute
)

// Contract tests that an adapter keeps the promises of [forge.Forge]. Its parts run in parallel, each on a new site.
func Contract(t *testing.T, newSite func(*testing.T) Site, open func(forge.Options) (forge.Forge, error)) {
	for name, part := range map[string]func(*contract){
		"access":              (*contract).access,
		"writers":             (*contract).writers,
		"missing":             (*contract).missing,
		"refs":                (*contract).refs,
		"outage":              (*contract).outage,
		"lost_replies":        (*contract).lostReplies,
		"issues":              (*contract).issues,
		"labelling":           (*contract).labelling,
		"text_when_labelled":  (*contract).textWhenLabelled,
		"dependencies":        (*contract).dependencies,
		"sub_issues":          (*contract).subIssues,
		"comments":            (*contract).comments,
		"pages_of_issues":     (*contract).pagesOfIssues,
		"pages_of_comments":   (*contract).pagesOfComments,
		"pulls":               (*contract).pulls,
		"stack":               (*contract).stack,
		"reviews":             (*contract).reviews,
		"checks":              (*contract).checks,
		"pages_of_checks":     (*contract).pagesOfChecks,
		"protection_and_auto": (*contract).protectionAndAutoMerge,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := &contract{T: t, ctx: t.Context(), site: newSite(t), open: open, cacheDir: t.TempDir()}
			c.forge = c.nextRun()
			part(c)
		})
	}
}

// contract is one part's site, and an adapter that has Developer's token.
type contract struct {
	*testing.T
	ctx      context.Context
	site     Site
	forge    forge.Forge
	open     func(forge.Options) (forge.Forge, error)
	cacheDir string
}

// nextRun opens another adapter on the same cache.
func (c *contract) nextRun() forge.Forge {
	opts := c.site.Options(Developer)
	opts.CacheDir = c.cacheDir
	return must(c.open(opts))(c)
}

// as opens an adapter with a person's token and an empty cache.
func (c *contract) as(person Person) forge.Forge { return must(c.open(c.site.Options(person)))(c) }

func must[T any](value T, err error) func(*contract) T {
	return func(c *contract) T {
		c.Helper()
		c.ok(err)
		return value
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (c *contract) ok(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *contract) fails(what string, err, want error) {
	c.Helper()
	if !errors.Is(err, want) {
		c.Errorf("%s gave the error %v, want %v", what, err, want)
	}
}

func (c *contract) equal(what string, got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (c *contract) recent(what string, when time.Time) {
	c.Helper()
	if time.Since(when).Abs() > time.Hour {
		c.Errorf("%s is %v, want about now", what, when)
	}
}

// eventually polls for something that a forge does in the background.
func (c *contract) eventually(what string, holds func() bool) {
	c.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > patience {
			c.Fatalf("gave up waiting until %s", what)
		}
	}
}

// AwaitNextSecond sleeps until the next second begins. A forge's times are
// whole seconds, so it can then tell that what follows came later.
func AwaitNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

func user(person Person) forge.User { return forge.User{Login: string(person)} }

func (c *contract) access() {
	NewClone(c, c.site).Git("push", "origin", "main")
	access := must(c.forge.Access(c.ctx))(c)
	opts := c.site.Options(Developer)
	if !strings.HasSuffix(access.URL, "/"+opts.Owner+"/"+opts.Name) || len(access.Lacks) > 0 {
		c.Errorf("a writer's access is %+v", access)
	}
	access.URL = ""
	access.Lacks = nil
	c.equal("a writer's access", access, forge.Access{DefaultBranch: "main", Self: string(Developer), HasIssues: true, AutoMerge: true})

	if access := must(c.as(Stranger).Access(c.ctx))(c); len(access.Lacks) == 0 {
		c.Errorf("a stranger lacks nothing: %+v", access)
	}
	opts.Token = "not-a-token"
	c.fails("a wrong token", errorOf(must(c.open(opts))(c).Access(c.ctx)), forge.ErrDenied)
}

func (c *contract) writers() {
	for _, asker := range []Person{Developer, Owner} {
		adapter := c.as(asker)
		for who, want := range map[forge.User]bool{
			user(Owner): true, user(Developer): true, user(Reviewer): true,
			user(Stranger): false, {Login: "no-such-account"}: false, {}: false,
		} {
			c.equal(string(asker)+" asks whether "+who.Login+" can write", must(adapter.CanWrite(c.ctx, who))(c), want)
		}
	}
}

func (c *contract) missing() {
	c.fails("Pull", errorOf(c.forge.Pull(c.ctx, 99)), forge.ErrNotFound)
	c.fails("EditPull", c.forge.EditPull(c.ctx, 99, forge.PullEdit{Body: "New"}), forge.ErrNotFound)
	c.fails("CloseIssue", c.forge.CloseIssue(c.ctx, 99), forge.ErrNotFound)
	c.fails("Comments", errorOf(c.forge.Comments(c.ctx, 99)), forge.ErrNotFound)
	c.fails("AddComment", c.forge.AddComment(c.ctx, 99, "Hello"), forge.ErrNotFound)

	opts := c.site.Options(Developer)
	opts.Name = "no-such-repo"
	c.fails("Access", errorOf(must(c.open(opts))(c).Access(c.ctx)), forge.ErrNotFound)
}

// refs tests the atomic pushes that claims rely on.
func (c *contract) refs() {
	const claim, other = "refs/hench/claims/1", "refs/hench/claims/2"
	clone := NewClone(c, c.site)
	first, second := clone.Commit("first", "main", "a.txt", "a"), clone.Commit("second", "main", "b.txt", "b")
	lease := func(commit string) string { return "--force-with-lease=" + claim + ":" + commit }
	refs := func() []string {
		return strings.Fields(clone.Git("ls-remote", "origin", "refs/hench/*", "refs/heads/second"))
	}

	clone.Git("push", lease(""), "origin", "main", first+":"+claim)
	if _, err := clone.TryGit("push", "--atomic", lease(""), "origin", second+":"+claim, second+":"+other, "second"); err == nil {
		c.Error("a ref that exists was claimed")
	}
	c.equal("the refs after a refusal", refs(), []string{first, claim})

	clone.Git("push", "--atomic", lease(first), "origin", second+":"+claim, "second")
	c.equal("the refs after a takeover", refs(), []string{second, "refs/heads/second", second, claim})
	clone.Git("push", lease(second), "origin", ":"+claim)
	c.equal("the refs after a release", refs(), []string{second, "refs/heads/second"})
}

func (c *contract) outage() {
	number := c.labelledIssue(Owner, "Work")
	c.equal("the issues", numbers(c.look()), []int{number})

	c.site.Intercept(func(string, string) Fault { return Outage })
	c.fails("Issues", errorOf(c.forge.Issues(c.ctx, label)), forge.ErrUnavailable)
	c.fails("CanWrite", errorOf(c.forge.CanWrite(c.ctx, user(Reviewer))), forge.ErrUnavailable)
	c.fails("FindPull", errorOf(c.forge.FindPull(c.ctx, "hench/a", time.Time{})), forge.ErrUnavailable)
	before, _ := c.site.Requests()
	c.fails("AddComment", c.forge.AddComment(c.ctx, number, "Hello"), forge.ErrUnavailable)
	after, _ := c.site.Requests()
	c.equal("the tries of a write", after-before, 1)

	c.site.Intercept(nil)
	c.equal("the issues after the outage", numbers(c.look()), []int{number})
	c.equal("the comments", len(must(c.site.Thread(number))(c).Comments), 0)

	ended, cancel := context.WithCancel(c.ctx)
	cancel()
	c.fails("a call whose context has ended", errorOf(c.forge.Comments(ended, number)), context.Canceled)
}

func (c *contract) lostReplies() {
	clone := NewClone(c, c.site)
	clone.Commit("hench/a", "main", "a.txt", "a")
	clone.Git("push", "origin", "main", "hench/a")
	losePost := func(suffix string) {
		c.site.Intercept(LoseOnce(func(method, path string) bool { return method == "POST" && strings.HasSuffix(path, suffix) }))
	}

	start := time.Now()
	losePost("/pulls")
	_, err := c.forge.CreatePull(c.ctx, forge.NewPull{Text: forge.Text{Title: "Once"}, Branch: "hench/a", Base: "main"})
	c.fails("CreatePull", err, forge.ErrUnavailable)
	c.equal("the pull requests", len(must(c.site.Pulls())(c)), 1)
	pull := must(c.forge.FindPull(c.ctx, "hench/a", start))(c)

	losePost("/comments")
	c.fails("AddComment", c.forge.AddComment(c.ctx, pull.Number, "Once"), forge.ErrUnavailable)
	c.equal("the comments", must(c.site.Thread(pull.Number))(c).Comments, []string{"Once"})

	// A read is made again, whatever its method.
	c.site.Intercept(LoseOnce(func(string, string) bool { return true }))
	c.equal("the open pull requests", len(must(c.forge.OpenPulls(c.ctx, "hench/"))(c)), 1)
}
