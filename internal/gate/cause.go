package gate

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hench/internal/gate/runner"
)

var (
	// sourceError matches an error that a compiler, a type checker or a linter finds at a place in a file.
	sourceError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:vet: )?[^\s:]+\.\w+(?::\d+:\d+: (?:[^wn]|w[^a]|no[^t])|\(\d+,\d+\): error |:\d+:\d+ - error )|^error\[E\d+\]|^\s+--> \S+:\d+:\d+$`)
	})
	formatError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)code style issues found|would reformat|^Diff in \S+|^✖ \d+ problems? \([1-9]`)
	})
	// outsideError matches what a compiler also reports at a place in a file, though the cause is elsewhere.
	outsideError = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)dial tcp|i/o timeout|no space left|signal: killed|failed to download|connection refused|ECONNREFUSED`)
	})
	buildFailed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(?:build|setup) failed\]|could not compile`) })
	busyError   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)address already in use|EADDRINUSE|port (?:\d+ )?is already (?:allocated|in use)|database is locked`)
	})
)

// IsCertain reports whether a digest shows an error of a compiler, a linter
// or a formatter, which a second run would only repeat.
// The list changed holds the files that the work under test changes.
func IsCertain(digest string, plan runner.Plan, changed []string) bool {
	testsFailed := len(linesOf(digest, runner.Failure, runner.Summary)) > 0
	testsBegan := testsFailed || len(linesOf(digest, runner.TestPassed, runner.SuitePassed)) > 0
	switch {
	case outsideError().MatchString(digest), SaysBusy(digest):
		return false
	case formatError().MatchString(digest):
		return true
	case sourceError().MatchString(digest):
		return !testsFailed || buildFailed().MatchString(digest)
	default: // a linter may only name the file, and a runner that fails in its set-up has begun no test either
		namesWork := slices.ContainsFunc(changed, func(file string) bool { return strings.Contains(digest, path.Base(file)) })
		return !testsBegan && plan.StartsWithLint() && namesWork
	}
}

// SaysBusy reports whether a digest says that a port or a database was in use.
func SaysBusy(digest string) bool { return busyError().MatchString(digest) }
