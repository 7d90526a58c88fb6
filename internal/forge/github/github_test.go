package github_test

import (
	"errors"
	"reflect"
	"testing"

	"hench/internal/forge"
	"hench/internal/forge/github"
	"hench/internal/testkit/fakegithub"
	"hench/internal/testkit/forgetest"
)

const (
	label     = "hench"
	prefix    = "hench/"
	owner     = forgetest.Owner
	developer = forgetest.Developer
	reviewer  = forgetest.Reviewer
	stranger  = forgetest.Stranger
)

func TestContract(t *testing.T) {
	t.Parallel()
	forgetest.Contract(t, func(t *testing.T) forgetest.Site { return fakegithub.New(t) }, github.Open)
}

// fixture is a site, and an adapter that has the developer's token.
type fixture struct {
	*testing.T
	site     *fakegithub.Site
	forge    forge.Forge
	cacheDir string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, site: fakegithub.New(t), cacheDir: t.TempDir()}
	f.forge = f.open(developer)
	return f
}

// open stands for a new process with the same cache.
func (f *fixture) open(as forgetest.Person) forge.Forge {
	opts := f.site.Options(as)
	opts.CacheDir = f.cacheDir
	return must(github.Open(opts))(f)
}

func must[T any](value T, err error) func(*fixture) T {
	return func(f *fixture) T {
		f.Helper()
		f.ok(err)
		return value
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(what string, err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Errorf("%s gave the error %v, want %v", what, err, want)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func (f *fixture) issues() []forge.Issue {
	f.Helper()
	return must(f.forge.Issues(f.Context(), label))(f)
}

// newPull opens the first pull request, which adds three lines in 1.txt.
func (f *fixture) newPull() forge.Pull {
	f.Helper()
	must(f.site.SeedPulls(1, prefix))(f)
	return f.onlyPull()
}

func (f *fixture) onlyPull() forge.Pull {
	f.Helper()
	pulls := must(f.forge.OpenPulls(f.Context(), prefix))(f)
	if len(pulls) != 1 {
		f.Fatalf("the open pull requests are %+v, want one", pulls)
	}
	return pulls[0]
}

// clone returns one that has the site's branches under origin/.
func (f *fixture) clone() *forgetest.Clone {
	clone := forgetest.NewClone(f, f.site)
	clone.Git("fetch", "origin", "refs/heads/*:refs/remotes/origin/*")
	return clone
}

// cost returns what an action spends of each limit.
func (f *fixture) cost(act func()) fakegithub.Spent {
	before := f.site.Spent()
	act()
	after := f.site.Spent()
	return fakegithub.Spent{REST: after.REST - before.REST, GraphQL: after.GraphQL - before.GraphQL}
}
