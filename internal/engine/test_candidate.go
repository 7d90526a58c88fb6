package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/git"
	"hench/internal/journal"
)

// candidateTest is one Test command in its slot.
type candidateTest struct {
	*slotUse
	core.Test
	template string
	base     git.Hash // what {base} stands for
	// passedFirst says that the tests which had failed have passed alone, so that a failure of the whole gate is a new one.
	passedFirst bool
}

// test runs the gate on the attempt's candidate.
func (r *Run) test(ctx context.Context, c core.Test, p *Progress) (core.Event, error) {
	t := &candidateTest{Test: c, template: cmp.Or(c.Gate.Command, p.Detected)}
	if t.template == "" {
		return core.Judged{JobRef: p.job(), Verdict: core.Verdict{CannotStart: true}}, nil
	}
	first := p.withBatch()[0]
	t.base = cmp.Or(first.GateBase, first.Entry.Candidate.Onto)
	if !c.Flaked && c.Branch != core.CheckOnly {
		p.Record.TestGate = journal.TestGate{}
	}
	if p.hasPassedAsItIs() && len(c.Batch) == 0 {
		p.Record.TestGate.Add(journal.GateRun{Command: t.command(), Passed: true, RanNoTest: p.Entry.RanNoTest})
		return core.Judged{JobRef: p.job(), Verdict: core.Verdict{Command: t.template, Passed: true, RanNoTest: p.Entry.RanNoTest}}, nil
	}

	var err error
	if t.slotUse, err = r.take(ctx, r.Slots.forGate(c.Slot), p); err != nil {
		return core.Judged{JobRef: p.job(), Verdict: core.Verdict{Cancelled: true}}, ignoreCancel(ctx, err)
	}
	defer t.done()
	verdict, err := t.judge(ctx)
	verdict.Command = t.template
	verdict.Cancelled = !verdict.Passed && ctx.Err() != nil
	if verdict.Passed || verdict.BranchFails {
		p.Attempt.Detail = ""
		p.Failure = GateFailure{}
	}
	return core.Judged{JobRef: p.job(), Verdict: verdict}, ignoreCancel(ctx, err)
}

func (p *Progress) hasPassedAsItIs() bool {
	candidate, passed := p.Entry.Candidate, p.Entry.Passed
	return candidate.Tree == passed.Tree && slices.Equal(candidate.Generated, passed.Generated)
}

func (t *candidateTest) command() string { return WithBase(t.template, t.base) }

// judge runs the gate on the work, and on the branch too if the command asks for that.
func (t *candidateTest) judge(ctx context.Context) (verdict core.Verdict, err error) {
	if t.Branch == core.CheckFirst || t.Branch == core.CheckOnly {
		fails, err := t.branchFails(ctx)
		if fails || err != nil || t.Branch == core.CheckOnly {
			return core.Verdict{BranchFails: fails, Signature: t.p.Failure.Signature}, err
		}
	}
	verdict, err = t.testWork(ctx)
	if err != nil || verdict.Passed || t.Branch != core.CheckLast || ctx.Err() != nil {
		return verdict, err
	}
	if fails, err := t.branchFails(ctx); fails || err != nil {
		return core.Verdict{BranchFails: fails}, err
	}
	if verdict.Narrow && t.p.Failure.Tests == nil { // the check of the branch has shown that the failed tests cannot be run alone
		return t.testWork(ctx)
	}
	return verdict, nil
}

// testWork runs the tests that have failed before, and then the whole gate if those pass.
func (t *candidateTest) testWork(ctx context.Context) (verdict core.Verdict, err error) {
	p, rules := t.p, t.run.GateRules
	run := journal.GateRun{Command: t.command(), Rerun: t.Flaked, Batch: len(t.Batch)}
	usesRerunCommand := t.Flaked && rules.Ask == nil && rules.Rerun != "" && !p.Attempt.KnownFailures
	if usesRerunCommand {
		command, whyNot := gate.Rerun(rules.Rerun, p.Record.TestGate.FailedSuites)
		if whyNot == "" {
			run.Command = WithBase(command, t.base)
		}
	} else if t.mayNarrow() {
		if verdict.Narrow, err = t.failsAgain(ctx, &run); err != nil {
			return verdict, err
		}
	}
	if !verdict.Narrow {
		verdict, err = t.runOnCandidate(ctx, &run)
	}
	if err != nil || run.Cancelled {
		return verdict, err
	}

	record := &p.Record.TestGate
	record.Add(run)
	if strings.Contains(t.template, "{base}") {
		record.Base = string(t.base)
	}
	if run.Passed {
		return verdict, nil
	}
	p.refuse(core.GateFailed, record.FailureDigest+t.run.leftOutNote(p))
	start := t.run.knownFailure()
	failsAsAtStart := gate.FailsAs(record.FailureDigest, start) && gate.FailsAs(run.Digest, start)
	p.Attempt.AsAtStart = t.Gate.Red && !p.Attempt.KnownFailures && failsAsAtStart
	verdict.AsAtStart = p.Attempt.AsAtStart
	if t.Gate.Mode == core.GateBinding {
		err = t.afterFailure(ctx, run, &verdict)
	}
	return verdict, err
}

