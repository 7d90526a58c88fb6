package remote

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// address is what a remote's URL says. It holds none of that URL's credentials.
type address struct {
	// site is where the forge's pages would be. For SSH that is a guess: the same host, by HTTPS.
	site        *url.URL
	overSSH     bool
	owner, name string
}

// These errors leave out the URL, since a password could be anywhere in a URL
// that cannot be parsed.
var (
	errNotAForge = errors.New("the remote's URL is not that of a repo on a forge\n" +
		"Give the remote a URL such as https://HOST/OWNER/NAME.git or git@HOST:OWNER/NAME.git.")
	errUnreadable = errors.New("the remote's URL cannot be read\n" +
		"Check it with `git remote -v`. Signs such as / and # in a password must be percent-encoded.")
)

var (
	hostPattern    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w[\w.-]*|\[[0-9a-f:.]+\])(:\d+)?$`) })
	segmentPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.~-]+$`) })
	// scpPattern is [USER@]HOST:PATH. A host of one letter is a drive.
	scpPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[^/:]*@)?(\[[^/\]]+\]|[^/:@]{2,}):/?(.*)$`) })
)

func parseAddress(remoteURL string) (address, error) {
	if !strings.Contains(remoteURL, "://") {
		match := scpPattern().FindStringSubmatch(remoteURL)
		if match == nil {
			return address{}, errNotAForge
		}
		remoteURL = "ssh://" + match[1] + "/" + match[2]
	}
	parsed, err := url.Parse(remoteURL)
	if err != nil {
		return address{}, errUnreadable
	}

	a := address{site: &url.URL{Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host)}}
	switch parsed.Scheme {
	case "https":
		a.site.Host = strings.TrimSuffix(a.site.Host, ":443")
	case "http":
		a.site.Host = strings.TrimSuffix(a.site.Host, ":80")
	case "ssh", "git+ssh", "ssh+git":
		a.overSSH = true
		a.site.Scheme = "https"
		a.site.Host = strings.TrimSuffix(a.site.Host, ":"+parsed.Port())
	default:
		return address{}, errNotAForge
	}

	segments := strings.Split(strings.TrimSuffix(strings.Trim(parsed.Path, "/"), ".git"), "/")
	isOdd := func(segment string) bool {
		return !segmentPattern().MatchString(segment) || strings.Trim(segment, ".") == ""
	}
	if !hostPattern().MatchString(a.site.Host) || len(segments) < 2 || slices.ContainsFunc(segments, isOdd) || parsed.RawQuery != "" || parsed.Fragment != "" {
		return address{}, errNotAForge
	}
	under := len(segments) - 2
	if a.owner, a.name = segments[under], segments[under+1]; under > 0 {
		a.site.Path = "/" + strings.Join(segments[:under], "/")
	}
	return a, nil
}
