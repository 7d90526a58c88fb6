package github_test

import (
	"testing"
	"time"

	"hench/internal/forge"
	"hench/internal/forge/github"
	"hench/internal/testkit/fakegithub"
	"hench/internal/testkit/forgetest"
)

func TestLacks(t *testing.T) {
	for name, test := range map[string]struct {
		settings fakegithub.Settings
		as       forgetest.Person
		want     []string
	}{
		"public scope":               {fakegithub.Settings{Scopes: "gist, public_repo"}, developer, nil},
		"public scope, private repo": {fakegithub.Settings{Scopes: "gist, public_repo", Private: true}, developer, []string{`the scope "repo"`}},
		"part of the scope":          {fakegithub.Settings{Scopes: "repo:status"}, developer, []string{`the scope "repo"`}},
		"fine-grained":               {fakegithub.Settings{FineGrained: true, Private: true}, developer, nil},
		"fine-grained, no Actions":   {fakegithub.Settings{FineGrained: true, Private: true, Denied: []string{"/actions/"}}, developer, []string{`the permission "actions: read"`}},
		"workflow":                   {fakegithub.Settings{Private: true}, fakegithub.Workflow, nil},
		"workflow, no statuses":      {fakegithub.Settings{Private: true, Denied: []string{"/status"}}, fakegithub.Workflow, []string{`the permission "commit statuses: read"`}},
		"no account":                 {fakegithub.Settings{Denied: []string{"/user"}}, developer, nil},
		"triage":                     {fakegithub.Settings{}, fakegithub.Triager, []string{"write access to the repo"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.site.Configure(test.settings)
			f.equal("what it lacks", must(f.open(test.as).Access(t.Context()))(f).Lacks, test.want)
		})
	}
}

func TestWorkflowToken(t *testing.T) {
	f := newFixture(t)
	f.forge = f.open(fakegithub.Workflow)
	access := must(f.forge.Access(t.Context()))(f)
	f.equal("the access", access, forge.Access{URL: access.URL, DefaultBranch: "main", HasIssues: true, AutoMerge: true})

	bot := forge.User{Login: "github-actions[bot]", Bot: true}
	number := must(f.site.OpenIssue(stranger, forge.Text{Title: "Work"}))(f)
	f.ok(f.site.Label(fakegithub.Workflow, number, label))
	f.ok(f.forge.AddComment(t.Context(), number, "Hello"))
	f.equal("the author, by REST", must(f.forge.Comments(t.Context(), number))(f)[0].Author, bot)
	f.equal("who labelled it, by GraphQL", f.issues()[0].LabelledBy, bot)
}

func TestCanWrite(t *testing.T) {
	f := newFixture(t)
	for _, user := range []forge.User{{Login: string(fakegithub.Triager)}, {Login: string(fakegithub.Workflow)}, {Login: string(owner), Bot: true}} {
		f.equal(user.Login+" can write", must(f.forge.CanWrite(t.Context(), user))(f), false)
	}
	can, err := f.open(stranger).CanWrite(t.Context(), forge.User{Login: string(owner)})
	f.fails("asking without the right to", err, forge.ErrDenied)
	f.equal("the answer without the right to ask", can, false)
}

func TestRulesets(t *testing.T) {
	f := newFixture(t)
	must(f.site.SeedPulls(3, prefix))(f)
	for _, ruleset := range []fakegithub.Ruleset{
		{Branch: "main", Rule: "deletion"},
		{Branch: "hench/1", Rule: "pull_request", Bypass: []forgetest.Person{owner}},
		{Branch: "hench/2", Rule: "pull_request", Bypass: []forgetest.Person{developer}},
		{Branch: "hench/3", Rule: "pull_request", Bypass: []forgetest.Person{developer}},
		{Branch: "hench/3", Rule: "update"},
		{Branch: "new", Rule: "creation"},
	} {
		f.site.AddRuleset(ruleset)
	}
	clone := f.clone()
	for branch, want := range map[string]bool{"main": false, "hench/1": true, "hench/2": false, "hench/3": true} {
		f.equal(branch+" refuses pushes", must(f.forge.RefusesPushes(t.Context(), branch))(f), want)
		_, err := clone.TryGit("push", "origin", clone.Commit("work", "origin/"+branch, "new.txt", branch)+":"+branch)
		f.equal("the push to "+branch+" is refused", err != nil, want)
	}
	f.equal("a branch that may not be made refuses pushes", must(f.forge.RefusesPushes(t.Context(), "new"))(f), true)

	f.site.Configure(fakegithub.Settings{Denied: []string{"/rules/"}})
	f.equal("on a plan without rulesets, main refuses pushes", must(f.forge.RefusesPushes(t.Context(), "main"))(f), false)
}

func TestGraphQLWaitsForItsLimit(t *testing.T) {
	f := newFixture(t)
	f.newPull()
	opts, waits := f.site.Options(developer), 0
	opts.OnWait = func(time.Time) { waits++ }
	f.forge = must(github.Open(opts))(f)
	f.site.Configure(fakegithub.Settings{LimitedQueries: 1})
	f.onlyPull()
	f.equal("the waits", waits, 1)
}
