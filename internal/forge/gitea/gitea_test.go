package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"hench/internal/forge"
	"hench/internal/forge/gitea"
	"hench/internal/testkit/forgetest"
	"hench/internal/testkit/giteaserver"
)

const (
	label     = "hench"
	owner     = forgetest.Owner
	developer = forgetest.Developer
	reviewer  = forgetest.Reviewer
	stranger  = forgetest.Stranger
)

// must and mustCall panic, since they take a call's results as they come.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mustCall[T any](value T, _ *sdk.Response, err error) T { return must(value, err) }

func ok(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// through returns options that reach a site under a sub-path, by way of a handler that may change a request, or answer it and return true.
func through(t *testing.T, opts forge.Options, answer func(http.ResponseWriter, *http.Request) bool) forge.Options {
	proxy := httputil.NewSingleHostReverseProxy(opts.Site)
	server := httptest.NewServer(http.StripPrefix("/under", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !answer(w, req) {
			proxy.ServeHTTP(w, req)
		}
	})))
	t.Cleanup(server.Close)
	opts.Site = must(url.Parse(server.URL + "/under"))
	return opts
}

func labelled(t *testing.T, site forgetest.Site, author forgetest.Person) int {
	t.Helper()
	number := must(site.OpenIssue(author, forge.Text{Title: "Work", Body: "As labelled"}))
	ok(t, site.Label(owner, number, label))
	return number
}

// openPulls opens one from each of the branches hench/0, hench/1 and so on.
func openPulls(t *testing.T, site forgetest.Site, count int) (pulls []forge.Pull, _ *forgetest.Clone) {
	clone := forgetest.NewClone(t, site)
	for i := range count {
		clone.Commit(fmt.Sprint("hench/", i), "main", "a.txt", fmt.Sprintln(i))
	}
	clone.Git("push", "origin", "main", "refs/heads/hench/*")
	adapter := must(gitea.Open(site.Options(developer)))
	for i := range count {
		pulls = append(pulls, must(adapter.CreatePull(t.Context(), forge.NewPull{Text: forge.Text{Title: "Work"}, Branch: fmt.Sprint("hench/", i), Base: "main"})))
	}
	return pulls, clone
}

func wantWriters(t *testing.T, site forgetest.Site, asker forgetest.Person, want ...forgetest.Person) {
	t.Helper()
	adapter := must(gitea.Open(site.Options(asker)))
	got := slices.DeleteFunc(forgetest.People(), func(person forgetest.Person) bool {
		return !must(adapter.CanWrite(t.Context(), forge.User{Login: string(person)}))
	})
	if !slices.Equal(got, want) {
		t.Errorf("%s is told that %v can write, want %v", asker, got, want)
	}
}

func TestAReadOnlyCollaboratorCannotWrite(t *testing.T) {
	t.Parallel()
	site := giteaserver.NewSite(t)
	opts := site.Options(owner)
	must(site.API(owner).AddCollaborator(opts.Owner, opts.Name, string(stranger), sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeRead)}))
	wantWriters(t, site, developer, owner, developer, reviewer)
}

func TestATokensMissingScopesAreNamed(t *testing.T) {
	t.Parallel()
	site := giteaserver.NewSite(t)
	for want, scopes := range map[string][]sdk.AccessTokenScope{
		"":                           {"write:repository", "write:issue"},
		"the scope write:issue":      {"write:repository", "read:issue"},
		"the scope write:repository": {"read:repository", "write:issue"},
	} {
		opts := site.Options(developer)
		opts.Token = must(site.NewToken(developer, scopes...))
		if access := must(must(gitea.Open(opts)).Access(t.Context())); strings.Join(access.Lacks, ", ") != want {
			t.Errorf("with %v the token lacks %q", scopes, access.Lacks)
		}
	}
}

