package ui

import (
	"slices"
	"strings"

	"hench/internal/core"
)

// FromFailure returns test output from the first line that names a failed test, for a place that shows only its start.
// Short output is digested whole, so it opens with the runner's banner and the tests that passed.
// Text with no such line is returned as it is, and so is a digest of long output, which opens with the causes under a heading in brackets.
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

// Cause is why an attempt failed, with the telling part first.
func Cause(outcome core.Outcome, text string) string {
	if outcome == core.GateFailed {
		return FromFailure(text)
	}
	return text
}

func namesFailure(line string) bool {
	if strings.HasPrefix(line, "FAILED ") || strings.HasPrefix(line, "ERROR ") { // pytest's closing list
		return strings.Contains(line, ".py")
	}
	marks := []string{"--- FAIL: ", "FAIL: ", "FAIL  ", "not ok ", "✖ ", "✘ "}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(line, mark) })
}
