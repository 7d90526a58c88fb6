package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/gate/runner"
	"hench/internal/git"
	"hench/internal/journal"
)

// gateCommand is the command that would be run in the slot now, or "" for none.
func (u *slotUse) gateCommand(ctx context.Context, g core.Gate) string {
	if g.Mode == core.GateAuto && g.Command == "" {
		return u.detect(ctx, u.Position().Tree)
	}
	return g.Command
}

// detect finds the test command of a tree that the slot holds.
func (u *slotUse) detect(ctx context.Context, tree git.Hash) string {
	tracked, _ := u.run.Repo.FilesInTree(context.WithoutCancel(ctx), tree, u.Project()) // the tree may lack the project's folder
	return gate.Detect(u.Dir(), tracked)
}

// WithBase fills in the commit that a gate's command calls {base}.
func WithBase(template string, base git.Hash) string {
	return strings.ReplaceAll(template, "{base}", string(base))
}

// runGate runs the gate once, and fills in the rest of run.
func (u *slotUse) runGate(ctx context.Context, run *journal.GateRun) (core.Verdict, error) {
	r := u.run
	r.log(u.p, journal.Event{Kind: journal.GateStart, Gate: new(*run)})
	result, err := gate.Run(ctx, u.Tester(), u.spec(run.Command))
	run.Cancelled = err != nil && ctx.Err() != nil
	if run.Cancelled {
		err = nil
	}
	run.Passed = result.Passed
	run.TimedOut = result.TimedOut
	run.DurationMs = result.Duration.Milliseconds()
	run.Selected = result.Selected
	run.Failed = result.Failed
	run.Digest = ""
	run.RanNoTest = result.Passed && result.Tally.RanNoTest(u.planOf(run.Command))
	run.Silent = !result.Passed && result.Digest == ""
	if !result.Passed {
		run.Digest = cmp.Or(r.redactor.Replace(result.Digest), fmt.Sprintf("The gate exited with code %d and printed nothing.", result.ExitCode))
	}
	r.log(u.p, journal.Event{Kind: journal.GateEnd, Gate: new(*run)})
	u.gated = true
	if result.Passed {
		r.notePass(u.Position().Head)
	}
	if !run.Cancelled {
		r.mu.Lock()
		r.gateTime = result.Duration
		r.mu.Unlock()
	}
	return core.Verdict{
		Passed: result.Passed, RanNoTest: run.RanNoTest, Duration: result.Duration,
		TimedOut: result.TimedOut, CannotStart: result.CannotStart, Cancelled: run.Cancelled,
	}, err
}

func (r *Run) usualGateTime() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.gateTime
}

// notePass remembers that the gate has passed a commit's files.
func (r *Run) notePass(commit git.Hash) {
	const kept = 64
	r.mu.Lock()
	defer r.mu.Unlock()
	r.passed = append(r.passed[max(0, len(r.passed)-kept):], commit)
}

func (r *Run) hasPassed(commit git.Hash) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.passed, commit)
}

// planOf returns the steps that a test command runs, going by the slot's files.
func (u *slotUse) planOf(command string) runner.Plan {
	return runner.Read(os.DirFS(u.Root()), u.Project(), command)
}

// afterGate records the slot's new files as the tests' output, and returns the tracked files that the tests have changed.
func (u *slotUse) afterGate(ctx context.Context) (rewritten []string, err error) {
	u.gated = false
	return u.AfterGate(ctx)
}
