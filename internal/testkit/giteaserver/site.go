package giteaserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"hench/internal/forge"
	"hench/internal/testkit/forgetest"
)

// patience bounds the wait for what Gitea does in the background.
const patience = 30 * time.Second

// Site is a repo on the process's Gitea, behind a port of its own. It implements [forgetest.Site].
type Site struct {
	forgetest.Traffic
	server      *server
	front       *url.URL
	owner, name string

	mu     sync.Mutex
	labels map[string]int64
}

// NewSite makes a repo that belongs to Owner. It calls [Require], and starts
// the server on first use.
func NewSite(t testing.TB) *Site {
	t.Helper()
	s := newSite(t)
	s.owner = string(forgetest.Owner)
	_, _, err := s.API(forgetest.Owner).CreateRepo(sdk.CreateRepoOption{Name: s.name, DefaultBranch: "main"})
	for _, writer := range []forgetest.Person{forgetest.Developer, forgetest.Reviewer} {
		if err == nil {
			_, err = s.API(forgetest.Owner).AddCollaborator(s.owner, s.name, string(writer), sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeWrite)})
		}
	}
	if err != nil {
		t.Fatalf("make a repo: %v", err)
	}
	return s
}

// NewOrgSite makes a repo in a new organisation, whose one member is Owner. Nobody else has write access yet.
func NewOrgSite(t testing.TB) *Site {
	t.Helper()
	s := newSite(t)
	s.owner = "org-of-" + s.name
	_, _, err := s.API(forgetest.Owner).CreateOrg(sdk.CreateOrgOption{Name: s.owner, Visibility: sdk.VisibleTypePublic})
	if err == nil {
		_, _, err = s.API(forgetest.Owner).CreateOrgRepo(s.owner, sdk.CreateRepoOption{Name: s.name, DefaultBranch: "main"})
	}
	if err != nil {
		t.Fatalf("make an organisation's repo: %v", err)
	}
	return s
}

func newSite(t testing.TB) *Site {
	t.Helper()
	Require(t)
	server, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	s := &Site{server: server, name: fmt.Sprint("repo", server.repos.Add(1)), labels: map[string]int64{}}
	proxy := &httputil.ReverseProxy{
		Transport: server.network,
		ErrorLog:  log.New(io.Discard, "", 0), // Tests kill their clients.
		Rewrite: func(req *httputil.ProxyRequest) {
			req.SetXForwarded()
			req.Out.URL.Scheme = "http"
			req.Out.URL.Host = "localhost"
		},
	}
	front := httptest.NewServer(s.Handler(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		proxy.ServeHTTP(w, req)
		if strings.HasSuffix(req.URL.Path, "/git-receive-pack") {
			if err := s.awaitFirstBranch(); err != nil {
				t.Error(err)
			}
		}
	})))
	t.Cleanup(front.Close)
	if s.front, err = url.Parse(front.URL); err != nil {
		t.Fatal(err)
	}
	return s
}

// awaitFirstBranch delays a push's reply until Gitea has seen that the repo is
// no longer empty. Until then Gitea refuses pull requests.
func (s *Site) awaitFirstBranch() error {
	return await(func() error {
		repo, _, err := s.API(forgetest.Owner).GetRepo(s.owner, s.name)
		if err != nil || !repo.Empty {
			return err
		}
		resp, err := s.server.httpClient().Get(fmt.Sprintf("%s/%s/%s.git/info/refs?service=git-upload-pack", ownURL, s.owner, s.name))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		refs, err := io.ReadAll(resp.Body)
		if bytes.Contains(refs, []byte(" refs/heads/")) {
			return fmt.Errorf("%w to see the first branch", errNotYet)
		}
		return err
	})
}

// API is for what only Gitea's tests need. Its requests are neither counted nor intercepted.
func (s *Site) API(as forgetest.Person) *sdk.Client {
	return s.server.client(sdk.SetToken(s.server.tokens[as]))
}

// Options implements [forgetest.Site].
func (s *Site) Options(as forgetest.Person) forge.Options {
	return forge.Options{Site: new(*s.front), Owner: s.owner, Name: s.name, Token: s.server.tokens[as]}
}

// NewToken returns a token of a person's that has only some scopes.
func (s *Site) NewToken(as forgetest.Person, scopes ...sdk.AccessTokenScope) (string, error) {
	return s.server.newToken(as, scopes...)
}

// CloneURL implements [forgetest.Site].
func (s *Site) CloneURL() string { return s.front.JoinPath(s.owner, s.name+".git").String() }

// Protect implements [forgetest.Site].
func (s *Site) Protect(branch string, checks ...string) error {
	api := s.API(forgetest.Owner)
	_, _ = api.DeleteBranchProtection(s.owner, s.name, branch) // The branch may have no protection yet.
	_, _, err := api.CreateBranchProtection(s.owner, s.name, sdk.CreateBranchProtectionOption{
		RuleName: branch, EnableStatusCheck: len(checks) > 0, StatusCheckContexts: checks,
	})
	return err
}

// SetCheck implements [forgetest.Site]. Only a workflow's runner can give Gitea a log.
func (s *Site) SetCheck(commit string, check forge.Check, _ string) error {
	states := map[forge.CheckState]sdk.StatusState{forge.Pending: sdk.StatusPending, forge.Passed: sdk.StatusSuccess, forge.Failed: sdk.StatusFailure}
	status := sdk.CreateStatusOption{Context: check.Name, State: states[check.State], Description: check.Description}
	_, _, err := s.API(forgetest.Owner).CreateStatus(s.owner, s.name, commit, status)
	return err
}

// call makes a request under the repo's part of the API. It is for calls where
// the SDK cannot read the reply, or drops the error's message.
func (s *Site) call(as forgetest.Person, method, path string, request, reply any) error {
	payload, err := json.Marshal(request)
	if err != nil {
		return err
	}
	req, err := http.NewRequest(method, fmt.Sprintf("%s/api/v1/repos/%s/%s%s", ownURL, s.owner, s.name, path), bytes.NewReader(payload))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "token "+s.server.tokens[as])
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.server.httpClient().Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, strings.TrimSpace(string(data)))
	case err != nil || reply == nil:
		return err
	}
	return json.Unmarshal(data, reply)
}

var errNotYet = errors.New("gave up waiting for Gitea")

// await calls a function until it does not fail with errNotYet.
func await(try func() error) error {
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		if err := try(); !errors.Is(err, errNotYet) || time.Since(start) > patience {
			return err
		}
	}
}

func allPages[T any](read func(sdk.ListOptions) ([]T, error)) (all []T, _ error) {
	for page := 1; ; page++ {
		items, err := read(sdk.ListOptions{Page: page, PageSize: 50})
		if err != nil || len(items) == 0 {
			return all, err
		}
		all = append(all, items...)
	}
}
