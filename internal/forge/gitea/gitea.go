// Package gitea implements [forge.Forge] for Gitea and Forgejo.
package gitea

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"hench/internal/forge"
	"hench/internal/forge/transport"
)

const (
	// pageSize is the largest page that a server gives by default. A server may
	// be set to give less.
	pageSize = 50
	// atOnce bounds the requests that one call has under way.
	atOnce = 4
)

// These are the ids of Gitea's built-in accounts for deleted users and for
// workflows.
const (
	ghostID   = -1
	actionsID = -2
)

type repo struct {
	site        string
	owner, name string
	http        *http.Client

	memory  *issueMemory
	results checkResults
}

// Open returns a repo. It makes no request.
func Open(opts forge.Options) (forge.Forge, error) {
	if opts.Site == nil || opts.Owner == "" || opts.Name == "" {
		return nil, errors.New("a repo on Gitea needs a site, an owner and a name")
	}
	r := &repo{site: strings.TrimSuffix(opts.Site.String(), "/"), owner: opts.Owner, name: opts.Name, http: transport.Client(opts)}
	r.memory = newIssueMemory(opts.CacheDir, r.site+r.path())
	return r, nil
}

// api returns a client for one call, since the SDK keeps the context in its client.
func (r *repo) api(ctx context.Context) *sdk.Client {
	// Only the check of the version can fail. It is off, since Forgejo numbers its versions in its own way.
	client, _ := sdk.NewClient(r.site, sdk.SetHTTPClient(r.http), sdk.SetContext(ctx), sdk.SetGiteaVersion(""))
	return client
}

func (r *repo) path() string { return "/" + url.PathEscape(r.owner) + "/" + url.PathEscape(r.name) }

// get reads JSON from a path under the site, for calls that the SDK lacks.
func get[T any](ctx context.Context, r *repo, path string) (value T, _ *sdk.Response, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.site+path, nil)
	if err != nil {
		return value, nil, err
	}
	resp, err := r.http.Do(req)
	if err != nil {
		return value, nil, err
	}
	defer resp.Body.Close()
	err = json.NewDecoder(resp.Body).Decode(&value)
	return value, &sdk.Response{Response: resp}, err
}

// getPage is get for one page of a list under the repo's part of the API.
func getPage[T any](ctx context.Context, r *repo, path string, page sdk.ListOptions, query ...string) (T, *sdk.Response, error) {
	query = append(query, fmt.Sprintf("page=%d&limit=%d", page.Page, page.PageSize))
	return get[T](ctx, r, "/api/v1/repos"+r.path()+path+"?"+strings.Join(query, "&"))
}

// result passes on the value of an SDK call, and turns its error into one that
// callers can act on.
func result[T any](value T, resp *sdk.Response, err error) (T, error) {
	return value, failure(resp, err)
}

func failure(resp *sdk.Response, err error) error {
	if resp == nil {
		return transport.Error(nil, err)
	}
	return transport.Error(resp.Response, err)
}

func hasStatus(err error, status int) bool {
	reply, ok := errors.AsType[*transport.StatusError](err)
	return ok && reply.Status == status
}

// isHidden reports whether an error says that the token cannot see something, which may not exist.
func isHidden(err error) bool {
	return errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrDenied)
}

// allPages reads a list to its end: the total that the server states, or else an empty page.
func allPages[T any](read func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	var all []T
	for page := 1; ; page++ {
		items, resp, err := read(sdk.ListOptions{Page: page, PageSize: pageSize})
		if err != nil {
			return nil, failure(resp, err)
		}
		all = append(all, items...)
		if total, stated := totalOf(resp); len(items) == 0 || stated && len(all) >= total {
			return all, nil
		}
	}
}

func totalOf(resp *sdk.Response) (total int, stated bool) {
	total, err := strconv.Atoi(resp.Header.Get("X-Total-Count"))
	return total, err == nil
}

func userOf(user *sdk.User) forge.User {
	if user == nil || user.ID == ghostID {
		return forge.User{}
	}
	return forge.User{Login: user.UserName, Bot: user.ID == actionsID}
}

// authorOf returns the author of a text, or nobody if the text was imported
// from another forge. The poster is then only the account that imported it.
func authorOf(poster *sdk.User, originalAuthor string) forge.User {
	if originalAuthor != "" {
		return forge.User{}
	}
	return userOf(poster)
}
