package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"hench/internal/core"
	"hench/internal/gate"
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

// probe runs the gate on the branch as it stands.
func (r *Run) probe(ctx context.Context, c core.Probe) (core.Event, error) {
	run := journal.GateRun{Command: GateCommand(c.Gate, r.Dir), OnBranch: true}
	if run.Command == "" {
		return core.Probed{}, nil
	}
	if err := r.Lease.leaveTrace(trace{Origin: r.Origin, Mark: r.Workspace.Begin(false)}); err != nil {
		return nil, err
	}
	verdict, err := r.runGate(ctx, &run)
	r.branchFailure = run.Digest
	_, sweepErr := r.sweep(ctx, workspace.Work{}, "the gate")
	return core.Probed{Verdict: verdict}, errors.Join(err, sweepErr)
}

// test runs the gate on the attempt's work.
func (r *Run) test(ctx context.Context, c core.Test) (core.Event, error) {
	run := journal.GateRun{Command: GateCommand(c.Gate, r.Dir), Rerun: c.Rerun}
	if run.Command == "" {
		return core.Judged{}, nil
	}
	// A commit of the user's during the gate changes what would land, which must then be tested again.
	for range 3 {
		tested := r.job.work
		verdict, err := r.runGate(ctx, &run)
		if err != nil {
			return nil, err
		}
		// What the gate has left cannot reach a commit made from the index, so the landing clears it away.
		if r.job.unswept = verdict.Passed && r.Workspace.StillStaged(); r.job.unswept {
			r.noteVerdict(run)
			return core.Judged{Verdict: verdict}, nil
		}
		if r.job.work, err = r.sweep(ctx, tested, "the gate"); err != nil {
			return nil, err
		}
		if r.job.work.Base == tested.Base {
			r.noteVerdict(run)
			return core.Judged{Verdict: verdict}, nil
		}
		r.job.mark.Tip = r.job.work.Base
		if err := r.Lease.leaveTrace(r.trace()); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("the branch moves each time that the gate runs\nMake sure that %q makes no commits.", run.Command)
}

// runGate runs the gate once, and fills in the rest of run.
func (r *Run) runGate(ctx context.Context, run *journal.GateRun) (core.Verdict, error) {
	r.Journal.Add(journal.Event{Kind: journal.GateStart, Gate: new(*run)})
	result, err := gate.Run(ctx, r.Lease.keeper, gate.Spec{Command: run.Command, Dir: r.Dir, Env: r.env(), Timeout: r.Limits.Gate})
	if run.Cancelled = err != nil && ctx.Err() != nil; run.Cancelled {
		err = nil
	}
	run.Passed, run.DurationMs, run.Digest = result.Passed, result.Duration.Milliseconds(), ""
	if !result.Passed {
		run.Digest = cmp.Or(r.redactor.Replace(result.Digest), fmt.Sprintf("The gate exited with code %d and printed nothing.", result.ExitCode))
	}
	r.Journal.Add(journal.Event{Kind: journal.GateEnd, Gate: new(*run)})
	return core.Verdict{
		Command: run.Command, Passed: result.Passed, TimedOut: result.TimedOut, CannotStart: result.CannotStart, Cancelled: run.Cancelled,
	}, err
}

func (r *Run) noteVerdict(run journal.GateRun) {
	if run.Cancelled {
		return
	}
	record := &r.job.record.TestGate
	record.Ran, record.Command, record.Passed, record.Flaky = true, run.Command, run.Passed, run.Passed && run.Rerun
	record.TotalDurationMs += run.DurationMs
	if !run.Passed {
		record.FailureDigest = run.Digest
		r.refuse(core.GateFailed, run.Digest)
	}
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
