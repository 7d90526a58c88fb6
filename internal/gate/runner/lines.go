package runner

import "strings"

const digits = "0123456789"

// Role is what a line of test output says.
type Role int

// The roles.
const (
	Noise       Role = iota
	TestPassed       // worth nothing, whatever words the test's name has
	SuitePassed      // a package or file passed
	Summary          // counts, or a failed package
	Failure          // names a failed test or file
	Cause            // a test tool's account of a failure, a panic or a compiler's error
	Assertion        // reads like a cause, but a passing test may print it too
	Suspect          // mentions an error
)

// Extent says which of the lines after a block's first belong to it.
type Extent int

// The extents.
const (
	NoBlock      Extent = iota
	Indented            // those indented deeper
	Traceback           // the same, and the line that ends them
	PytestErrors        // those marked "E", and the location that ends them
	Following           // the next few, unless they say something else
)

// Class is a line's role, and the extent of the block that the line starts.
type Class struct {
	Role   Role
	Extent Extent
	Before int // lines of context
	After  int // for the extent Following
}

// Classify returns the class of a line that is free of escape codes.
// It runs on every line of output, so it uses no regular expression.
func Classify(text string) Class {
	indent := len(text) - len(strings.TrimLeft(text, " \t"))
	text = text[indent:]
	if len(text) < 4 {
		return Class{}
	}
	if c := classifyByStart(text, indent); c.Role != Noise {
		return c
	}
	if hasErrorWord(text) {
		return classifyByWords(text)
	}
	if indent == 0 && startsWithPosition(text) {
		return Class{Role: Cause, Extent: Indented}
	}
	return Class{}
}

// classifyByStart recognises the lines of particular tools by their first characters.
func classifyByStart(text string, indent int) Class {
	switch text[0] {
	case '-': // go test, cargo test
		switch {
		case hasPrefix(text, "--- FAIL"):
			return Class{Role: Failure, Extent: Indented}
		case hasPrefix(text, "--- PASS", "--- SKIP"):
			return Class{Role: TestPassed}
		}
	case '=': // go test, pytest
		switch {
		case hasPrefix(text, "=== RUN", "=== CONT", "=== NAME", "=== PAUSE"):
			return Class{Role: TestPassed}
		case hasPrefix(strings.TrimLeft(text, "="), " ") && isCount(strings.Trim(text, "= ")):
			return Class{Role: Summary}
		}
	case '_': // pytest's heading for a failure
		if hasPrefix(strings.TrimLeft(text, "_"), " ") && strings.HasSuffix(text, "_") && !hasPrefix(text, "_ _") {
			return Class{Role: Cause, Extent: Following}
		}
	case '#': // TAP
		return classifyCounter(text[1:])
	case 'E':
		switch {
		case indent == 0 && hasPrefix(text, "E  "):
			return Class{Role: Cause, Extent: PytestErrors, Before: 3}
		case hasPrefix(text, "ERROR ", "ERROR: ") && (strings.Contains(text, ".py::") || hasPrefix(text[6:], "test", " test")):
			return Class{Role: Failure, Extent: Following, After: 2}
		}
	case 'F':
		return classifyFail(text)
	case 'P':
		if hasPrefix(text, "PASS ", "PASS:", "PASSED ") {
			return Class{Role: SuitePassed}
		}
	case 'R': // unittest
		if hasPrefix(text, "Ran ") && strings.Contains(text, " test") {
			return Class{Role: Summary}
		}
	case 'T':
		switch {
		case hasPrefix(text, "Traceback (most recent"):
			return Class{Role: Assertion, Extent: Traceback, Before: 2}
		case hasPrefix(text, "Tests:", "Tests  ", "Test Suites:", "Test Files "): // jest, vitest
			return Class{Role: Summary}
		}
	case 'W':
		if hasPrefix(text, "WARNING: DATA RACE") {
			return Class{Role: Cause, Extent: Following, After: 16}
		}
	case 'e', 'f', 'p':
		if hasPrefix(text, "error[E", "panic: ", "fatal error: ") {
			return Class{Role: Cause, Extent: Following, After: 16}
		}
	case 'n': // TAP
		if hasPrefix(text, "not ok") && !strings.Contains(text, "# TODO") {
			return Class{Role: Failure, Extent: Indented}
		}
	case 'o': // go test, TAP
		switch {
		case hasPrefix(text, "ok  \t"):
			return Class{Role: SuitePassed}
		case hasPrefix(text, "ok "):
			return Class{Role: TestPassed}
		}
	case 't':
		return classifyCargo(text)
	case '1', '2', '3', '4', '5', '6', '7', '8', '9', '0':
		switch {
		case isCount(text):
			return Class{Role: Summary}
		case indent > 0 && hasPrefix(strings.TrimLeft(text, digits), ") "): // mocha
			return Class{Role: Failure, Extent: Following, After: 16}
		}
	default:
		if text[0] >= 0x80 {
			return classifySymbol(text)
		}
	}
	return Class{}
}

