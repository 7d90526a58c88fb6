package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// GateCommand is the command that would be run in dir now, or "" for none.
func GateCommand(g core.Gate, dir string) string {
	if g.Mode == core.GateAuto && g.Command == "" {
		return gate.Detect(dir)
	}
	return g.Command
}

// WithBase fills in the commit that a gate's command calls {base}.
func WithBase(template string, base git.Hash) string {
	return strings.ReplaceAll(template, "{base}", string(base))
}

// base is the commit that the work under test follows.
func (j *job) base() git.Hash {
	if j.GateBase != "" {
		return j.GateBase
	}
	return j.site.ws.Tip()
}

func (j *job) withBase(template string) string { return WithBase(template, j.base()) }

// probe runs the gate on the branch as it stands.
func (j *job) probe(ctx context.Context, c core.Probe) (core.Event, error) {
	if err := j.readyBranch(ctx); err != nil || ctx.Err() != nil {
		return core.Probed{Verdict: core.Verdict{Cancelled: true}}, ignoreCancel(ctx, err)
	}
	template := GateCommand(c.Gate, j.site.dir)
	if template == "" {
		return core.Probed{Verdict: core.Verdict{CannotStart: true}}, nil
	}
	if j.Pool == nil {
		if err := j.site.lease.leaveTrace(trace{Origin: j.Origin, Mark: j.site.ws.Begin(false)}); err != nil {
			return nil, err
		}
	}
	run := journal.GateRun{Command: j.withBase(template), OnBranch: true}
	verdict, err := j.runGate(ctx, &run)
	verdict.Command = template
	j.mu.Lock()
	j.branchFailure = run.Digest
	j.mu.Unlock()
	if j.Pool == nil {
		_, sweepErr := j.sweep(ctx, workspace.Work{}, "the gate")
		err = errors.Join(err, sweepErr)
	}
	j.auditConfinement()
	return core.Probed{Verdict: verdict}, err
}

// readyBranch puts the job where the branch can be tested: in a parallel run, in a worktree, which that proves.
func (j *job) readyBranch(ctx context.Context) error {
	if j.Pool == nil {
		return j.comeBack(ctx)
	}
	if err := j.enter(ctx, j.Pool.Slots+1, ""); err != nil {
		return err
	}
	return j.proveHooks(ctx)
}

// test runs the gate on the attempt's work.
func (j *job) test(ctx context.Context, c core.Test) (core.Event, error) {
	template := cmp.Or(c.Gate.Command, j.Detected)
	if template == "" {
		return core.Judged{JobRef: j.of(), Verdict: core.Verdict{CannotStart: true}}, nil
	}
	record, rules := &j.Record.TestGate, j.GateRules
	run := journal.GateRun{Rerun: c.Rerun}
	command := template
	if c.Rerun && rules.Ask == nil && rules.Rerun != "" {
		command, _ = gate.Rerun(rules.Rerun, record.FailedSuites)
	}
	var verdict core.Verdict
	var err error
	if j.Pool != nil {
		verdict, err = j.testCandidate(ctx, c.Slot, command, &run)
	} else {
		verdict, err = j.testWork(ctx, command, template, &run)
	}
	verdict.Command = template
	if err != nil || run.Cancelled {
		return core.Judged{JobRef: j.of(), Verdict: verdict}, err
	}

	record.Add(run)
	if strings.Contains(template, "{base}") {
		record.Base = string(j.base())
	}
	if run.Passed {
		return core.Judged{JobRef: j.of(), Verdict: verdict}, nil
	}
	j.refuse(core.GateFailed, record.FailureDigest)
	switch {
	case c.Gate.Mode != core.GateBinding:
	case rules.Ask != nil:
		choice := rules.Ask(ctx, run.Digest)
		verdict.Rerun, verdict.Abort, verdict.Skip = choice == ChooseRerun, choice == ChooseAbort, choice == ChooseSkip
		if verdict.Skip {
			record.SkipReason = "the user skipped it after a failure"
		}
	case c.Rerun:
	case verdict.TimedOut:
		record.RerunSkipped = "the gate timed out"
	case rules.Rerun != "":
		_, record.RerunSkipped = gate.Rerun(rules.Rerun, run.Failed)
		verdict.Rerun = record.RerunSkipped == ""
	default:
		verdict.Rerun = true
	}
	return core.Judged{JobRef: j.of(), Verdict: verdict}, nil
}

