package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"hench/internal/forge"
)

func TestEndpoints(t *testing.T) {
	for site, want := range map[string][2]string{
		"https://github.com":            {"https://api.github.com/", "https://api.github.com/graphql"},
		"https://Team.ghe.com":          {"https://api.team.ghe.com/", "https://api.team.ghe.com/graphql"},
		"https://git.example.com:8443/": {"https://git.example.com:8443/api/v3/", "https://git.example.com:8443/api/graphql"},
		"https://github.com.example":    {"https://github.com.example/api/v3/", "https://github.com.example/api/graphql"},
	} {
		parsed, err := url.Parse(site)
		if err != nil {
			t.Fatal(err)
		}
		if rest, graphQL := endpoints(parsed); [2]string{rest, graphQL} != want {
			t.Errorf("the APIs of %s are at %s and %s, want %v", site, rest, graphQL, want)
		}
	}
}

func TestAccountsThatAreNobody(t *testing.T) {
	for _, user := range []forge.User{account("ghost", "User"), account("owner", "Mannequin"), account("", "")} {
		if user != (forge.User{}) {
			t.Errorf("%+v has a name", user)
		}
	}
}

func TestHistoryThatIsNotAsExpected(t *testing.T) {
	labelled := time.Unix(100, 0)
	before, after := labelled.Add(-time.Second), labelled.Add(time.Second)
	for name, versions := range map[string][]version{
		"none":         nil,
		"summaries":    {{EditedAt: after, Diff: new("-old +new")}, {EditedAt: before, Diff: new("+old")}},
		"oldest first": {{EditedAt: before, Diff: new("new")}, {EditedAt: after, Diff: new("new")}},
		"no original":  {{EditedAt: after, Diff: new("new")}},
	} {
		h := history{Text: forge.Text{Body: "new"}, LastEditedAt: after, UserContentEdits: connection[version]{Nodes: versions}}
		if body, known := h.bodyAt(labelled); known {
			t.Errorf("with %s, the body was %q", name, body)
		}
	}
}

func TestFaultyGraphQLRepliesAreNoEmptyList(t *testing.T) {
	const hidden = `{"data": {"repository": {"pullRequests": {"nodes": [{"number": 1, "statusCheckRollup": null}]}}},
		"errors": [{"type": "FORBIDDEN", "path": ["repository", "pullRequests", "nodes", 0, %q]}]}`
	for reply, want := range map[string]error{
		``:               forge.ErrUnavailable,
		`{"data": null}`: forge.ErrUnavailable,
		`<html>`:         forge.ErrUnavailable,
		`{"errors": [{"message": "Something went wrong while executing your query."}]}`:             forge.ErrUnavailable,
		`{"data": {"repository": null}, "errors": [{"type": "NOT_FOUND", "path": ["repository"]}]}`: forge.ErrNotFound,
		fmt.Sprintf(hidden, "reviews"):           forge.ErrDenied,
		fmt.Sprintf(hidden, "statusCheckRollup"): nil,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
		t.Cleanup(server.Close)
		adapter, err := Open(forge.Options{Site: &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, Owner: "a", Name: "b", Token: "c"})
		if err != nil {
			t.Fatal(err)
		}
		if pulls, err := adapter.(*repo).listOpenPulls(t.Context(), ""); !errors.Is(err, want) || err == nil && len(pulls) != 1 {
			t.Errorf("the reply %s gave %+v and %v, want the error %v", reply, pulls, err, want)
		}
	}
}
