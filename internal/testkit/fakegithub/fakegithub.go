// Package fakegithub is a GitHub Enterprise Server on loopback with one repo, for tests.
// It checks each request and each reply against GitHub's own schemas, and fails the test on a mismatch.
// What the schemas cannot say follows GitHub's documentation; it has never been compared with GitHub itself.
package fakegithub

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hench/internal/forge"
	"hench/internal/testkit/forgetest"
)

// These accounts and tokens exist only on GitHub.
const (
	Triager  forgetest.Person = "triager"             // can label and close, but not write
	Workflow forgetest.Person = "github-actions[bot]" // a workflow's token, which can write and has no account
)

const (
	repoName      = "project"
	fullName      = string(forgetest.Owner) + "/" + repoName
	defaultBranch = "main"
)

// Site implements forgetest.Site.
type Site struct {
	t       testing.TB
	schemas schemas
	url     string
	logsURL string // of another host
	gitDir  string
	traffic forgetest.Traffic

	mu          sync.Mutex
	settings    Settings
	stoppedAt   time.Time // zero while the clock runs
	lastID      int
	threads     []*thread // by number, from 1
	events      []event
	branches    map[string]string   // their commits
	protections map[string][]string // the checks that a branch requires
	rulesets    []Ruleset
	statuses    []status
	checkRuns   []CheckRun
	spent       Spent
}

var _ forgetest.Site = (*Site)(nil)

// Settings are the ways in which a site, its repo and its tokens may differ from the usual.
type Settings struct {
	// Private changes only what tokens need in the API. Git and every account can still read.
	Private bool
	// FineGrained makes people's tokens of that kind, which cannot read a private repo's check runs.
	FineGrained bool
	// Denied lists the parts of paths that tokens may not use, such as "/actions/".
	Denied []string
	// Scopes are those of classic tokens, in place of "repo".
	Scopes string
	// Lacks lists the GraphQL fields that this server is too old for.
	Lacks []string
	// NoSummaries leaves the counts of dependencies and sub-issues out of issues, as an old server does.
	NoSummaries bool
	// UpToDate makes a protected branch accept only pull requests that hold all
	// of its commits.
	UpToDate   bool
	SquashOnly bool
	// MergeStatesUnknown has the site still working out whether pull requests can be merged.
	MergeStatesUnknown bool
	// LimitedQueries is how many of the next GraphQL requests meet a rate limit, which ends in a second.
	LimitedQueries int
}

// Spent is what has counted against the two limits.
type Spent struct{ REST, GraphQL int }

// New starts a site that ends with the test. Without the schemas it skips the test.
func New(t testing.TB) *Site {
	t.Helper()
	if os.Getenv(SchemasEnv) == "" {
		t.Skipf("GitHub's schemas are not installed; .ci/run installs them, and names their folder in %s", SchemasEnv)
	}
	loaded, err := loadSchemas()
	if err != nil {
		t.Fatal(err)
	}
	s := &Site{t: t, schemas: loaded, gitDir: t.TempDir(), protections: map[string][]string{}}
	if err := s.initRepo(); err != nil {
		t.Fatal(err)
	}

	mux := http.NewServeMux()
	for _, route := range routes() {
		mux.HandleFunc(route.method+" /api/v3"+route.path, func(w http.ResponseWriter, req *http.Request) { s.serveREST(w, req, route) })
	}
	mux.HandleFunc("/api/v3/", func(w http.ResponseWriter, req *http.Request) {
		s.mismatch(w, req, errNoRoute)
	})
	mux.HandleFunc("POST /api/graphql", s.serveGraphQL)
	mux.HandleFunc("/"+fullName+".git/", s.serveGit)

	logs := httptest.NewServer(http.HandlerFunc(s.serveLog))
	t.Cleanup(logs.Close)
	s.logsURL = logs.URL
	server := httptest.NewUnstartedServer(s.traffic.Handler(mux))
	s.url = "http://" + server.Listener.Addr().String()
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// Configure replaces the settings.
func (s *Site) Configure(settings Settings) {
	defer s.lock()()
	s.settings = settings
}

// Advance puts the site's clock ahead, and stops it there. Its times are whole seconds, as GitHub's are.
func (s *Site) Advance(by time.Duration) {
	defer s.lock()()
	s.stoppedAt = s.now().Add(by)
}

// Options implements forgetest.Site.
func (s *Site) Options(as forgetest.Person) forge.Options {
	site, _ := url.Parse(s.url) // The URL is the listener's own.
	return forge.Options{Site: site, Owner: string(forgetest.Owner), Name: repoName, Token: tokenOf(as)}
}

// CloneURL implements forgetest.Site.
func (s *Site) CloneURL() string { return s.url + "/" + fullName + ".git" }

// Requests counts a GraphQL query by its points.
func (s *Site) Requests() (all, counted int) {
	all, _ = s.traffic.Requests()
	spent := s.Spent()
	return all, spent.REST + spent.GraphQL
}

// Spent returns the sum for all tokens.
func (s *Site) Spent() Spent {
	defer s.lock()()
	return s.spent
}

// Intercept implements forgetest.Site.
func (s *Site) Intercept(decide func(method, path string) forgetest.Fault) {
	s.traffic.Intercept(decide)
}

func (s *Site) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Site) now() time.Time { return cmp.Or(s.stoppedAt, time.Now()).UTC().Truncate(time.Second) }

// newID returns an id that does not fit 32 bits, like most of GitHub's.
func (s *Site) newID() int64 {
	s.lastID++
	return 1<<32 + int64(s.lastID)
}

func tokenOf(person forgetest.Person) string {
	if person == Workflow {
		return "ghs_workflow"
	}
	return "token-of-" + string(person)
}

func people() []forgetest.Person {
	return []forgetest.Person{forgetest.Owner, forgetest.Developer, forgetest.Reviewer, forgetest.Stranger, Triager, Workflow}
}

// caller returns whose token a request has, or "".
func caller(req *http.Request) forgetest.Person {
	_, token, isBasic := req.BasicAuth()
	if !isBasic {
		_, token, _ = strings.Cut(req.Header.Get("Authorization"), " ")
	}
	if i := slices.IndexFunc(people(), func(p forgetest.Person) bool { return tokenOf(p) == token }); i >= 0 {
		return people()[i]
	}
	return ""
}

func canWrite(person forgetest.Person) bool { return canTriage(person) && person != Triager }

func canTriage(person forgetest.Person) bool { return person != forgetest.Stranger && person != "" }
