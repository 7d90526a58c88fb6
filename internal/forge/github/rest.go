package github

import (
	"errors"
	"net/http"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge/transport"
)

// pageSize is the most that GitHub allows.
const pageSize = 100

// allPages reads a list to its end.
func allPages[T any](read func(gh.ListOptions) ([]T, *gh.Response, error)) ([]T, error) {
	var all []T
	for page := 1; ; page++ {
		items, resp, err := read(gh.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return nil, errorOf(resp, err)
		}
		all = append(all, items...)
		// A full last page keeps its ETag when an item is added after it, so its cached Link header cannot be believed.
		if len(items) == 0 || len(items) < pageSize && resp.NextPage == 0 {
			return all, nil
		}
	}
}

// errorOf turns an error of the client's into one on which callers can act.
func errorOf(resp *gh.Response, err error) error {
	if resp == nil {
		return transport.Error(nil, err)
	}
	return transport.Error(resp.Response, err)
}

// checked passes on the value of a call, and converts its error with errorOf.
func checked[T any](value T, resp *gh.Response, err error) (T, error) {
	return value, errorOf(resp, err)
}

// isForbidden reports whether a valid token lacks a right.
func isForbidden(err error) bool {
	refusal, ok := errors.AsType[*transport.StatusError](err)
	return ok && refusal.Status == http.StatusForbidden
}