func TestWritersInAnOrganisation(t *testing.T) {
	t.Parallel()
	site := giteaserver.NewOrgSite(t)
	api, opts := site.API(owner), site.Options(owner)
	addTeam := func(name, code, issues string, member forgetest.Person) int64 {
		team := mustCall(api.CreateTeam(opts.Owner, sdk.CreateTeamOption{
			Name: name, Permission: sdk.AccessModeRead, IncludesAllRepositories: true,
			UnitsMap: map[string]string{"repo.code": code, "repo.pulls": code, "repo.issues": issues},
		}))
		must(api.AddTeamMember(team.ID, string(member)))
		return team.ID
	}
	own, other := addTeam("own", "write", "write", developer), addTeam("other", "write", "write", reviewer)
	wantWriters(t, site, developer, owner, developer, reviewer)

	// Once a team only reads code, being an assignee proves nothing, and who is in another team is not shown to a mere writer.
	addTeam("triage", "read", "write", stranger)
	wantWriters(t, site, owner, owner, developer, reviewer)
	wantWriters(t, site, developer, owner, developer)
	must(api.AddTeamMember(own, string(reviewer)))
	wantWriters(t, site, developer, owner, developer, reviewer)

	must(api.RemoveTeamMember(own, string(reviewer)))
	must(api.RemoveTeamMember(other, string(reviewer)))
	wantWriters(t, site, developer, owner, developer)
	must(api.AddCollaborator(opts.Owner, opts.Name, string(reviewer), sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeWrite)}))
	wantWriters(t, site, developer, owner, developer, reviewer)
	// The reviewer is no member, and so cannot see that the stranger is one.
	wantWriters(t, site, reviewer, owner, reviewer)
}

func TestTextInAPrivateRepo(t *testing.T) {
	t.Parallel()
	site := giteaserver.NewSite(t)
	opts := site.Options(developer)
	opts.CacheDir = t.TempDir()
	api := site.API(owner)
	mustCall(api.EditRepo(opts.Owner, opts.Name, sdk.EditRepoOption{Private: new(true)}))
	textOf := func(opts forge.Options) (forge.Text, error) {
		adapter := must(gitea.Open(opts))
		return adapter.TextWhenLabelled(t.Context(), must(adapter.Issues(t.Context(), label))[0])
	}

	want := forge.Text{Title: "Work", Body: "As labelled"}
	number := must(site.OpenIssue(reviewer, want))
	// Gitea dates the label's event and then the issue, which must fall in one second.
	forgetest.AwaitNextSecond()
	ok(t, site.Label(owner, number, label))
	if text, err := textOf(opts); text != want {
		t.Fatalf("before any change the text is %+v: %v", text, err)
	}
	forgetest.AwaitNextSecond()
	ok(t, site.EditIssue(reviewer, number, forge.Text{Title: "Work", Body: "Edited"}), site.Comment(reviewer, number, "Nothing to see"))
	if text, err := textOf(opts); text != want {
		t.Errorf("the remembered text is %+v: %v", text, err)
	}
	if text, err := textOf(site.Options(developer)); !errors.Is(err, forge.ErrTextUnknown) {
		t.Errorf("with nothing remembered the text is %+v: %v", text, err)
	}
}

func TestATimelineThatEndsEarlyProvesNoText(t *testing.T) {
	t.Parallel()
	site := giteaserver.NewSite(t)
	number := labelled(t, site, stranger)
	forgetest.AwaitNextSecond()
	forgetest.AwaitNextSecond()
	ok(t, site.EditIssue(stranger, number, forge.Text{Title: "Other", Body: "As labelled"}))
	adapter := must(gitea.Open(through(t, site.Options(developer), func(w http.ResponseWriter, req *http.Request) bool {
		if strings.HasSuffix(req.URL.Path, "/timeline") {
			if req.URL.Query().Get("page") == "2" {
				fmt.Fprint(w, "null")
				return true
			}
			req.URL.RawQuery = "page=1&limit=1"
		}
		return false
	})))
	if text, err := adapter.TextWhenLabelled(t.Context(), must(adapter.Issues(t.Context(), label))[0]); !errors.Is(err, forge.ErrTextUnknown) {
		t.Errorf("the text is %+v: %v", text, err)
	}
}