// afterFailure fills in the verdict of a failed gate: its signature, any suspect, and whether to run it again, skip it or abort.
func (t *candidateTest) afterFailure(ctx context.Context, run journal.GateRun, verdict *core.Verdict) error {
	p, rules, record := t.p, t.run.GateRules, &t.p.Record.TestGate
	// The check of the branch covered only the tests that had failed in a narrow run, and the whole gate may fail in others.
	showsMore := !run.Narrow && p.Failure.Tests != nil && p.Failure.WholeIn == ""
	if err := t.readFailure(ctx, run); err != nil {
		return err
	}
	verdict.Signature = p.Failure.Signature
	verdict.Busy = gate.SaysBusy(run.Digest)
	isFirst := !t.Rerun || (t.passedFirst || showsMore) && !t.Flaked
	verdict.CheckBranch = isFirst && rules.Ask == nil && !t.branchNeedsNoCheck()
	switch {
	case rules.Ask != nil && len(t.Batch) == 0:
		choice := rules.Ask(ctx, run.Digest)
		verdict.Rerun = choice == ChooseRerun
		verdict.Abort = choice == ChooseAbort
		verdict.Skip = choice == ChooseSkip
		if verdict.Skip {
			record.SkipReason = "the user skipped it after a failure"
		}
	case !isFirst:
	case verdict.TimedOut:
		record.RerunSkipped = "the gate timed out"
	case p.Failure.Certain:
		record.RerunSkipped = "a compiler, a linter or a formatter would say the same again"
	case rules.Rerun != "" && !run.Narrow:
		_, record.RerunSkipped = gate.Rerun(rules.Rerun, run.Failed)
		verdict.Rerun = record.RerunSkipped == ""
	default:
		verdict.Rerun = true
	}
	if len(t.Batch) == 0 {
		return nil
	}
	var err error
	verdict.Suspect, err = t.findSuspect(ctx, run.Digest)
	return err
}

// runOnCandidate runs a command on the candidate.
func (t *candidateTest) runOnCandidate(ctx context.Context, run *journal.GateRun) (core.Verdict, error) {
	p := t.p
	err := t.checkOut(ctx, p.candidatePosition())
	if setup, failed := errors.AsType[*SetupError](err); failed { // the work may have broken the lockfile
		run.Digest = setup.Digest
		return core.Verdict{}, nil
	}
	if run.Cancelled = ctx.Err() != nil; run.Cancelled || err != nil {
		return core.Verdict{}, err
	}
	if p.Attempt.KnownFailures {
		if verdict, decided, err := t.compareWithBranch(ctx, run); decided || err != nil {
			return verdict, err
		}
	}
	stopWatching := t.reportIfSlow(ctx)
	verdict, err := t.runGate(ctx, run)
	stopWatching()
	if run.Command != t.command() {
		verdict.Duration = 0 // a re-run of some suites does not tell how long the whole gate takes
	}
	if err == nil && verdict.Passed {
		verdict, err = t.takeRewrites(ctx, run, verdict)
	}
	if verdict.Passed && !run.Rerun {
		p.Entry.Passed = p.Entry.Candidate
		p.Entry.RanNoTest = verdict.RanNoTest
	}
	return verdict, err
}

// reportIfSlow sends GateIsSlow once the gate has run for the command's Patience.
// The core cannot wait for the verdict to learn that, since gates that slow each other all end late.
func (t *candidateTest) reportIfSlow(ctx context.Context) (stop func() bool) {
	if t.Patience == 0 {
		return func() bool { return false }
	}
	slow, events := core.GateIsSlow{JobRef: t.JobRef, After: t.Patience}, t.run.Events
	return time.AfterFunc(t.Patience, func() {
		select {
		case events <- slow:
		case <-ctx.Done():
		}
	}).Stop
}
