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

// maxAskedRuns bounds how often a user is offered a re-run of one gate.
const maxAskedRuns = 5

// GateCommand is the command that would be run in dir now, or "" for none.
func GateCommand(g core.Gate, dir string) string {
	if g.Mode == core.GateAuto && g.Command == "" {
		return gate.Detect(dir)
	}
	return g.Command
}

func (r *Run) gateBase() git.Hash { return cmp.Or(r.job.gateBase, r.Workspace.Tip()) }

func (r *Run) withBase(template string) string {
	return strings.ReplaceAll(template, "{base}", string(r.gateBase()))
}

// probe runs the gate on the branch as it stands.
func (r *Run) probe(ctx context.Context, c core.Probe) (core.Event, error) {
	template := GateCommand(c.Gate, r.Dir)
	if template == "" {
		return core.Probed{Verdict: core.Verdict{CannotStart: true}}, nil
	}
	if err := r.Lease.leaveTrace(trace{Origin: r.Origin, Mark: r.Workspace.Begin(false)}); err != nil {
		return nil, err
	}
	run := journal.GateRun{Command: r.withBase(template), OnBranch: true}
	verdict, err := r.runGate(ctx, &run)
	verdict.Command, r.branchFailure = template, run.Digest
	_, sweepErr := r.sweep(ctx, workspace.Work{}, "the gate")
	r.auditConfinement()
	return core.Probed{Verdict: verdict}, errors.Join(err, sweepErr)
}

// test runs the gate on the attempt's work.
func (r *Run) test(ctx context.Context, c core.Test) (core.Event, error) {
	template := GateCommand(c.Gate, r.Dir)
	if template == "" {
		return core.Judged{Verdict: core.Verdict{CannotStart: true}}, nil
	}
	record, rules := &r.job.record.TestGate, r.GateRules
	run := journal.GateRun{Rerun: c.Rerun}
	command := template
	if c.Rerun && rules.Ask == nil && rules.Rerun != "" {
		command, _ = gate.Rerun(rules.Rerun, record.FailedSuites)
	}
	verdict, err := r.testWork(ctx, command, template, &run)
	if verdict.Command = template; err != nil || run.Cancelled {
		return core.Judged{Verdict: verdict}, err
	}

	if record.Add(run); strings.Contains(template, "{base}") {
		record.Base = string(r.gateBase())
	}
	if run.Passed {
		return core.Judged{Verdict: verdict}, nil
	}
	r.refuse(core.GateFailed, record.FailureDigest)
	switch {
	case c.Gate.Mode != core.GateBinding:
	case rules.Ask != nil:
		r.job.askedRuns++
		choice := rules.Ask(ctx, run.Digest)
		verdict.Rerun, verdict.Abort, verdict.Skip = choice == ChooseRerun && r.job.askedRuns < maxAskedRuns, choice == ChooseAbort, choice == ChooseSkip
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
	return core.Judged{Verdict: verdict}, nil
}

// testWork runs a command on the work. A commit of the user's meanwhile changes what would land, which the whole gate then tests again.
func (r *Run) testWork(ctx context.Context, command, whole string, run *journal.GateRun) (core.Verdict, error) {
	for range 3 {
		tested := r.job.work
		run.Command = r.withBase(command)
		verdict, err := r.runGate(ctx, run)
		if err != nil {
			return verdict, err
		}
		// What the gate has left cannot reach a commit made from the index, so the landing clears it away.
		if r.job.unswept = verdict.Passed && r.Workspace.StillStaged(); r.job.unswept {
			return verdict, nil
		}
		swept, err := r.sweep(ctx, tested, "the gate")
		if err != nil {
			return verdict, err
		}
		if r.job.work = swept; swept.Base == tested.Base {
			return verdict, nil
		}
		r.job.mark.Tip, command = swept.Base, whole
		if err := r.Lease.leaveTrace(r.trace()); err != nil {
			return verdict, err
		}
	}
	return core.Verdict{}, fmt.Errorf("the branch moves each time that the gate runs\nMake sure that %q makes no commits.", run.Command)
}

// runGate runs the gate once, and fills in the rest of run.
func (r *Run) runGate(ctx context.Context, run *journal.GateRun) (core.Verdict, error) {
	r.Journal.Add(journal.Event{Kind: journal.GateStart, Gate: new(*run)})
	result, err := gate.Run(ctx, r.Lease.keeper, gate.Spec{Command: run.Command, Dir: r.Dir, Env: r.env(), Timeout: r.Limits.Gate, Log: &r.denials})
	if run.Cancelled = err != nil && ctx.Err() != nil; run.Cancelled {
		err = nil
	}
	run.Passed, run.TimedOut, run.DurationMs, run.Digest = result.Passed, result.TimedOut, result.Duration.Milliseconds(), ""
	run.Selected, run.Failed = result.Selected, result.Failed
	if !result.Passed {
		run.Digest = cmp.Or(r.redactor.Replace(result.Digest), fmt.Sprintf("The gate exited with code %d and printed nothing.", result.ExitCode))
	}
	r.Journal.Add(journal.Event{Kind: journal.GateEnd, Gate: new(*run)})
	return core.Verdict{Passed: result.Passed, TimedOut: result.TimedOut, CannotStart: result.CannotStart, Cancelled: run.Cancelled}, err
}

func (r *Run) refuse(by core.Outcome, digest string) {
	r.job.refusal, r.job.attempt.Detail = &Refusal{By: by, Digest: digest}, digest
}

// sweep clears away what the culprit left in the checkout beside work, even when the run has been told to stop.
func (r *Run) sweep(ctx context.Context, work workspace.Work, culprit string) (workspace.Work, error) {
	label := workspace.Label{Title: "Files that changed while " + culprit + " ran", Reason: "leftovers"}
	swept, shelves, err := r.Workspace.Sweep(context.WithoutCancel(ctx), work, label)
	r.reportShelves(shelves)
	if len(swept.Rewritten) > 0 {
		r.Journal.Warn(fmt.Sprintf("%s changed while %s ran; commits hold that as it was before, so run formatters and generators in a pre-commit hook", swept.Rewritten[0], culprit))
	}
	r.reportLeftOut(swept)
	return swept, err
}
