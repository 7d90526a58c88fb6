package agent

import (
	"slices"
	"strings"

	"hench/internal/secret"
)

// KeepEnd appends more to kept, and returns a slice that holds at least the last n bytes and at most 2n.
func KeepEnd[Text string | []byte](kept []byte, more Text, n int) []byte {
	kept = append(kept, more[max(0, len(more)-n):]...)
	if len(kept) > 2*n || len(more) > n {
		kept = slices.Delete(kept, 0, len(kept)-n)
	}
	return kept
}

// tail is a writer that keeps the end of what it is given.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	// Keep more than is shown, so that a key which straddles the cut is still recognised.
	t.kept = KeepEnd(t.kept, p, 4*tailSize)
	return len(p), nil
}

func (t *tail) text(keys *secret.Redactor) string {
	return lastBytes(keys.Replace(string(t.kept)), tailSize)
}

func lastBytes(s string, n int) string {
	return strings.TrimSpace(strings.ToValidUTF8(s[max(0, len(s)-n):], "\uFFFD"))
}
