package remote

import (
	"fmt"
	"strings"
	"testing"
)

// addresses has each URL's site, owner and name, or "" for one that is refused.
var addresses = map[string]string{
	"https://github.com/acme/app.git":                 "https://github.com acme app",
	"https://GitHub.com:443/Acme/app.js/":             "https://github.com Acme app.js",
	"https://me:hunter2@forge.example/acme/app.git/":  "https://forge.example acme app",
	"http://forge.example:3000/tools/gitea/acme/app":  "http://forge.example:3000/tools/gitea acme app",
	"http://[::1]:3000/acme/.profile":                 "http://[::1]:3000 acme .profile",
	"ssh://git@forge.example:2222/acme/app.git":       "https://forge.example acme app",
	"git+ssh://git@[::1]:22/acme/app":                 "https://[::1] acme app",
	"git@github.com:acme/app.git":                     "https://github.com acme app",
	"work:/acme/app":                                  "https://work acme app",
	"git@[::1]:acme/app":                              "https://[::1] acme app",
	"":                                                "",
	"/srv/git/acme/app.git":                           "",
	"../acme:x/app":                                   "",
	"C:/acme/app":                                     "",
	"file:///acme/app":                                "",
	"git://forge.example/acme/app":                    "",
	"ext::ssh acme/app":                               "",
	"ssh://-oProxyCommand=x/acme/app":                 "",
	"-G:acme/app":                                     "",
	"https://forge.example/app.git":                   "",
	"https://forge.example/acme/../app":               "",
	"https://forge.example/acme/app?token=hunter2":    "",
	"https://me:hunter2/x@forge.example/acme/app.git": "",
	"https://me:12/hunter2@forge.example/acme/app":    "",
	"me:hunter2@forge.example:acme/app":               "",
}

func TestParseAddress(t *testing.T) {
	for remoteURL, want := range addresses {
		got := ""
		a, err := parseAddress(remoteURL)
		if err == nil {
			got = fmt.Sprint(a.site, " ", a.owner, " ", a.name)
		}
		if got != want || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%q gave %q, want %q: %v", remoteURL, got, want, err)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	for remoteURL := range addresses {
		f.Add(remoteURL)
	}
	f.Fuzz(func(t *testing.T, remoteURL string) {
		a, err := parseAddress(remoteURL)
		if err != nil {
			return
		}
		plain := fmt.Sprintf("%s/%s/%s.git", a.site, a.owner, a.name)
		if strings.ContainsAny(plain, "@?# \n") || strings.Contains(plain, "/../") || strings.HasPrefix(a.site.Host, "-") {
			t.Errorf("%q gave %q", remoteURL, plain)
		}
		if a.site.Scheme != "https" && !strings.HasPrefix(strings.ToLower(remoteURL), "http://") {
			t.Errorf("%q gave a site that is not HTTPS: %s", remoteURL, a.site)
		}
		if again, err := parseAddress(plain); err != nil || *again.site != *a.site || again.owner != a.owner || again.name != a.name {
			t.Errorf("%q gave %q, which reads as %+v: %v", remoteURL, plain, again, err)
		}
	})
}
