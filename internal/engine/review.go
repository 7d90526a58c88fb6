package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hench/internal/agent"
	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// review has a fresh agent look for faults in the attempt's work.
func (r *Run) review(ctx context.Context, c core.Review) (core.Event, error) {
	steady := context.WithoutCancel(ctx)
	if c.Again { // the checkout has been out of the run's hands
		r.job.mark = r.Workspace.Begin(true)
		if err := errors.Join(r.Lease.leaveTrace(r.trace()), r.snapshot(steady)); err != nil {
			return nil, err
		}
	}
	a, work, reviewer := r.job.attempt, r.job.work, r.job.plan.Review
	diff, err := r.Workspace.Repo.Diff(steady, work.Base, work.Tree, brief.MaxDiff)
	if err != nil {
		return nil, err
	}
	prompt := brief.Review(brief.ReviewInput{
		Asked: r.job.asked, Summary: a.Result.Summary, Diff: diff, ToCheck: r.job.weakenings, Gate: a.Gate, Earlier: r.job.mustFix,
	})
	transcript, err := r.Records.OpenReview(a.ID, r.redactor.Replace(prompt))
	if err != nil {
		return nil, err
	}

	r.Journal.Add(journal.Event{Kind: journal.ReviewStart, Text: reviewer.Agent.Name()})
	reply, failed := r.call(ctx, reviewer.Worker, agent.Request{Prompt: prompt, Schema: agent.Schema{Findings: true}, Transcript: transcript})
	if failed == nil && !reply.Result.Success && len(reply.Result.Findings) == 0 {
		failed = &failedCall{outcome: core.GaveUp, detail: reply.Result.Summary}
	}
	shelves, err := r.Workspace.Undo(steady, work, workspace.Label{Title: "Files that changed during a review", Reason: "leftovers"})
	r.reportShelves(shelves)
	if err := errors.Join(err, transcript.Close()); err != nil {
		return nil, err
	}

	report := &journal.Review{Mode: reviewer.Mode, Vendor: reviewer.Agent.Name(), Model: reply.Model}
	r.job.record.Review = report
	reviewed := core.Reviewed{Tokens: reply.Usage.Tokens}
	if failed != nil {
		reviewed.Outcome, reviewed.Reset = r.reviewFailed(report, failed), failed.reset
	} else {
		reviewed.Outcome = r.takeFindings(report, reply.Result)
	}
	r.Journal.Add(journal.Event{Kind: journal.ReviewEnd, Review: report})
	return reviewed, nil
}

func (r *Run) reviewFailed(report *journal.Review, failed *failedCall) core.Outcome {
	reviewer := r.job.plan.Review
	report.Failed, report.Detail, report.Gated = "no-report", failed.detail, !reviewer.Optional
	if failed.outcome == core.Rejected {
		report.Failed = "spawn-failed"
	}
	detail := fmt.Sprintf("the reviewer %s gave no verdict: %s", report.Vendor, failed.detail)
	if reviewer.Optional && failed.outcome != core.Interrupted {
		r.Journal.Warn(detail + "\nReview is optional, so the work goes on without it.")
		return ""
	}
	r.job.attempt.Detail = detail
	if failed.outcome.Failed() || failed.outcome == core.Rejected && reviewer.Saved {
		return core.ReviewError
	}
	return failed.outcome
}

func (r *Run) takeFindings(report *journal.Review, result *core.Result) core.Outcome {
	mustFix := slices.DeleteFunc(slices.Clone(result.Findings), func(f core.Finding) bool { return f.Verdict != core.MustFix })
	report.Summary, report.Findings, report.UnrepairedMustFixCount = result.Summary, result.Findings, len(mustFix)
	r.job.rounds = append(r.job.rounds, journal.ReviewRound{Round: len(r.job.rounds) + 1, Findings: result.Findings, Remaining: len(mustFix)})
	r.job.record.ReviewRounds, r.job.mustFix, r.job.attempt.Detail = r.job.rounds, mustFix, ""
	if len(mustFix) == 0 {
		return ""
	}
	r.refuse(core.NeedsFixes, brief.Findings(mustFix))
	return core.NeedsFixes
}
