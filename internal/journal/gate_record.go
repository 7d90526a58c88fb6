package journal

import (
	"slices"
	"strings"
)

// TestGate is the gate's verdict on an attempt. After a re-run that passed, the
// top-level fields describe the re-run.
type TestGate struct {
	Ran             bool     `json:"ran"`
	Passed          bool     `json:"passed"`
	Command         string   `json:"command,omitempty"`      // the gate's command
	Base            string   `json:"base,omitempty"`         // the commit that {base} in the command stood for
	Suites          []string `json:"suites,omitempty"`       // the labels in the gate's line `test-gate: selected-suites=`
	FailedSuites    []string `json:"failedSuites,omitempty"` // the labels in the gate's line `test-gate: failed-suites=`
	TotalDurationMs int64    `json:"totalDurationMs"`
	FailureDigest   string   `json:"failureDigest,omitempty"` // the telling part of the output, in at most 8,000 bytes
	Error           string   `json:"error,omitempty"`         // why the gate gave no verdict, such as a timeout
	SkipReason      string   `json:"skipReason,omitempty"`    // why the work landed without a pass
	KnownFailures   int      `json:"knownFailures,omitempty"` // the number of tests that failed as they do without the work
	RanNoTest       bool     `json:"ranNoTest,omitempty"`     // the gate passed without running a test
	// Batch counts the commits that were tested together, if there were several. The gate ran on the last of them.
	Batch int `json:"batch,omitempty"`
	// Rewritten lists the files that the gate changed, and that the commit
	// holds in their changed form.
	Rewritten []string `json:"rewritten,omitempty"`

	// Flaky says that the gate passed only when it was run again.
	Flaky        bool          `json:"flaky,omitempty"`
	FlakyRerun   []FlakySuite  `json:"flakyRerun,omitempty"`
	FirstAttempt *FirstAttempt `json:"firstAttempt,omitempty"`
	Rerun        *Rerun        `json:"rerun,omitempty"`
	RerunSkipped string        `json:"rerunSkipped,omitempty"` // why a failed gate was not run again
}

// FlakySuite is a suite that failed and then passed.
type FlakySuite struct {
	Suite        string `json:"suite"` // the suite's label, or `all` if the gate named none
	FirstFailure string `json:"firstFailure"`
}

// FirstAttempt is the verdict of a gate that was then run again.
type FirstAttempt struct {
	Command         string   `json:"command"`
	TotalDurationMs int64    `json:"totalDurationMs"`
	FailedSuites    []string `json:"failedSuites,omitempty"`
	Suites          []string `json:"suites,omitempty"`
	FailureDigest   string   `json:"failureDigest"`
}

// Rerun is the second run of a gate.
type Rerun struct {
	Command         string   `json:"command"`
	Suites          []string `json:"suites,omitempty"`
	Passed          bool     `json:"passed"`
	TotalDurationMs int64    `json:"totalDurationMs"`
	Error           string   `json:"error,omitempty"`
}

// wholeGate stands for the suite of a runner that names none.
const wholeGate = "all"

// Add records one run of the gate.
func (g *TestGate) Add(run GateRun) {
	var noVerdict string
	if run.TimedOut {
		noVerdict = "timed out"
	}
	if run.Rerun {
		if g.FirstAttempt == nil {
			g.FirstAttempt = &FirstAttempt{g.Command, g.TotalDurationMs, g.FailedSuites, g.Suites, g.FailureDigest}
		}
		g.Rerun = &Rerun{run.Command, g.FirstAttempt.FailedSuites, run.Passed, run.DurationMs, noVerdict}
		if !run.Passed {
			return
		}
		g.Flaky = true
		g.FlakyRerun = g.FirstAttempt.flakySuites()
	}
	g.Ran = true
	g.Passed = run.Passed
	g.Command = run.Command
	g.TotalDurationMs = run.DurationMs
	g.FailedSuites = run.Failed
	g.FailureDigest = run.Digest
	g.Error = noVerdict
	g.KnownFailures = run.KnownFailures
	g.RanNoTest = run.RanNoTest
	if run.Selected != nil {
		g.Suites = run.Selected
	}
}

func (f *FirstAttempt) flakySuites() []FlakySuite {
	suites := f.FailedSuites
	if len(suites) == 0 {
		suites = []string{wholeGate}
	}
	lines := slices.DeleteFunc(strings.Split(f.FailureDigest, "\n"), func(line string) bool {
		return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "test-gate: ")
	})
	lines = append(lines, "it failed with no output")
	var flaky []FlakySuite
	for _, suite := range suites {
		// The best line is a failure that names the suite, then any failure, then the first.
		best := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "FAIL") && strings.Contains(line, suite) })
		if best < 0 {
			best = slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "FAIL") })
		}
		flaky = append(flaky, FlakySuite{suite, strings.TrimSpace(lines[max(best, 0)])})
	}
	return flaky
}

// GateOnlyRetry marks an attempt that called no agent, and took its work from an earlier one.
type GateOnlyRetry struct {
	SourceRunID string   `json:"sourceRunId"` // the id of the earlier attempt
	Base        string   `json:"base"`        // the commit that {base} in the gate's command stood for
	Commits     []string `json:"commits"`     // the shelf that held the work
}
