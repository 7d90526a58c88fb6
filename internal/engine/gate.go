package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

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

// test runs the gate on the attempt's candidate.
func (r *Run) test(ctx context.Context, c core.Test, p *Progress) (core.Event, error) {
	template := cmp.Or(c.Gate.Command, p.Detected)
	if template == "" {
		return core.Judged{JobRef: p.job(), Verdict: core.Verdict{CannotStart: true}}, nil
	}
	record, rules, base := &p.Record.TestGate, r.GateRules, cmp.Or(p.GateBase, p.Entry.Candidate.Onto)
	command := template
	if c.Rerun && rules.Ask == nil && rules.Rerun != "" && !p.Attempt.KnownFailures {
		command, _ = gate.Rerun(rules.Rerun, record.FailedSuites)
	}
	run := journal.GateRun{Command: WithBase(command, base), Rerun: c.Rerun}
	verdict, err := r.testCandidate(ctx, c.Slot, p, &run)
	verdict.Command = template
	if err != nil || run.Cancelled {
		return core.Judged{JobRef: p.job(), Verdict: verdict}, err
	}

	record.Add(run)
	if strings.Contains(template, "{base}") {
		record.Base = string(base)
	}
	if !run.Passed {
		p.refuse(core.GateFailed, record.FailureDigest+r.leftOutNote(p))
		start := r.knownFailure()
		failsAsAtStart := gate.FailsAs(record.FailureDigest, start) && gate.FailsAs(run.Digest, start)
		p.Attempt.AsAtStart = c.Gate.Red && !p.Attempt.KnownFailures && failsAsAtStart
		verdict.AsAtStart = p.Attempt.AsAtStart
	}
	if !run.Passed && c.Gate.Mode == core.GateBinding {
		rules.afterFailure(ctx, run, record, &verdict)
	}
	return core.Judged{JobRef: p.job(), Verdict: verdict}, nil
}

// afterFailure says in the verdict whether the gate is to run again, or what else the user wants.
func (rules GateRules) afterFailure(ctx context.Context, run journal.GateRun, record *journal.TestGate, verdict *core.Verdict) {
	switch {
	case rules.Ask != nil:
		choice := rules.Ask(ctx, run.Digest)
		verdict.Rerun = choice == ChooseRerun
		verdict.Abort = choice == ChooseAbort
		verdict.Skip = choice == ChooseSkip
		if verdict.Skip {
			record.SkipReason = "the user skipped it after a failure"
		}
	case run.Rerun:
	case verdict.TimedOut:
		record.RerunSkipped = "the gate timed out"
	case rules.Rerun != "":
		_, record.RerunSkipped = gate.Rerun(rules.Rerun, run.Failed)
		verdict.Rerun = record.RerunSkipped == ""
	default:
		verdict.Rerun = true
	}
}

// testCandidate runs a command on the candidate in one of the gates' slots, unless the same files have passed already.
func (r *Run) testCandidate(ctx context.Context, number int, p *Progress, run *journal.GateRun) (core.Verdict, error) {
	candidate, passed := p.Entry.Candidate, p.Entry.Passed
	if candidate.Tree == passed.Tree && slices.Equal(candidate.Generated, passed.Generated) {
		run.Passed = true
		run.RanNoTest = p.Entry.RanNoTest
		return core.Verdict{Passed: true, RanNoTest: run.RanNoTest}, nil
	}
	use, err := r.take(ctx, r.Slots.forGate(number), p)
	if err != nil {
		return core.Verdict{}, err
	}
	defer use.done()
	err = use.checkOut(ctx, p.candidatePosition())
	if setup, failed := errors.AsType[*SetupError](err); failed { // the work may have broken the lockfile
		run.Digest = setup.Digest
		return core.Verdict{}, nil
	}
	run.Cancelled = ctx.Err() != nil
	if run.Cancelled || err != nil {
		return core.Verdict{Cancelled: run.Cancelled}, ignoreCancel(ctx, err)
	}
	if p.Attempt.KnownFailures {
		if verdict, decided, err := use.compareWithBranch(ctx, run); decided || err != nil {
			return verdict, err
		}
	}
	verdict, err := use.runGate(ctx, run)
	if err == nil && verdict.Passed {
		verdict, err = use.takeRewrites(ctx, run, verdict)
	}
	if verdict.Passed && !run.Rerun {
		p.Entry.Passed = p.Entry.Candidate
		p.Entry.RanNoTest = verdict.RanNoTest
	}
	return verdict, err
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
	if !result.Passed {
		run.Digest = cmp.Or(r.redactor.Replace(result.Digest), fmt.Sprintf("The gate exited with code %d and printed nothing.", result.ExitCode))
	}
	r.log(u.p, journal.Event{Kind: journal.GateEnd, Gate: new(*run)})
	u.gated = true
	r.mu.Lock()
	r.gateTime = result.Duration
	r.mu.Unlock()
	return core.Verdict{Passed: result.Passed, RanNoTest: run.RanNoTest, TimedOut: result.TimedOut, CannotStart: result.CannotStart, Cancelled: run.Cancelled}, err
}

// planOf is what a command comes to with the slot's files as they are.
func (u *slotUse) planOf(command string) runner.Plan {
	return runner.Read(os.DirFS(u.Root()), u.Project(), command)
}

// afterGate takes what is new in the slot for the output of tests, and returns the tracked files that they have changed.
func (u *slotUse) afterGate(ctx context.Context) (rewritten []string, err error) {
	u.gated = false
	return u.AfterGate(ctx)
}
