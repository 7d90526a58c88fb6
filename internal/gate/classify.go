package gate

import "strings"

const digits = "0123456789"

// role is what a line of test output says.
type role int

const (
	noise       role = iota
	testPassed       // worth nothing, whatever words the test's name has
	suitePassed      // a package or file passed
	summary          // counts, or a failed package
	failure          // names a failed test or file
	cause            // a test tool's account of a failure, a panic or a compiler's error
	assertion        // reads like a cause, but a passing test may print it too
	suspect          // mentions an error
)

// class is a line's role, and the block that it starts.
type class struct {
	role   role
	extent extent
	before int // lines of context
	after  int // for the extent "following"
}

// classify sees every line of output, so it uses no regular expression,
// and most lines cost it one switch and one pass.
func classify(text string) class {
	indent := indentOf(text)
	text = text[indent:]
	if len(text) < 4 {
		return class{}
	}
	if c := classifyByStart(text, indent); c.role != noise {
		return c
	}
	if hasTelltale(text) {
		return classifyByWords(text)
	}
	if indent == 0 && startsWithPosition(text) {
		return class{role: cause, extent: indented}
	}
	return class{}
}

// classifyByStart knows the forms of particular tools.
func classifyByStart(text string, indent int) class {
	switch text[0] {
	case '-': // go test, cargo test
		switch {
		case hasPrefix(text, "--- FAIL"):
			return class{role: failure, extent: indented}
		case hasPrefix(text, "--- PASS", "--- SKIP"):
			return class{role: testPassed}
		}
	case '=': // go test, pytest
		switch {
		case hasPrefix(text, "=== RUN", "=== CONT", "=== NAME", "=== PAUSE"):
			return class{role: testPassed}
		case hasPrefix(strings.TrimLeft(text, "="), " ") && isCount(strings.Trim(text, "= ")):
			return class{role: summary}
		}
	case '_': // pytest's heading for a failure
		if hasPrefix(strings.TrimLeft(text, "_"), " ") && strings.HasSuffix(text, "_") && !hasPrefix(text, "_ _") {
			return class{role: cause, extent: following}
		}
	case '#': // TAP
		return classifyCounter(text[1:])
	case 'E':
		switch {
		case indent == 0 && hasPrefix(text, "E  "):
			return class{role: cause, extent: pytestErrors, before: 3}
		case hasPrefix(text, "ERROR ", "ERROR: ") && (strings.Contains(text, ".py::") || hasPrefix(text[6:], "test", " test")):
			return class{role: failure, extent: following, after: 2}
		}
	case 'F':
		return classifyFail(text)
	case 'P':
		if hasPrefix(text, "PASS ", "PASS:", "PASSED ") {
			return class{role: suitePassed}
		}
	case 'R': // unittest
		if hasPrefix(text, "Ran ") && strings.Contains(text, " test") {
			return class{role: summary}
		}
	case 'T':
		switch {
		case hasPrefix(text, "Traceback (most recent"):
			return class{role: assertion, extent: traceback, before: 2}
		case hasPrefix(text, "Tests:", "Tests  ", "Test Suites:", "Test Files "): // jest, vitest
			return class{role: summary}
		}
	case 'W':
		if hasPrefix(text, "WARNING: DATA RACE") {
			return class{role: cause, extent: following, after: 16}
		}
	case 'e', 'f', 'p':
		if hasPrefix(text, "error[E", "panic: ", "fatal error: ") {
			return class{role: cause, extent: following, after: 16}
		}
	case 'n': // TAP
		if hasPrefix(text, "not ok") && !strings.Contains(text, "# TODO") {
			return class{role: failure, extent: indented}
		}
	case 'o': // go test, TAP
		switch {
		case hasPrefix(text, "ok  \t"):
			return class{role: suitePassed}
		case hasPrefix(text, "ok "):
			return class{role: testPassed}
		}
	case 't':
		return classifyCargo(text)
	case '1', '2', '3', '4', '5', '6', '7', '8', '9', '0':
		switch {
		case isCount(text):
			return class{role: summary}
		case indent > 0 && hasPrefix(strings.TrimLeft(text, digits), ") "): // mocha
			return class{role: failure, extent: following, after: 16}
		}
	default:
		if text[0] >= 0x80 {
			return classifySymbol(text)
		}
	}
	return class{}
}

