package runner

import (
	"regexp"
	"strings"
	"sync"
)

// Tally notes what the runners' closing lines say of how many tests ran. The zero value is ready for the first line.
type Tally struct{ none, some bool }

var (
	ranNone = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.Join([]string{
			`^(?:\?|ok) +\t.*\[no test(?: files|s to run)\]`, `^\t\S+\t+coverage: 0\.0%`, `^go: warning: .* matched no packages`, // go test
			`^(?:#|ℹ) pass 0$`, // node --test
			`^Ran 0 tests`,     // unittest
			`^=* ?(?:no tests ran|\d+ (?:skipped|deselected)\b.*) in [\d.]+s`,         // pytest
			`^No tests? (?:files )?(?:were )?found`, `^Tests:? +\d+ (?:skipped|todo)`, // jest, vitest and ctest
			`^0 passing`,                  // mocha
			`^test result: ok\. 0 passed`, // cargo
		}, "|"))
	})
	ranSome = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b[1-9]\d* (?:passed|passing)\b|^(?:#|ℹ) pass +[1-9]|^Ran [1-9]|^ok  \t[^\[]*(?:\[no statements\])?$|^--- PASS|^100% tests passed|"Action":"pass","Package":"[^"]*","Test"`)
	})
)

// Add reads one line that is free of escape codes.
func (t *Tally) Add(line string) {
	if t.some || !mayCount(line) {
		return
	}
	if !strings.HasPrefix(line, "\t") {
		line = strings.TrimSpace(line)
	}
	t.some = ranSome().MatchString(line)
	t.none = t.none || ranNone().MatchString(line)
}

// mayCount is a fast filter that keeps most lines from the regular expressions.
func mayCount(line string) bool {
	return strings.Contains(line, "pass") || strings.Contains(line, "test") || strings.Contains(line, "skipped") ||
		strings.Contains(line, "deselected") || hasPrefix(line, "ok  \t", "--- PASS", "go: ", "\t") || strings.Contains(line, "todo")
}

// RanNoTest reports whether a gate with this plan, and the output that was added, has tested nothing.
func (t Tally) RanNoTest(plan Plan) bool {
	startsNoTests := !plan.Has(Tests) && len(plan.UnknownTests())+len(plan.Scripts) == 0 && len(plan.Sources)+len(plan.Steps) > 0
	besideUnknownTests := plan.Has(Tests) && len(plan.UnknownTests()) > 0
	return !t.some && (startsNoTests || t.none && !besideUnknownTests)
}
