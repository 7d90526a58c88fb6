package remote

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hench/internal/forge"
)

// standIn leaves one shell script on PATH, and nothing else.
func standIn(t *testing.T, name, script string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o777); err != nil {
		t.Fatal(err)
	}
}

type answer struct {
	status        int
	body          string
	header, value string
}

// web stands in for the network, with an answer for each URL. Any other is not found.
type web map[string]answer

func (w web) RoundTrip(req *http.Request) (*http.Response, error) {
	a, found := w[req.URL.String()]
	if !found {
		a = answer{status: 404, body: "<html>"}
	}
	recorder := httptest.NewRecorder()
	recorder.Header().Set(a.header, a.value)
	recorder.WriteHeader(a.status)
	_, _ = recorder.WriteString(a.body)
	resp := recorder.Result()
	resp.Request = req
	return resp, nil
}

func TestIdentify(t *testing.T) {
	standIn(t, "ssh", `case $2 in work) h=ssh.github.com;; home) h=gitea.example;; gitea.example) h=10.0.0.1;; *) h=$2;; esac; echo user git; echo hostname $h`)
	version := answer{status: 200, body: `{"version":"11.0.1+gitea-1.22.0"}`}
	movedTo := func(target string) answer { return answer{status: 301, header: "Location", value: target} }
	client := &http.Client{Transport: web{
		"https://gitea.example/api/v1/version":        version,
		"http://gitea.example/api/v1/version":         movedTo("https://gitea.example/api/v1/version"),
		"http://tools.example:3000/g/api/v1/version":  version,
		"https://closed.example/api/v1/version":       {status: 403, body: `{"message":"Only signed in user is allowed to call APIs."}`},
		"https://hub.example/api/v3/meta":             {status: 200, body: `{"verifiable_password_authentication":false}`},
		"https://private.example/api/v1/version":      movedTo("https://login.example/"),
		"https://private.example/api/v3/meta":         {status: 401, header: "X-GitHub-Enterprise-Version", value: "3.17.0"},
		"https://old.example/api/v1/version":          movedTo("https://gitea.example/api/v1/version"),
		"https://tools.example:3000/g/api/v1/version": movedTo("http://tools.example:3000/g/api/v1/version"),
		"https://down.example/api/v1/version":         {status: 502},
	}}
	for remoteURL, want := range map[string]string{
		"https://github.com/o/n":             "GitHub https://github.com o n",
		"http://www.github.com/o/n":          "GitHub https://github.com o n",
		"ssh://git@ssh.github.com:443/o/n":   "GitHub https://github.com o n",
		"acme@acme.ghe.com:o/n.git":          "GitHub https://acme.ghe.com o n",
		"work:o/n":                           "GitHub https://github.com o n",
		"https://hub.example/o/n":            "GitHub https://hub.example o n",
		"git@private.example:o/n":            "GitHub https://private.example o n",
		"home:o/n":                           "Gitea https://gitea.example o n",
		"ssh://git@gitea.example:2222/o/n":   "Gitea https://gitea.example o n",
		"http://gitea.example/o/n":           "Gitea https://gitea.example o n",
		"http://tools.example:3000/g/o/n":    "Gitea http://tools.example:3000/g o n",
		"https://closed.example/o/n":         "Gitea https://closed.example o n",
		"https://github.com/o/n/pulls":       "not that of a repo",
		"https://github.com.example/o/n":     "does not answer as",
		"https://me:hunter2@lab.example/o/n": "at https://lab.example: it does not answer as",
		"git@lab.example:o/n":                "fetch from its HTTPS URL",
		"https://old.example/o/n":            "it has moved to https://gitea.example",
		"https://tools.example:3000/g/o/n":   "it has moved to http://tools.example:3000",
		"https://down.example/o/n":           "the forge is unavailable",
	} {
		place, err := identify(t.Context(), remoteURL, client)
		got := fmt.Sprint(place.Kind, " ", place.Site, " ", place.Owner, " ", place.Name)
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%s gave %q and %v, want %q", remoteURL, got, err, want)
		}
	}
}

func TestIdentifySendsNoCredentials(t *testing.T) {
	for _, name := range TokenVariables() {
		t.Setenv(name, "hunter2")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if sent := req.Header.Get("Authorization"); sent != "" {
			t.Errorf("the host was sent %q", sent)
		}
		w.Header().Set("X-GitHub-Enterprise-Version", "3.17.0")
		http.NotFound(w, req)
	}))
	defer server.Close()
	place, err := Identify(t.Context(), strings.Replace(server.URL, "://", "://me:hunter2@", 1)+"/o/n.git")
	if err != nil || place.Kind != GitHub || place.Site.String() != server.URL {
		t.Errorf("got %+v: %v", place, err)
	}
}

func TestIdentifyInAnOutage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	if _, err := Identify(t.Context(), server.URL+"/o/n"); !errors.Is(err, forge.ErrUnavailable) {
		t.Errorf("got %v, want %v", err, forge.ErrUnavailable)
	}
}
