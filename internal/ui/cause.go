package ui

import (
	"slices"
	"strings"

	"hench/internal/core"
)

// FromFailure drops the test output before the first line that names a failed
// test, for a place that shows only the start. That matters for short output,
// which a digest keeps whole, with the runner's banner and the tests that
// passed.
//
// Text with no such line is returned unchanged. So is a digest of long output,
// which starts with the causes under a heading in brackets.
func FromFailure(digest string) string {
	if heading, _, _ := strings.Cut(digest, "\n"); strings.HasPrefix(heading, "[") && strings.HasSuffix(heading, "]") {
		return digest
	}
	start := 0
	for line := range strings.Lines(digest) {
		if namesFailure(strings.TrimSpace(line)) {
			return digest[start:]
		}
		start += len(line)
	}
	return digest
}

// Cause returns why an attempt failed, starting at the part that names the
// failure.
func Cause(outcome core.Outcome, text string) string {
	if outcome == core.GateFailed {
		return FromFailure(text)
	}
	return text
}

func namesFailure(line string) bool {
	if strings.HasPrefix(line, "FAILED ") || strings.HasPrefix(line, "ERROR ") { // This is pytest's closing list.
		return strings.Contains(line, ".py")
	}
	marks := []string{"--- FAIL: ", "FAIL: ", "FAIL  ", "not ok ", "✖ ", "✘ "}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(line, mark) })
}