func TestChangesThatDateNoIssue(t *testing.T) {
	t.Parallel()
	site, elsewhere := giteaserver.NewSite(t), giteaserver.NewSite(t)
	opts, other := site.Options(developer), elsewhere.Options(owner)
	opts.CacheDir = t.TempDir()
	blocked, doomed, foreign := labelled(t, site, owner), labelled(t, site, owner), must(elsewhere.OpenIssue(owner, forge.Text{Title: "Far"}))
	ok(t, site.Block(blocked, doomed), site.BlockFrom(blocked, elsewhere, foreign))
	look := func() []forge.Issue { return must(must(gitea.Open(opts)).Issues(t.Context(), label)) }

	eventually(t, "a look goes by what it remembers", func() bool {
		before, _ := site.Requests()
		look()
		after, _ := site.Requests()
		return after-before == 4
	})
	if waits := look()[0].WaitsFor; len(waits) != 2 || !slices.Contains(waits, forge.IssueRef{Repo: other.Owner + "/" + other.Name, Number: foreign}) {
		t.Errorf("the issue waits for %+v", waits)
	}
	ok(t, elsewhere.SetOpen(owner, foreign, false))
	must(site.API(owner).DeleteIssue(opts.Owner, opts.Name, int64(doomed)))
	if issues := look(); len(issues) != 1 || len(issues[0].WaitsFor) > 0 {
		t.Errorf("after a blocker was deleted and another closed, the issues are %+v", issues)
	}

	files := must(filepath.Glob(filepath.Join(opts.CacheDir, "*.json")))
	for _, damaged := range []string{`{"issues":`, `{"issues":{"1":null}}`} {
		ok(t, os.WriteFile(files[0], []byte(damaged), 0o600))
		if issues := look(); len(issues) != 1 || issues[0].LabelledBy.Login != string(owner) {
			t.Errorf("with the file %s, the issues are %+v", damaged, issues)
		}
	}
}

func TestManyPullsOnSmallPages(t *testing.T) {
	t.Parallel()
	site := giteaserver.NewSite(t)
	pulls, _ := openPulls(t, site, 7)
	var reads atomic.Int32
	opts := through(t, site.Options(developer), func(_ http.ResponseWriter, req *http.Request) bool {
		if strings.HasSuffix(req.URL.Path, "/statuses") {
			reads.Add(1)
		}
		req.URL.RawQuery = strings.Replace(req.URL.RawQuery, "limit=50", "limit=2", 1)
		return false
	})
	adapter := must(gitea.Open(opts))
	failing := func(wantReads int32) (count int) {
		t.Helper()
		listed := must(adapter.OpenPulls(t.Context(), "hench/"))
		if got := reads.Swap(0); len(listed) != len(pulls) || got != wantReads {
			t.Errorf("got %d pull requests after reading the checks of %d, want %d and %d", len(listed), got, len(pulls), wantReads)
		}
		return len(slices.DeleteFunc(listed, func(pull forge.Pull) bool { return !pull.Failing }))
	}
	failing(7)
	for _, pull := range pulls {
		ok(t, site.SetCheck(pull.Head, forge.Check{Name: "test", State: forge.Failed}, ""))
	}
	if first, second := failing(5), failing(5); first != 5 || second != 7 {
		t.Errorf("two looks found %d and %d failing, want 5 and 7", first, second)
	}

	if found := must(adapter.FindPull(t.Context(), "hench/0", time.Time{})); found.Number != pulls[0].Number {
		t.Errorf("found %+v on the last page", found)
	}
	for range 3 {
		ok(t, site.Review(reviewer, pulls[0].Number, forgetest.Review{Body: "Again"}))
	}
	if reviews := must(adapter.Reviews(t.Context(), pulls[0].Number)); len(reviews) != 3 {
		t.Errorf("the reviews are %+v, want three", reviews)
	}
}