// testWork runs a command on the work. A commit of the user's meanwhile changes what would land, which the whole gate then tests again.
func (j *job) testWork(ctx context.Context, command, whole string, run *journal.GateRun) (core.Verdict, error) {
	for range 3 {
		run.Command = j.withBase(command)
		verdict, err := j.runGate(ctx, run)
		if err != nil {
			return verdict, err
		}
		// What the gate has left cannot reach a commit made from the index, so the landing clears it away.
		j.unswept = verdict.Passed && j.site.ws.StillStaged()
		if j.unswept {
			return verdict, nil
		}
		if err := j.writeTree(ctx); err != nil {
			return verdict, err
		}
		tested := j.Work
		swept, err := j.sweep(ctx, tested, "the gate")
		if err != nil {
			return verdict, err
		}
		j.Work = swept
		if swept.Base == tested.Base {
			return verdict, nil
		}
		j.mark.Tip, command = swept.Base, whole
		if err := j.site.lease.leaveTrace(j.trace()); err != nil {
			return verdict, err
		}
	}
	return core.Verdict{}, fmt.Errorf("the branch moves each time that the gate runs\nMake sure that %q makes no commits.", run.Command)
}

// runGate runs the gate once, and fills in the rest of run.
func (j *job) runGate(ctx context.Context, run *journal.GateRun) (core.Verdict, error) {
	j.log(journal.Event{Kind: journal.GateStart, Gate: new(*run)})
	result, err := gate.Run(ctx, j.site.lease.keeper, gate.Spec{Command: run.Command, Dir: j.site.dir, Env: j.env(), Timeout: j.Limits.Gate, Log: &j.denials})
	run.Cancelled = err != nil && ctx.Err() != nil
	if run.Cancelled {
		err = nil
	}
	run.Passed, run.TimedOut, run.DurationMs, run.Digest = result.Passed, result.TimedOut, result.Duration.Milliseconds(), ""
	run.Selected, run.Failed = result.Selected, result.Failed
	if !result.Passed {
		run.Digest = cmp.Or(j.redactor.Replace(result.Digest), fmt.Sprintf("The gate exited with code %d and printed nothing.", result.ExitCode))
	}
	j.log(journal.Event{Kind: journal.GateEnd, Gate: new(*run)})
	return core.Verdict{Passed: result.Passed, TimedOut: result.TimedOut, CannotStart: result.CannotStart, Cancelled: run.Cancelled}, err
}

func (j *job) refuse(by core.Outcome, digest string) {
	j.Refusal, j.Attempt.Detail = &Refusal{By: by, Digest: digest}, digest
}

// sweep clears away what the culprit left in the checkout beside work, even when the run has been told to stop.
func (j *job) sweep(ctx context.Context, work workspace.Work, culprit string) (workspace.Work, error) {
	label := workspace.Label{Title: "Files that changed while " + culprit + " ran", Reason: "leftovers"}
	swept, shelves, err := j.site.ws.Sweep(context.WithoutCancel(ctx), work, label)
	j.reportShelves(shelves)
	if len(swept.Rewritten) > 0 {
		j.Journal.Warn(fmt.Sprintf("%s changed while %s ran; commits hold that as it was before, so run formatters and generators in a pre-commit hook", swept.Rewritten[0], culprit))
	}
	j.reportLeftOut(swept)
	return swept, err
}
