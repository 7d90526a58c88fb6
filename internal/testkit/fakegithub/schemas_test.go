package fakegithub

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"hench/internal/testkit/forgetest"
)

// recorder keeps the failures that a site reports.
type recorder struct {
	testing.TB
	mu       sync.Mutex
	failures string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failures += fmt.Sprintf(format, args...)
}

// want checks that the failures since its last call have a text, or for no text that there are none.
func (r *recorder) want(what, text string) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !strings.Contains(r.failures, text) || text == "" && r.failures != "" {
		r.TB.Errorf("%s failed the test with %q, want %q", what, r.failures, text)
	}
	r.failures = ""
}

func send(t *testing.T, s *Site, method, path, body string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+tokenOf(forgetest.Owner))
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
}

func TestWrongRESTRequestFailsTheTest(t *testing.T) {
	r := &recorder{TB: t}
	s := New(r)
	s.SeedIssues(1, "work")
	for _, test := range []struct{ method, path, body, want string }{
		{"GET", "/issues?state=all", "", ""},
		{"POST", "/issues/1/comments", `{"body": "Hello"}`, ""},
		{"GET", "/issues?state=merged", "", `parameter "state"`},
		{"GET", "/issues?limit=5", "", `no parameter "limit"`},
		{"GET", "/pulls/first", "", `parameter "pull_number"`},
		{"GET", "/no-such-thing", "", "no such operation"},
		{"POST", "/issues/1/comments", `{}`, `"body" is missing`},
		{"POST", "/issues/1/comments", `{"body": 1}`, "must be a string"},
		{"POST", "/issues/1/comments", `{"body": "Hello", "text": "Hello"}`, `no field "text"`},
	} {
		send(t, s, test.method, "/api/v3/repos/"+fullName+test.path, test.body)
		r.want(fmt.Sprint(test), test.want)
	}
}

func TestWrongRESTReplyFailsTheTest(t *testing.T) {
	r := &recorder{TB: t}
	s := New(r)
	for _, test := range []struct {
		status int
		issue  object
		want   string
	}{
		{200, object{"number": 1}, ""},
		{200, object{"number": "1"}, "must be an integer"},
		{200, object{"title": nil}, "not nullable"},
		{200, object{"state_reason": "tired"}, "allowed values"},
		{200, object{"created_at": "yesterday"}, "date-time"},
		{200, object{"user": object{"username": "owner"}}, `no field "username"`},
		{201, object{}, "never has status 201"},
	} {
		req := httptest.NewRequest(http.MethodGet, "/", nil)
		req.Header.Set("Authorization", "Bearer "+tokenOf(forgetest.Owner))
		req.SetPathValue("owner", string(forgetest.Owner))
		req.SetPathValue("repo", repoName)
		answer := func(*Site, *call) (any, error) { return []object{test.issue}, nil }
		s.serveREST(httptest.NewRecorder(), req, route{"GET", "/repos/{owner}/{repo}/issues", test.status, answer})
		r.want(fmt.Sprint(test), test.want)
	}
}

func TestWrongGraphQLRequestFailsTheTest(t *testing.T) {
	r := &recorder{TB: t}
	s := New(r)
	const query = `{"query": "query($name: String!) { repository(owner: \"owner\", name: $name) { %s } }", "variables": {%s}}`
	const name = `"name": "project"`
	for _, test := range []struct{ fields, variables, want string }{
		{"pullRequests(first: 100) { totalCount }", name, ""},
		{"mergeRequests", name, `Cannot query field "mergeRequests"`},
		{"pullRequests(first: 1, states: DRAFT) { totalCount }", name, "DRAFT"},
		{"pullRequests { totalCount }", name, "1 to 100"},
		{"pullRequests(first: 101) { totalCount }", name, "1 to 100"},
		{"pullRequest(number: 1) { databaseId }", name, "deprecated"},
		{"autoMergeAllowed", "", "must be defined"},
		{"autoMergeAllowed", name + `, "more": 1`, `no variable "more"`},
		{"homepageUrl", name, "the fake has no Repository.homepageUrl"},
	} {
		send(t, s, "POST", "/api/graphql", fmt.Sprintf(query, test.fields, test.variables))
		r.want(fmt.Sprint(test), test.want)
	}
}

func TestWrongGraphQLReplyIsFound(t *testing.T) {
	schema := New(t).schemas.graph
	for _, test := range []struct {
		change object
		want   string
	}{
		{nil, "<nil>"},
		{object{"number": "1"}, "is no Int!"},
		{object{"number": nil}, "is no Int!"},
		{object{"state": "open"}, "is no IssueState!"},
		{object{"author": object{"__typename": "Label", "login": "a"}}, "is no Actor"},
	} {
		op, err := parseOperation(schema, `{ node(id: "a") { ... on Issue { number state author { login } } } }`, nil)
		if err != nil {
			t.Fatal(err)
		}
		issue := object{"__typename": "Issue", "number": 1, "state": "OPEN", "author": nil}
		maps.Copy(issue, test.change)
		if _, err := op.run(object{"node": issue}); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("an issue with %v gave %v, want %s", test.change, err, test.want)
		}
	}
}

func TestPoints(t *testing.T) {
	schema := New(t).schemas.graph
	for fields, want := range map[string]int{
		"login": 1,
		"issues(first: 100) { nodes { labels(first: 5) { totalCount } } }":                                                        1,
		"issues(first: 100) { nodes { labels(first: 5) { totalCount } comments(last: 1) { totalCount } } }":                       2,
		"repositories(first: 100) { nodes { issues(first: 30) { nodes { ... on Issue { labels(first: 9) { totalCount } } } } } }": 31,
	} {
		op, err := parseOperation(schema, "{ viewer { "+fields+" } }", nil)
		if err != nil {
			t.Fatal(err)
		}
		if op.points != want {
			t.Errorf("%s costs %d points, want %d", fields, op.points, want)
		}
	}
}
