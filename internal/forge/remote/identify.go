// Package remote tells which forge a git remote is on, finds the token for it, and opens it.
package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/forge"
	"hench/internal/forge/transport"
	"hench/internal/proc"
)

// Kind is a kind of forge.
type Kind string

// The kinds.
const (
	GitHub Kind = "GitHub" // with Enterprise
	Gitea  Kind = "Gitea"  // and Forgejo
)

// Place is a repo on a forge.
type Place struct {
	Kind Kind
	// Site is the forge's own page. It is on the remote's host, and is plain HTTP only if the remote is.
	Site        *url.URL
	Owner, Name string
}

const (
	askTimeout     = 30 * time.Second
	commandTimeout = 10 * time.Second
)

var errNoForge = errors.New("it does not answer as GitHub Enterprise, Gitea or Forgejo would")

// Identify finds the forge at a remote's URL. Unless GitHub runs the host, it
// asks the host what it is, and sends no token. The error wraps
// forge.ErrUnavailable if the host cannot be reached.
func Identify(ctx context.Context, remoteURL string) (Place, error) {
	return identify(ctx, remoteURL, transport.Client(forge.Options{}))
}

func identify(ctx context.Context, remoteURL string, client *http.Client) (Place, error) {
	a, err := parseAddress(remoteURL)
	if err != nil {
		return Place{}, err
	}
	sites := []*url.URL{a.site}
	if _, hosted := hostedSite(a.site); a.overSSH && !hosted {
		if host := sshHost(ctx, a.site.Hostname()); host != "" && host != a.site.Host {
			sites = append(sites, &url.URL{Scheme: a.site.Scheme, Host: host, Path: a.site.Path})
		}
	}
	place := Place{Owner: a.owner, Name: a.name}
	if site, hosted := hostedSite(sites[len(sites)-1]); hosted {
		if a.site.Path != "" {
			return Place{}, errNotAForge
		}
		place.Kind = GitHub
		place.Site = site
		return place, nil
	}

	for _, site := range sites {
		if place.Kind, place.Site, err = ask(ctx, client, site); err == nil {
			return place, nil
		}
	}
	advice := "Pull requests need a remote on GitHub, Gitea or Forgejo."
	switch {
	case ctx.Err() != nil:
		return Place{}, ctx.Err()
	case a.overSSH:
		advice += " If the forge's pages are at another address than its SSH, fetch from its HTTPS URL, and keep SSH with `git remote set-url --push`."
	case errors.Is(err, forge.ErrUnavailable):
		advice = "Check the network and the remote's URL, and try again."
	}
	return Place{}, fmt.Errorf("find out which forge is at %s: %w\n%s", sites[len(sites)-1], err, advice)
}

// hostedSite returns the site for a host that GitHub runs.
func hostedSite(site *url.URL) (_ *url.URL, hosted bool) {
	host := site.Hostname()
	if host == "www.github.com" || host == "ssh.github.com" {
		host = "github.com"
	}
	return &url.URL{Scheme: "https", Host: host}, transport.HostedByGitHub(host)
}

// sshHost returns the host for which a name stands in the user's SSH config, or "" if ssh does not say. It makes no connection.
func sshHost(ctx context.Context, name string) string {
	var config strings.Builder
	if (proc.Direct{}).Run(ctx, proc.Command{Args: []string{"ssh", "-G", name}, Stdout: &config, Timeout: commandTimeout}) != nil {
		return ""
	}
	for line := range strings.Lines(config.String()) {
		if host, found := strings.CutPrefix(strings.ToLower(strings.TrimSpace(line)), "hostname "); found && hostPattern().MatchString(host) {
			return host
		}
	}
	return ""
}

// ask returns the kind of forge at a site, and the site, which may have moved itself to HTTPS.
func ask(ctx context.Context, client *http.Client, site *url.URL) (Kind, *url.URL, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	failure := errNoForge
	for _, question := range []struct {
		path    string
		kind    Kind
		matches func(http.Header, gjson.Result) bool
	}{{"/api/v1/version", Gitea, isGitea}, {"/api/v3/meta", GitHub, isGitHub}} {
		resp, reply, err := get(ctx, client, site.String()+question.path)
		if err != nil {
			return "", nil, err
		}
		// The token may go only to the remote's own host, so an answer from
		// another host is not accepted.
		answered := resp.Request.URL
		base, samePath := strings.CutSuffix(answered.Path, question.path)
		ownHost := answered.Hostname() == site.Hostname() && (answered.Scheme == site.Scheme || answered.Scheme == "https")
		switch {
		case resp.StatusCode >= http.StatusInternalServerError:
			failure = transport.Error(resp, nil)
		case !samePath || !question.matches(resp.Header, reply):
		case !ownHost:
			return "", nil, fmt.Errorf("it has moved to %s://%s, which the remote's URL must then name", answered.Scheme, answered.Host)
		default:
			return question.kind, &url.URL{Scheme: answered.Scheme, Host: answered.Host, Path: base}, nil
		}
	}
	return "", nil, failure
}

func get(ctx context.Context, client *http.Client, target string) (*http.Response, gjson.Result, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, gjson.Result{}, err
	}
	resp, err := client.Do(req)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, gjson.Result{}, fmt.Errorf("%w: no reply within %v", forge.ErrUnavailable, askTimeout)
	}
	if err != nil {
		return nil, gjson.Result{}, transport.Error(nil, err)
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return resp, gjson.ParseBytes(data), err
}

func isGitea(_ http.Header, reply gjson.Result) bool {
	return reply.Get("version").Str != "" || strings.HasPrefix(reply.Get("message").Str, "Only signed in user is allowed")
}

// isGitHub also checks the headers, which a server in private mode sends with
// its refusal.
func isGitHub(header http.Header, reply gjson.Result) bool {
	return header.Get("X-GitHub-Enterprise-Version") != "" || header.Get("X-GitHub-Request-Id") != "" ||
		reply.Get("verifiable_password_authentication").Exists()
}
