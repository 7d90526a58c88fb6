package run

import (
	"strings"
	"testing"
)

// The path of a remote never changes its host, which decides where a token may go.
func FuzzHostOf(f *testing.F) {
	f.Add("owner/repo.git")
	f.Add("me@other.example:repo")
	f.Fuzz(func(t *testing.T, path string) {
		if got := hostOf("https://forge.example/" + path); got != "forge.example" && got != "" {
			t.Errorf("the host of a URL with the path %q is %q", path, got)
		}
		if strings.Contains(":"+path, "://") {
			return
		}
		if got := hostOf("git@forge.example:" + path); got != "forge.example" {
			t.Errorf("the host of an scp-style address with the path %q is %q", path, got)
		}
		if got := hostOf("/" + path); got != "" {
			t.Errorf("the folder %q has the host %q", "/"+path, got)
		}
	})
}
