package run

import (
	"errors"
	"testing"

	"hench/internal/git"
)

func TestOutageIsNoRefusal(t *testing.T) {
	for stderr, want := range map[string]bool{
		"fatal: could not read Username for 'https://example.com': terminal prompts disabled":                true,
		"git@example.com: Permission denied (publickey).\nfatal: Could not read from remote repository.":     true,
		"fatal: repository 'https://example.com/a/b.git/' not found":                                         true,
		"fatal: unable to access 'https://example.com/a/b.git/': The requested URL returned error: 403":      true,
		"fatal: unable to access 'https://example.com/a/b.git/': The requested URL returned error: 503":      false,
		"fatal: unable to access 'https://example.com/a/b.git/': Could not resolve host: example.com":        false,
		"ssh: connect to host example.com port 22: Connection timed out\nfatal: Could not read from remote.": false,
	} {
		if got := isLastingRefusal(&git.Error{Stderr: stderr, Err: errors.New("exit 128")}); got != want {
			t.Errorf("%q is a refusal: %t", stderr, got)
		}
	}
}

func TestHostOfRemote(t *testing.T) {
	for address, want := range map[string]string{
		"https://me:pw@example.com:8443/a/b.git": "example.com:8443", "ssh://git@example.com:22/a/b": "example.com", "git@example.com:a/b.git": "example.com",
		"/srv/a.git": "", "../a:b": "", `C:\a`: "", "file:///srv/a.git": "",
	} {
		if got := hostOf(address); got != want {
			t.Errorf("the host of %q is %q, want %q", address, got, want)
		}
	}
}
