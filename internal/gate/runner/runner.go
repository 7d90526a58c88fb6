// Package runner holds all that hench knows of test runners: which files are their tests, how a gate's
// command starts them, how to run some of the tests, and how to read what they print. It starts no process.
package runner

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"hench/internal/shell"
)

// tool is one test runner. Its paths are from the folder in which it runs.
type tool interface {
	// starts returns how many of a command's words name the tool, or 0 if they name another.
	starts(words []string) int
	// pick returns what the call must run to cover a target. It reports false if the call does not run that target.
	pick(c call, t Target) (Target, bool)
	// arguments returns the arguments that replace the call's own, so that it runs the targets and reports each result.
	// With no targets it runs all its tests. The tool may be told to write to the file report.
	arguments(c call, targets []Target, report string) []string
	read(output, report string) []Result
}

func tools() []tool {
	return []tool{goTest{}, cargo{}, pytest{}, unittest{}, jest{}, vitest{}, mocha{}, nodeTest{}}
}

// Target is some tests to run. The zero value is all of them.
type Target struct {
	File  string   // a file of tests, or one that tests use
	Tests []string // those in the file; none is all
	// Shared says that the file affects every test in its process.
	Shared bool
}

// Result is the outcome of one test.
type Result struct {
	Suite  string // its package, module or file
	Name   string // empty for a result of the whole suite
	Status Status
	Output string // of a failure
	// IsComplaint says that the result is a line of a linter's output. Unlike a test, it disappears when it is fixed.
	IsComplaint bool
}

// outputs collects the lines of each result's Output, by the result's index.
// Appending to Output itself would copy it for every line.
type outputs map[int][]string

func (o outputs) add(result int, line string) { o[result] = append(o[result], line) }

// attach sets the Output of the results that have lines, and returns the results.
func (o outputs) attach(results []Result) []Result {
	for i, lines := range o {
		results[i].Output = strings.Join(lines, "")
	}
	return results
}

// Status is the verdict on a test.
type Status int

// The statuses, the worst last.
const (
	Skipped Status = iota
	Passed
	Failed
	Broken // it did not compile or load
)

// IsFailure reports whether the status would fail a gate.
func (s Status) IsFailure() bool { return s >= Failed }

// ID returns a name for the test that is the same in every run.
func (r Result) ID() string { return strings.TrimSpace(r.Suite + " " + r.Name) }

// Function returns the test's name without the suffix of a subtest or a parameter.
func (r Result) Function() string {
	if end := strings.IndexAny(r.Name, " /["); end > 0 && r.Name[end] != ' ' && hasPrefix(r.Name, "Test", "Fuzz", "test") {
		return r.Name[:end]
	}
	return r.Name
}

// call is one invocation of a tool.
type call struct {
	tool    tool
	program []word // up to the tool's own arguments
	args    []word
	files   fs.FS // the folder in which it runs
}

func (c call) has(name string) bool {
	_, err := fs.Stat(c.files, path.Clean(name))
	return err == nil
}

// option is a flag with its value, or an operand.
type option struct {
	flag  string // empty for an operand
	words []word
}

// options groups the arguments, given the flags that take the next word for their value.
func (c call) options(valued string) []option {
	takeValue := strings.Fields(valued)
	var options []option
	for args := c.args; len(args) > 0; {
		flag, _, joined := strings.Cut(args[0].value, "=")
		size := 1
		if !strings.HasPrefix(flag, "-") {
			flag = ""
		} else if !joined && len(args) > 1 && slices.Contains(takeValue, flag) && !strings.HasPrefix(args[1].value, "-") {
			size = 2
		}
		options = append(options, option{flag, args[:size]})
		args = args[size:]
	}
	return options
}

// without returns the options as shell words, less some flags. The flag "" stands for the operands.
func without(options []option, flags ...string) []string {
	var kept []string
	for _, o := range options {
		if !slices.Contains(flags, o.flag) {
			kept = append(kept, sources(o.words)...)
		}
	}
	return kept
}

func hasFlag(options []option, flags ...string) bool {
	return slices.ContainsFunc(options, func(o option) bool { return slices.Contains(flags, o.flag) })
}

// isNamedBy reports whether the operands select a file, by its path, a folder or a glob.
// With no operands, every file is selected.
func isNamedBy(options []option, file string) bool {
	return !hasFlag(options, "") || slices.ContainsFunc(options, func(o option) bool {
		pattern := path.Clean(o.words[0].value)
		return o.flag == "" && (pattern == "." || doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file))
	})
}

// filesOf returns the targets' files as shell words, once each.
func filesOf(targets []Target) []string {
	var files []string
	for _, t := range targets {
		files = append(files, shell.Quote("./"+t.File))
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

// testsOf returns the names of the targets' tests, or nil if any target stands for a whole file.
func testsOf(targets []Target) []string {
	var tests []string
	for _, t := range targets {
		if len(t.Tests) == 0 {
			return nil
		}
		tests = append(tests, t.Tests...)
	}
	return slices.Compact(slices.Sorted(slices.Values(tests)))
}

func startsWith(words []string, start ...string) int {
	if len(words) < len(start) || path.Base(words[0]) != start[0] || !slices.Equal(words[1:len(start)], start[1:]) {
		return 0
	}
	return len(start)
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func hasSuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