func classifyFail(text string) Class {
	switch {
	case text == "FAIL": // go test says this after each package and at the end
		return Class{Role: Summary}
	case hasPrefix(text, "FAIL\t", "FAILED ("): // a Go package; unittest's count
		return Class{Role: Summary}
	case hasPrefix(text, "FAIL  "): // vitest, above the assertion
		return Class{Role: Failure, Extent: Following, After: 20}
	case hasPrefix(text, "FAILED ") && strings.Contains(text, "::"), // pytest's closing list
		hasPrefix(text, "FAIL ") && (strings.Contains(text, ".test.") || strings.Contains(text, ".spec.")): // jest
		return Class{Role: Failure}
	case hasPrefix(text, "FAIL"):
		return Class{Role: Failure, Extent: Following, Before: 2, After: 5}
	}
	return Class{}
}

func classifyCargo(text string) Class {
	switch {
	case hasPrefix(text, "thread '") && strings.Contains(text, "panicked at"):
		return Class{Role: Cause, Extent: Following, After: 8}
	case !hasPrefix(text, "test "):
		return Class{}
	case hasPrefix(text, "test result: ok"):
		return Class{Role: SuitePassed}
	case hasPrefix(text, "test result: "):
		return Class{Role: Summary}
	case strings.HasSuffix(text, "... FAILED"):
		return Class{Role: Failure}
	case strings.HasSuffix(text, "... ok"):
		return Class{Role: TestPassed}
	}
	return Class{}
}

func classifySymbol(text string) Class {
	switch {
	case hasPrefix(text, "✓", "✔", "√", "● Console"):
		return Class{Role: TestPassed}
	case hasPrefix(text, "✕", "×"): // jest and vitest explain these further down
		return Class{Role: Failure}
	case hasPrefix(text, "●", "✖", "✗", "✘", "❌"):
		return Class{Role: Failure, Extent: Indented}
	case hasPrefix(text, "❯") && strings.Contains(text, " failed)"): // a file of vitest's
		return Class{Role: Summary}
	case hasPrefix(text, "ℹ"):
		return classifyCounter(text[len("ℹ"):])
	}
	return Class{}
}

// classifyCounter reads what follows the mark in node's closing lines.
func classifyCounter(text string) Class {
	switch {
	case hasPrefix(text, " tests ", " pass ", " fail ", " cancelled "):
		return Class{Role: Summary}
	case hasPrefix(text, " Subtest: "):
		return Class{Role: TestPassed}
	}
	return Class{}
}

// isCount recognises "3 failed, 1 passed in 2s" and its like.
func isCount(text string) bool {
	rest := strings.TrimLeft(text, digits)
	return rest != text && hasPrefix(rest, " passed", " failed", " passing", " failing", " error", " tests,", " examples,")
}

// hasErrorWord is a fast filter for classifyByWords.
// It looks, in any case, for "err", "fai", "exp", "exc", "ass" and "wan", one
// of which is in every word that classifyByWords acts on.
func hasErrorWord(text string) bool {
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

// classifyByWords classifies the output of scripts and unknown tools by its words.
func classifyByWords(text string) Class {
	lower := strings.ToLower(text)
	has := func(word string) bool { return strings.Contains(lower, word) }
	switch {
	case strings.Contains(text, " PASSED"):
		return Class{Role: TestPassed}
	case startsWithPosition(text), strings.Contains(text, ": error TS"):
		return Class{Role: Cause, Extent: Indented}
	case has("assertionerror"), has("assert") && has("failed"),
		(has("expected") && !has("unexpected") || has("want")) && (has("got ") || has("got:") || has("actual") || has("received")):
		return Class{Role: Assertion, Extent: Following, Before: 1, After: 12}
	case strings.Contains(text, "FAIL") && (has("test") || has("[fail")):
		return Class{Role: Failure, Extent: Indented}
	case has("error"), has("exception"), has("failed"), has("failure"), strings.Contains(text, "FAIL"):
		return Class{Role: Suspect, Extent: Following, Before: 1, After: 4}
	}
	return Class{}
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
