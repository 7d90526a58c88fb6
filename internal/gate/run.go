// Package gate finds a project's test command, runs it, and says why it failed.
package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"hench/internal/gate/runner"
	"hench/internal/proc"
)

// Spec describes one run of the gate.
type Spec struct {
	Command string // a shell command line
	Dir     string
	Env     []string      // KEY=value, laid over hench's own environment
	Timeout time.Duration // 0 leaves that to the context
	Log     io.Writer     // gets the whole output; may be nil, and its errors are ignored
}

// Result is the gate's verdict. At most one of its three flags is set.
type Result struct {
	Passed      bool
	CannotStart bool // the command or its test tool is missing
	TimedOut    bool
	ExitCode    int // -1 if the command did not exit by itself
	Duration    time.Duration
	Digest      string // empty after a pass
	// Selected and Failed are the suites that the project's script names in its "test-gate:" lines.
	Selected, Failed []string
	Tally            runner.Tally
}

// Run runs the gate, with CI=true unless CI is set, so that watch modes end.
// A failing gate is a result; the error is for a cancellation or a broken runner.
func Run(ctx context.Context, processes proc.Runner, spec Spec) (Result, error) {
	// A shell would call an empty command a success.
	if strings.TrimSpace(spec.Command) == "" {
		return Result{CannotStart: true, ExitCode: -1, Digest: "the gate command is empty"}, nil
	}
	env := spec.Env
	if _, set := os.LookupEnv("CI"); !set {
		env = slices.Concat([]string{"CI=true"}, env)
	}
	out := &output{log: optionalLog{spec.Log}}
	start := time.Now()
	err := processes.Run(ctx, proc.Command{
		Args: proc.Shell(spec.Command), Dir: spec.Dir, Env: env,
		Stdout: out, Stderr: out, Timeout: spec.Timeout,
	})
	out.suites.read(out.suites.tail)
	result := Result{ExitCode: -1, Duration: time.Since(start), Selected: out.suites.selected, Failed: out.suites.failed, Tally: out.digest.tally}

	exit, exited := errors.AsType[*proc.ExitError](err)
	_, notStarted := errors.AsType[*proc.StartError](err)
	switch {
	case err == nil:
		result.Passed = true
		result.ExitCode = 0
		return result, nil
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case exited:
		result.ExitCode = exit.Code
		result.CannotStart = toolIsMissing(exit.Code, &out.digest)
	case notStarted:
		result.CannotStart = true
		_, _ = fmt.Fprintln(&out.digest, err)
	case errors.Is(err, proc.ErrTimeout):
		result.TimedOut = true
		_, _ = fmt.Fprintf(&out.digest, "\n(the gate was stopped after %v)\n", spec.Timeout)
	default:
		return result, fmt.Errorf("run the gate: %w", err)
	}
	result.Digest = out.digest.String()
	return result, nil
}

// output takes all that the gate prints.
type output struct {
	digest Digest
	suites suiteLines
	log    optionalLog
}

func (o *output) Write(p []byte) (int, error) {
	_, _ = o.log.Write(p)
	_, _ = o.suites.Write(p)
	return o.digest.Write(p)
}

// optionalLog writes to Spec.Log, if there is one, until a write fails. Its own Write never fails.
type optionalLog struct{ to io.Writer }

func (l *optionalLog) Write(p []byte) (int, error) {
	if l.to != nil {
		if _, err := l.to.Write(p); err != nil {
			l.to = nil
		}
	}
	return len(p), nil
}