func classifyFail(text string) class {
	switch {
	case text == "FAIL": // go test says this after each package and at the end
		return class{role: summary}
	case hasPrefix(text, "FAIL\t", "FAILED ("): // a Go package; unittest's count
		return class{role: summary}
	case hasPrefix(text, "FAIL  "): // vitest, above the assertion
		return class{role: failure, extent: following, after: 20}
	case hasPrefix(text, "FAILED ") && strings.Contains(text, "::"), // pytest's closing list
		hasPrefix(text, "FAIL ") && (strings.Contains(text, ".test.") || strings.Contains(text, ".spec.")): // jest
		return class{role: failure}
	case hasPrefix(text, "FAIL"):
		return class{role: failure, extent: following, before: 2, after: 5}
	}
	return class{}
}

func classifyCargo(text string) class {
	switch {
	case hasPrefix(text, "thread '") && strings.Contains(text, "panicked at"):
		return class{role: cause, extent: following, after: 8}
	case !hasPrefix(text, "test "):
		return class{}
	case hasPrefix(text, "test result: ok"):
		return class{role: suitePassed}
	case hasPrefix(text, "test result: "):
		return class{role: summary}
	case strings.HasSuffix(text, "... FAILED"):
		return class{role: failure}
	case strings.HasSuffix(text, "... ok"):
		return class{role: testPassed}
	}
	return class{}
}

func classifySymbol(text string) class {
	switch {
	case hasPrefix(text, "✓", "✔", "√", "● Console"):
		return class{role: testPassed}
	case hasPrefix(text, "✕", "×"): // jest and vitest explain these further down
		return class{role: failure}
	case hasPrefix(text, "●", "✖", "✗", "✘", "❌"):
		return class{role: failure, extent: indented}
	case hasPrefix(text, "❯") && strings.Contains(text, " failed)"): // a file of vitest's
		return class{role: summary}
	case hasPrefix(text, "ℹ"):
		return classifyCounter(text[len("ℹ"):])
	}
	return class{}
}

// classifyCounter reads what follows the mark in node's closing lines.
func classifyCounter(text string) class {
	switch {
	case hasPrefix(text, " tests ", " pass ", " fail ", " cancelled "):
		return class{role: summary}
	case hasPrefix(text, " Subtest: "):
		return class{role: testPassed}
	}
	return class{}
}

// isCount recognises "3 failed, 1 passed in 2s" and its like.
func isCount(text string) bool {
	rest := strings.TrimLeft(text, digits)
	return rest != text && hasPrefix(rest, " passed", " failed", " passing", " failing", " error", " tests,", " examples,")
}

// hasTelltale looks, in either case, for "err", "fai", "exp", "exc", "ass" and "wan",
// one of which is in every word that classifyByWords acts on.
func hasTelltale(text string) bool {
	var window uint32
	for i := range len(text) {
		window = (window<<8 | uint32(text[i]|0x20)) & 0xffffff
		switch window {
		case 'e'<<16 | 'r'<<8 | 'r', 'f'<<16 | 'a'<<8 | 'i', 'e'<<16 | 'x'<<8 | 'p',
			'e'<<16 | 'x'<<8 | 'c', 'a'<<16 | 's'<<8 | 's', 'w'<<16 | 'a'<<8 | 'n':
			return true
		}
	}
	return false
}

// classifyByWords is for the output of scripts and of tools whose forms are not known.
func classifyByWords(text string) class {
	lower := strings.ToLower(text)
	has := func(word string) bool { return strings.Contains(lower, word) }
	switch {
	case strings.Contains(text, " PASSED"):
		return class{role: testPassed}
	case startsWithPosition(text), strings.Contains(text, ": error TS"):
		return class{role: cause, extent: indented}
	case has("assertionerror"), has("assert") && has("failed"),
		(has("expected") && !has("unexpected") || has("want")) && (has("got ") || has("got:") || has("actual") || has("received")):
		return class{role: assertion, extent: following, before: 1, after: 12}
	case strings.Contains(text, "FAIL") && (has("test") || has("[fail")):
		return class{role: failure, extent: indented}
	case has("error"), has("exception"), has("failed"), has("failure"), strings.Contains(text, "FAIL"):
		return class{role: suspect, extent: following, before: 1, after: 4}
	}
	return class{}
}

// startsWithPosition recognises "file.ext:line:column: " from a compiler or linter, warnings aside.
func startsWithPosition(text string) bool {
	file, rest, _ := strings.Cut(text, ":")
	for range 2 {
		after := strings.TrimLeft(rest, digits)
		if after == rest || !strings.HasPrefix(after, ":") {
			return false
		}
		rest = after[1:]
	}
	return strings.Contains(file, ".") && !strings.Contains(file, " ") && !hasPrefix(rest, " warning", " note")
}
