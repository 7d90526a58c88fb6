package remote

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"hench/internal/forge/transport"
	"hench/internal/proc"
)

// TokenVariables lists every variable from which a token is read.
func TokenVariables() []string {
	return []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN"}
}

// Tokens holds the tokens from an environment, so that they can be used after
// its variables are removed.
type Tokens struct {
	byVariable map[string]string
	// hosts are the servers that GH_TOKEN and GITHUB_TOKEN are declared to be for.
	hosts []string
	// declaredOnly keeps GH_TOKEN and GITHUB_TOKEN from an Enterprise server that is not among hosts.
	declaredOnly bool
}

// ReadTokens takes KEY=value entries.
func ReadTokens(environ []string) Tokens {
	tokens := Tokens{byVariable: map[string]string{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		switch {
		case slices.Contains(TokenVariables(), name):
			tokens.byVariable[name] = value
		case name == "GH_HOST":
			tokens.hosts = append(tokens.hosts, value)
		case name == "GITHUB_SERVER_URL": // A workflow has this.
			if server, err := url.Parse(value); err == nil {
				tokens.hosts = append(tokens.hosts, server.Host)
			}
		}
	}
	return tokens
}

// DeclaredOnly returns the tokens for a remote that the user has not asked hench to write to.
// Any host can claim to be GitHub Enterprise, so it must not get a token that may be for github.com.
func (t Tokens) DeclaredOnly() Tokens {
	t.declaredOnly = true
	return t
}

// For returns the token for the place of the user's own remote. For GitHub it asks `gh`, if the environment had none.
// An Enterprise server gets an undeclared GH_TOKEN or GITHUB_TOKEN only when there is no other token for it.
func (t Tokens) For(ctx context.Context, place Place) (string, error) {
	variables := t.variablesFor(place)
	if token, err := t.first(variables...); token != "" || err != nil {
		return token, err
	}

	host := place.Site.Host
	if place.Kind == Gitea {
		return "", fmt.Errorf("there is no token for %s\nMake one at %s that may write to repositories and issues, and read users and organizations, and set %s to it.",
			host, place.Site.JoinPath("user/settings/applications"), variables[0])
	}
	var output strings.Builder
	err := proc.Direct{}.Run(ctx, proc.Command{Args: []string{"gh", "auth", "token", "--hostname", host}, Stdout: &output, Timeout: commandTimeout})
	if token := strings.TrimSpace(output.String()); err == nil && isToken(token) {
		return token, nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if !t.declaredOnly {
		if token, err := t.first("GH_TOKEN", "GITHUB_TOKEN"); token != "" || err != nil {
			return token, err
		}
	}
	return "", fmt.Errorf("there is no token for %s\nSet %s, or run `gh auth login --hostname %[1]s`.", host, variables[0])
}

// first returns the value of the first of some variables that is set, or "".
func (t Tokens) first(variables ...string) (string, error) {
	for _, name := range variables {
		token := t.byVariable[name]
		if token == "" {
			continue
		}
		if !isToken(token) {
			return "", fmt.Errorf("%s holds a space or a sign that no token has\nSet it to the token alone.", name)
		}
		return token, nil
	}
	return "", nil
}

// variablesFor lists the variables that may hold a place's token, in order of
// preference.
func (t Tokens) variablesFor(place Place) []string {
	switch {
	case place.Kind == Gitea:
		return []string{"GITEA_TOKEN"}
	case transport.HostedByGitHub(place.Site.Host):
		return []string{"GH_TOKEN", "GITHUB_TOKEN"}
	case slices.ContainsFunc(t.hosts, func(host string) bool { return strings.EqualFold(host, place.Site.Host) }):
		return []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"}
	default:
		return []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	}
}

func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}
