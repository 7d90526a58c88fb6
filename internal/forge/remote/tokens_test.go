package remote

import (
	"net/url"
	"strings"
	"testing"
)

func TestTokenForAPlace(t *testing.T) {
	standIn(t, "gh", `[ "$*" = "auth token --hostname known.example" ] && echo from-gh`)
	const all = "GH_TOKEN=gh GITHUB_TOKEN=github GH_ENTERPRISE_TOKEN=ghe GITHUB_ENTERPRISE_TOKEN=githube GITEA_TOKEN=gitea"
	for _, c := range []struct {
		kind                           Kind
		host, environ, want, wantError string
	}{
		{GitHub, "github.com", all, "gh", ""},
		{GitHub, "acme.ghe.com", all, "gh", ""},
		{GitHub, "github.com", "GH_TOKEN= GITHUB_TOKEN=github\n", "github", ""},
		{GitHub, "github.com", "GH_ENTERPRISE_TOKEN=ghe GITEA_TOKEN=gitea", "", "Set GH_TOKEN, or run `gh auth login --hostname github.com`"},
		{GitHub, "github.com", "GH_TOKEN=hunter2\nmore", "", "GH_TOKEN holds a space"},
		{GitHub, "known.example", all, "ghe", ""},
		{GitHub, "known.example", "GH_TOKEN=gh GITHUB_ENTERPRISE_TOKEN=githube", "githube", ""},
		{GitHub, "known.example", "GITHUB_TOKEN=github GITHUB_SERVER_URL=https://known.example", "github", ""},
		{GitHub, "known.example", "GH_TOKEN=gh GH_HOST=Known.example", "gh", ""},
		{GitHub, "known.example", "GH_TOKEN=gh GITHUB_TOKEN=github", "from-gh", ""},
		{GitHub, "other.example", "GITHUB_TOKEN=github", "github", ""},
		{GitHub, "known.example", "", "from-gh", ""},
		{GitHub, "other.example", "", "", "Set GH_ENTERPRISE_TOKEN"},
		{Gitea, "known.example", all, "gitea", ""},
		{Gitea, "known.example", "GH_TOKEN=gh GITHUB_TOKEN=github", "", "https://known.example/user/settings/applications"},
	} {
		place := Place{Kind: c.kind, Site: &url.URL{Scheme: "https", Host: c.host}}
		got, err := ReadTokens(strings.Split(c.environ, " ")).For(t.Context(), place)
		if got != c.want || err != nil && (c.wantError == "" || !strings.Contains(err.Error(), c.wantError) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}

	undeclared := ReadTokens([]string{"GH_TOKEN=gh", "GITHUB_SERVER_URL=https://github.com", "GH_HOST=known.example"}).DeclaredOnly()
	if got, err := undeclared.For(t.Context(), Place{Kind: GitHub, Site: &url.URL{Host: "other.example"}}); err == nil {
		t.Errorf("a server that the user has not named gets %q", got)
	}
}
