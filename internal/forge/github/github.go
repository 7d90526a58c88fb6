// Package github is the forge adapter for github.com, GitHub Enterprise Cloud and GitHub Enterprise Server.
//
// It reads by REST where it can, since a reply that has not changed counts against no limit.
// It uses GraphQL for what REST lacks, or has only at the price of a request for each issue or pull request.
package github

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	gh "github.com/google/go-github/v93/github"

	"hench/internal/forge"
	"hench/internal/forge/transport"
)

// repo implements forge.Forge.
type repo struct {
	rest        *gh.Client
	graphQLURL  string
	owner, name string
	isApp       bool // the token is an app's or a workflow's, and so has no account

	token        once[tokenFacts]
	currentOwner once[string]
	// checkRunsDenied remembers a refusal, since asking again would count
	// against the limit.
	checkRunsDenied atomic.Bool

	issueCache cache[map[string]labelledIssues] // by label
	pullCache  cache[map[string]mergeState]     // by node id
}

// Open returns a repo on GitHub. It makes no request.
func Open(opts forge.Options) (forge.Forge, error) {
	if opts.Site == nil || opts.Owner == "" || opts.Name == "" {
		return nil, errors.New("open a repo on GitHub: its site, owner and name are needed")
	}
	if opts.Token == "" {
		return nil, fmt.Errorf("open a repo on GitHub: %w without a token", forge.ErrDenied)
	}
	restURL, graphQLURL := endpoints(opts.Site)
	// The transport adds the token, and waits for limits.
	rest, err := gh.NewClient(gh.WithHTTPClient(transport.Client(opts)), gh.WithURLs(&restURL, nil), gh.WithDisableRateLimitCheck())
	if err != nil {
		return nil, fmt.Errorf("open a repo on GitHub: %w", err)
	}
	r := &repo{
		rest:       rest,
		graphQLURL: graphQLURL,
		owner:      opts.Owner,
		name:       opts.Name,
		isApp:      strings.HasPrefix(opts.Token, "ghs_"),
	}
	r.issueCache.path = cachePath(opts, "issues")
	r.pullCache.path = cachePath(opts, "pulls")
	return r, nil
}

// endpoints returns where a site has its two APIs.
func endpoints(site *url.URL) (rest, graphQL string) {
	if host := strings.ToLower(site.Host); transport.HostedByGitHub(host) {
		return "https://api." + host + "/", "https://api." + host + "/graphql"
	}
	root := strings.TrimSuffix(site.String(), "/")
	return root + "/api/v3/", root + "/api/graphql"
}

// account returns the user with a login and a type. Only people and bots get a
// name. An import makes mannequins, whose logins may belong to somebody else,
// and "ghost" stands for every deleted account.
func account(login, kind string) forge.User {
	switch {
	case kind == "Bot":
		// GraphQL leaves off the suffix, without which the login may be a person's.
		return forge.User{Login: strings.TrimSuffix(login, "[bot]") + "[bot]", Bot: true}
	case (kind == "User" || kind == "EnterpriseUserAccount") && login != "ghost":
		return forge.User{Login: login}
	default:
		return forge.User{}
	}
}

func userOf(user *gh.User) forge.User { return account(user.GetLogin(), user.GetType()) }