func TestWhatOnlyGiteaCanDoToAPull(t *testing.T) {
	t.Parallel()
	site := giteaserver.NewSite(t)
	pulls, clone := openPulls(t, site, 1)
	opts, number := site.Options(owner), int64(pulls[0].Number)
	adapter := must(gitea.Open(opts))

	t.Run("pending and dismissed reviews are left out", func(t *testing.T) {
		review := func(as forgetest.Person, state sdk.ReviewStateType) int64 {
			return mustCall(site.API(as).CreatePullReview(opts.Owner, opts.Name, number, sdk.CreatePullReviewOptions{
				State: state, Body: string(state), Comments: []sdk.CreatePullReviewComment{{Path: "a.txt", NewLineNum: 1, Body: "A line"}},
			})).ID
		}
		pending, dismissed := review(owner, sdk.ReviewStatePending), review(reviewer, sdk.ReviewStateRequestChanges)
		must(site.API(owner).DismissPullReview(opts.Owner, opts.Name, number, dismissed, sdk.DismissPullReviewOptions{Message: "No"}))
		if reviews := must(adapter.Reviews(t.Context(), int(number))); len(reviews) > 0 {
			t.Errorf("the reviews are %+v", reviews)
		}

		forgetest.AwaitNextSecond()
		submitted := time.Now().Truncate(time.Second)
		mustCall(site.API(owner).SubmitPullReview(opts.Owner, opts.Name, number, pending, sdk.SubmitPullReviewOptions{State: sdk.ReviewStateComment, Body: "At last"}))
		if reviews := must(adapter.Reviews(t.Context(), int(number))); len(reviews) != 2 || reviews[0].Created.Before(submitted) {
			t.Errorf("the reviews submitted at %v are %+v", submitted, reviews)
		}
	})

	t.Run("one from a fork or with no branch is not the repo's own", func(t *testing.T) {
		mustCall(site.API(stranger).CreateFork(opts.Owner, opts.Name, sdk.CreateForkOption{}))
		mustCall(site.API(stranger).CreatePullRequest(opts.Owner, opts.Name, sdk.CreatePullRequestOption{Head: "stranger:hench/0", Base: "main", Title: "Fork"}))
		clone.Git("push", "--push-option=topic=hench/0", "origin", "hench/0:refs/for/main")
		listed, found := must(adapter.OpenPulls(t.Context(), "")), must(adapter.FindPull(t.Context(), "hench/0", time.Time{}))
		if all := must(site.Pulls()); len(all) != 3 || len(listed) != 1 || found.Number != int(number) {
			t.Errorf("of %d, these were listed: %+v; and this was found: %+v", len(all), listed, found)
		}
	})

	t.Run("behind", func(t *testing.T) {
		behind := func() bool { return must(adapter.OpenPulls(t.Context(), "hench/"))[0].Behind }
		clone.Commit("main", "main", "b.txt", "b")
		clone.Git("push", "origin", "main")
		if behind() {
			t.Error("it is behind with no rule")
		}
		mustCall(site.API(owner).CreateBranchProtection(opts.Owner, opts.Name, sdk.CreateBranchProtectionOption{RuleName: "ma*", BlockOnOutdatedBranch: true}))
		eventually(t, "it is behind", behind)
	})
}

// The workflow's job is real, but no runner takes it, so the test supplies its log.
func TestLogOfAWorkflow(t *testing.T) {
	t.Parallel()
	site := giteaserver.NewSite(t)
	opts := site.Options(developer)
	clone := forgetest.NewClone(t, site)
	names := []string{"lint", "test"}
	const job = ":\n    runs-on: none\n    steps: [{run: 'true'}]\n"
	commit := clone.Commit("main", "main", ".gitea/workflows/ci.yml", "on: push\njobs:\n  lint"+job+"  test"+job)
	clone.Git("push", "origin", "main")

	adapter := must(gitea.Open(opts))
	var checks []forge.Check
	eventually(t, "the jobs have checks", func() bool {
		checks = must(adapter.Checks(t.Context(), commit))
		return len(checks) == 2
	})
	if log, err := adapter.Log(t.Context(), checks[1]); log != "" || err != nil {
		t.Errorf("a job that has not started has the log %q: %v", log, err)
	}

	supplyLog := func(w http.ResponseWriter, req *http.Request) bool {
		var number int64
		if _, err := fmt.Sscanf(req.URL.Path, "/api/v1/repos/owner/"+opts.Name+"/actions/jobs/%d/logs", &number); err == nil {
			fmt.Fprint(w, strings.Repeat(".", forge.MaxLog), mustCall(site.API(owner).GetRepoActionJob(opts.Owner, opts.Name, number)).Name)
			return true
		}
		if _, err := fmt.Sscanf(req.URL.Path, "/owner/"+opts.Name+"/actions/runs/1/jobs/%d/logs", &number); err == nil && req.Header.Get("Authorization") == "Bearer "+opts.Token {
			fmt.Fprint(w, strings.Repeat(".", forge.MaxLog), names[number])
			return true
		}
		return false
	}
	// The owner's token finds the log in the API, and a writer's on the job's page.
	for _, person := range []forgetest.Person{owner, developer} {
		adapter = must(gitea.Open(through(t, site.Options(person), supplyLog)))
		for i, name := range names {
			if log := must(adapter.Log(t.Context(), checks[i])); len(log) != forge.MaxLog || !strings.HasSuffix(log, name) {
				t.Errorf("to %s, the log of %s has %d bytes, and ends in %q", person, checks[i].Name, len(log), strings.TrimLeft(log, "."))
			}
		}
	}
}
