package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hench/internal/agent"
	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// ReviewVariable is set for a reviewer, which may not change the backlog.
const ReviewVariable = "HENCH_REVIEW"

func (j *job) reviewer() *Review { return cmp.Or(j.worker.Reviewer, j.plan.Review()) }

func isMustFix(f core.Finding) bool { return f.Verdict == core.MustFix }

// review has a fresh agent look for faults in the attempt's work.
func (j *job) review(ctx context.Context, c core.Review) (core.Event, error) {
	steady := context.WithoutCancel(ctx)
	if c.Again { // the checkout has been out of the run's hands
		if err := j.comeBack(ctx); err != nil {
			return nil, err
		}
		j.mark = j.site.ws.Begin(true)
		if err := errors.Join(j.site.lease.leaveTrace(j.trace()), j.snapshot(steady)); err != nil {
			return nil, err
		}
	}
	a, work, reviewer := j.Attempt, j.Work, j.reviewer()
	from, to := work.Base, work.Tree
	if a.GateOnly && !work.Changed { // the branch holds the work already
		from, to = git.Hash(j.Earlier.Shelf+"^"), git.Hash(j.Earlier.Shelf)
	}
	diff, err := j.site.ws.Repo.Diff(steady, from, to, brief.MaxDiff)
	if err != nil {
		return nil, err
	}
	prompt := brief.Review(brief.ReviewInput{
		Asked: j.Asked, Summary: a.Result.Summary, Diff: diff, ToCheck: j.Weakenings, Gate: a.Gate, Earlier: j.MustFix,
	})
	transcript, err := j.Records.OpenReview(a.ID, j.redactor.Replace(prompt))
	if err != nil {
		return nil, err
	}

	j.log(journal.Event{Kind: journal.ReviewStart, Text: reviewer.Agent.Name()})
	reply, failed := j.call(ctx, reviewer.Worker, agent.Request{
		Prompt: prompt, Schema: agent.Schema{Findings: true}, Transcript: transcript, Env: []string{ReviewVariable + "=1"},
	})
	if failed == nil && !reply.Result.Success && !slices.ContainsFunc(reply.Result.Findings, isMustFix) {
		failed = &failedCall{outcome: core.GaveUp, detail: reply.Result.Summary}
	}
	shelves, err := j.site.ws.Undo(steady, work, workspace.Label{Title: "Files that changed during a review", Reason: "leftovers"})
	j.reportShelves(shelves)
	if err := errors.Join(err, transcript.Close()); err != nil {
		return nil, err
	}

	report := &journal.Review{Mode: reviewer.Mode, Vendor: reviewer.Agent.Name(), Model: reply.Model}
	j.Record.Review = report
	reviewed := core.Reviewed{JobRef: j.of(), Usage: reply.Usage}
	if failed != nil {
		reviewed.Outcome, reviewed.Reset = j.reviewFailed(report, failed), failed.reset
	} else {
		reviewed.Outcome = j.takeFindings(report, reply.Result)
	}
	j.log(journal.Event{Kind: journal.ReviewEnd, Review: report})
	return reviewed, nil
}

func (j *job) reviewFailed(report *journal.Review, failed *failedCall) core.Outcome {
	reviewer := j.reviewer()
	report.Failed, report.Detail, report.Gated = "no-report", failed.detail, !reviewer.Optional
	if failed.outcome == core.Rejected {
		report.Failed = "spawn-failed"
	}
	detail := fmt.Sprintf("the reviewer %s gave no verdict: %s", report.Vendor, failed.detail)
	if reviewer.Optional && failed.outcome != core.Interrupted {
		j.Journal.Warn(detail + "\nReview is optional, so the work goes on without it.")
		return ""
	}
	j.Attempt.Detail = detail
	if failed.outcome.Failed() || failed.outcome == core.Rejected && reviewer.Saved {
		return core.ReviewError
	}
	return failed.outcome
}

func (j *job) takeFindings(report *journal.Review, result *core.Result) core.Outcome {
	mustFix := slices.DeleteFunc(slices.Clone(result.Findings), func(f core.Finding) bool { return !isMustFix(f) })
	report.Summary, report.Findings, report.UnrepairedMustFixCount = result.Summary, result.Findings, len(mustFix)
	j.Rounds = append(j.Rounds, journal.ReviewRound{Round: len(j.Rounds) + 1, Findings: result.Findings, Remaining: len(mustFix)})
	j.Record.ReviewRounds, j.MustFix, j.Attempt.Detail = j.Rounds, mustFix, ""
	if len(mustFix) == 0 {
		return ""
	}
	j.refuse(core.NeedsFixes, brief.Findings(mustFix))
	return core.NeedsFixes
}
