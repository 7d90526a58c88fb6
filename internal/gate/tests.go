package gate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hench/internal/gate/runner"
	"hench/internal/proc"
)

// maxOutput bounds what is read of one runner's output.
const maxOutput = 256 << 20

// Tests holds the result of each test in one run.
type Tests struct {
	Results  []runner.Result
	TimedOut bool
	Duration time.Duration
	// Blind is the text of a step that failed without a result for any test.
	// If it is set, more may have failed than Results shows.
	Blind string
	// Digest is set if the results were read from a digest, and so have no output of their own.
	Digest string
}

// RunTests runs a plan step by step, in place of the spec's command. The repo's files are in the folder root.
// A step that fails and names no test gets a result of its own.
func RunTests(ctx context.Context, processes proc.Runner, spec Spec, plan runner.Plan, root string) (Tests, error) {
	reports, err := os.MkdirTemp("", "hench-tests-")
	if err != nil {
		return Tests{}, fmt.Errorf("make a folder for the tests' reports: %w", err)
	}
	defer func() { _ = os.RemoveAll(reports) }()

	var tests Tests
	for i, step := range plan.Steps {
		report := filepath.Join(reports, fmt.Sprint(i))
		var output boundedText
		one := spec
		one.Command = step.Command(report)
		one.Log = io.MultiWriter(&output, &optionalLog{spec.Log})
		if spec.Timeout > 0 {
			one.Timeout = max(spec.Timeout-tests.Duration, time.Millisecond)
		}
		ran, err := Run(ctx, processes, one)
		tests.Duration += ran.Duration
		if tests.TimedOut = ran.TimedOut; err != nil || ran.TimedOut {
			return tests, err
		}
		var results []runner.Result
		if step.Kind == runner.Tests {
			results = step.Results(output.String(), readReport(report), root)
		}
		tests.Results = slices.Concat(tests.Results, results, ownResults(step, ran, results, root))
		if step.Kind != runner.Lint && !ran.Passed && len(results) == 0 {
			tests.Blind = step.Text
		}
		if step.Kind == runner.Unknown && !ran.Passed {
			break // what follows may need what it builds
		}
	}
	return tests, nil
}

// readReport returns the report that a runner wrote, or "" if it wrote no regular file.
func readReport(path string) string {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxOutput {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

// ownResults returns results for a step whose failure is not explained by a failed test.
func ownResults(step runner.Step, ran Result, results []runner.Result, root string) []runner.Result {
	// A narrowed run may fail only because its few tests miss a threshold for coverage.
	isExplained := slices.ContainsFunc(results, isFailure) || step.IsNarrowed() && len(results) > 0
	switch {
	case ran.Passed || isExplained:
		return nil
	case step.Kind == runner.Lint:
		var complaints []runner.Result
		for line := range strings.Lines(strings.ReplaceAll(ran.Digest, root, "")) {
			complaints = append(complaints, runner.Result{Suite: step.Text, Name: withoutNumbers(line), Status: runner.Failed, Output: line, IsComplaint: true})
		}
		return append(complaints, runner.Result{Suite: step.Text, Status: runner.Failed})
	case len(results) > 0:
		return []runner.Result{{Suite: step.Text, Status: runner.Failed, Output: ran.Digest}}
	default:
		return []runner.Result{{Suite: step.Text, Status: runner.Broken, Output: ran.Digest}}
	}
}

func isFailure(r runner.Result) bool { return r.Status.IsFailure() }

// Failures lists the results that would fail a gate.
func (t Tests) Failures() []runner.Result {
	return slices.DeleteFunc(slices.Clone(t.Results), func(r runner.Result) bool { return !isFailure(r) })
}

// RanAny reports whether there is any result but a skip.
func (t Tests) RanAny() bool {
	return slices.ContainsFunc(t.Results, func(r runner.Result) bool { return r.Status != runner.Skipped })
}

// Statuses returns each test's status by its ID. Tests that share an ID get the worst of their statuses.
func (t Tests) Statuses() map[string]runner.Status {
	statuses := make(map[string]runner.Status, len(t.Results))
	for _, r := range t.Results {
		statuses[r.ID()] = max(statuses[r.ID()], r.Status)
	}
	return statuses
}

// NewFailures lists the failures that another run does not have. It compares counts, since tests may share an ID.
func (t Tests) NewFailures(other Tests) []runner.Result {
	known := map[string]int{}
	for _, r := range other.Failures() {
		known[r.ID()]++
	}
	return slices.DeleteFunc(t.Failures(), func(r runner.Result) bool {
		known[r.ID()]--
		return known[r.ID()] >= 0
	})
}

// MissingFrom lists the tests that ran here and not in another run.
// A test that has moved, or has lost one of its cases, is not missing.
func (t Tests) MissingFrom(other Tests) []runner.Result {
	ran := map[string]int{}
	for _, r := range other.functions() {
		ran[r.Name]++
	}
	return slices.DeleteFunc(t.functions(), func(r runner.Result) bool {
		ran[r.Name]--
		return ran[r.Name] >= 0
	})
}

// functions lists the tests that ran, each once however many cases it has.
func (t Tests) functions() []runner.Result {
	var functions []runner.Result
	seen := map[string]bool{}
	for _, r := range t.Results {
		if r.Name = r.Function(); r.Name != "" && r.Status != runner.Skipped && !seen[r.ID()] && !r.IsComplaint {
			seen[r.ID()] = r.Suite != "" // with no file to tell them apart, each of a name is a test of its own
			functions = append(functions, r)
		}
	}
	return functions
}

// Names joins the names of the first few tests, for a message.
func Names(tests []runner.Result) string {
	const shown = 5
	var names []string
	for _, r := range tests[:min(len(tests), shown)] {
		names = append(names, clip(cmp.Or(r.Name, r.Suite)))
	}
	if len(tests) > shown {
		names = append(names, fmt.Sprintf("%d more", len(tests)-shown))
	}
	return strings.Join(names, ", ")
}

// Explain returns a digest of the given failures of this run.
func (t Tests) Explain(failures []runner.Result) string {
	if t.Digest != "" {
		return t.Digest
	}
	var digest Digest
	for _, r := range failures {
		fmt.Fprintf(&digest, "FAIL: %s\n%s\n", r.ID(), strings.TrimRight(r.Output, "\n"))
	}
	return digest.String()
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	b.Builder.Write(p[:min(len(p), maxOutput-b.Len())])
	return len(p), nil
}
