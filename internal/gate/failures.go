package gate

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"hench/internal/gate/runner"
)

// FailedTests returns the lines of a digest that name a failed test.
func FailedTests(digest string) []string {
	return linesOf(digest, runner.Failure)
}

func linesOf(digest string, roles ...runner.Role) []string {
	var lines []string
	for line := range strings.SplitSeq(digest, "\n") {
		if text := strings.TrimSpace(line); text != "" && (roles == nil || slices.Contains(roles, runner.Classify(line).Role)) {
			lines = append(lines, text)
		}
	}
	return withoutRepeats(lines)
}

// failuresIn returns the most telling lines of a digest, without what varies from run to run.
func failuresIn(digest string) []string {
	lines := FailedTests(digest)
	for _, roles := range [][]runner.Role{{runner.Cause, runner.Assertion}, {runner.Suspect}, nil} {
		if len(lines) == 0 {
			lines = linesOf(digest, roles...)
		}
	}
	for i, line := range lines {
		lines[i] = withoutNumbers(line)
	}
	return lines
}

// withoutNumbers drops the times, counts and line numbers of a line, and keeps the digits in its names.
func withoutNumbers(line string) string {
	words := strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word[0] >= '0' && word[0] <= '9' }), " ")
}

// failedPackages returns the lines of a digest that name a failed Go package.
// A package that does not build shows only there.
func failedPackages(digest string) (packages []string) {
	for _, line := range linesOf(digest, runner.Summary) {
		if strings.HasPrefix(line, "FAIL\t") {
			packages = append(packages, withoutNumbers(line))
		}
	}
	return packages
}

// absoluteFolder matches an absolute path up to its last name.
var absoluteFolder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(^|[\s"'(\[=:])(?:/|[A-Za-z]:\\)[^\s"':]*[/\\]`)
})

// Signature returns a text that is equal for digests which show the same failures: their most telling lines, sorted,
// without numbers or the folders of absolute paths. It is empty for a digest that says nothing.
func Signature(digest string) string {
	digest = absoluteFolder().ReplaceAllString(digest, "$1")
	lines := append(failuresIn(digest), failedPackages(digest)...)
	slices.Sort(lines)
	return strings.TrimSpace(strings.Join(slices.Compact(lines), "\n"))
}

// FailsAs reports whether a digest shows no failure that an earlier one lacks.
func FailsAs(digest, earlier string) bool {
	known, failures := append(failuresIn(earlier), failedPackages(earlier)...), append(failuresIn(digest), failedPackages(digest)...)
	return earlier != "" && !slices.ContainsFunc(failures, func(line string) bool { return !slices.Contains(known, line) })
}

// SharesFailure reports whether a digest shows any failure of an earlier one.
func SharesFailure(digest, earlier string) bool {
	known := failuresIn(earlier)
	return slices.ContainsFunc(failuresIn(digest), func(line string) bool { return slices.Contains(known, line) })
}
