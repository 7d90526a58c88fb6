package revision

import (
	"strings"
	"testing"

	"hench/internal/core"
	"hench/internal/git"
)

// A revision's trailer gives back any subject, and no message names anything but a hash.
func FuzzNamed(f *testing.F) {
	f.Add("Add prices")
	f.Add("x\n" + core.RevisesTrailer + "--output=file")
	f.Fuzz(func(t *testing.T, text string) {
		if hash, _, ok := Named(git.Commit{Message: text}); ok && strings.Trim(string(hash), "0123456789abcdef") != "" {
			t.Errorf("%q names %q", text, hash)
		}
		want, _, _ := strings.Cut(text, "\n")
		hash, subject, ok := Named(git.Commit{Message: want + "\n\nBody\n\n" + core.RevisesTrailer + "4be1 " + want})
		if !ok || hash != "4be1" || subject != want {
			t.Errorf("got %q, %q, %t", hash, subject, ok)
		}
	})
}
