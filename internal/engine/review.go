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
	"hench/internal/slot"
)

// ReviewVariable is set for a reviewer, which may only propose changes to the backlog.
const ReviewVariable = "HENCH_REVIEW"

// reviewerOf returns who looks over an attempt's work.
func (p Plan) reviewerOf(a Attempt) *Review {
	// On another machine of a fleet, the agents may be in another order.
	isAuthor := func(w Worker) bool { return w.Agent.Name() == a.Agent }
	if a.Worker < len(p.Workers) && isAuthor(p.Workers[a.Worker]) {
		return cmp.Or(p.Workers[a.Worker].Reviewer, p.Review())
	}
	if i := slices.IndexFunc(p.Workers, isAuthor); i >= 0 {
		return cmp.Or(p.Workers[i].Reviewer, p.Review())
	}
	return p.Review()
}

func isMustFix(f core.Finding) bool { return f.Verdict == core.MustFix }

// review has a fresh agent look for faults in the attempt's work.
func (r *Run) review(ctx context.Context, p *Progress) (core.Event, error) {
	noCancel := context.WithoutCancel(ctx)
	plan, err := r.Plan(p.Selection)
	if err != nil {
		return nil, err
	}
	reviewer := plan.reviewerOf(p.Attempt)
	if reviewer == nil { // another machine selected the item, and its settings named a reviewer
		return nil, errors.New("this machine's settings name no reviewer")
	}
	prompt, err := r.reviewPrompt(noCancel, p)
	if err != nil {
		return nil, err
	}
	at, err := r.workPosition(noCancel, p)
	if err != nil {
		return nil, err
	}
	use, err := r.take(ctx, r.Slots.forAgent(p.Slot), p)
	if err != nil {
		return nil, err
	}
	defer use.done()
	if err := use.checkOutWork(ctx, at); err != nil {
		return core.Reviewed{JobRef: p.job(), Outcome: core.Interrupted}, ignoreCancel(ctx, err)
	}
	transcript, err := r.Records.OpenReview(p.Attempt.ID, prompt)
	if err != nil {
		return nil, fmt.Errorf("start the review's record: %w", err)
	}
	if err := use.BeginWork(p.label("crash")); err != nil {
		return nil, errors.Join(err, transcript.Close())
	}

	r.log(p, journal.Event{Kind: journal.ReviewStart, Text: reviewer.Agent.Name()})
	reply, failed := use.callReviewer(ctx, reviewer.Worker, agent.Request{
		Prompt: prompt, Schema: agent.Schema{Findings: true}, Transcript: transcript, Env: []string{ReviewVariable + "=1"}, MaxTurns: plan.MaxTurns,
	})
	if failed == nil && !reply.Result.Success && !slices.ContainsFunc(reply.Result.Findings, isMustFix) {
		failed = &failedCall{outcome: core.GaveUp, detail: reply.Result.Summary}
	}
	if err := errors.Join(use.shelveChanges(noCancel, p.Work, "Files that changed during a review"), transcript.Close()); err != nil {
		return nil, err
	}

	report := &journal.Review{Mode: reviewer.Mode, Vendor: reviewer.Agent.Name(), Model: reply.Model, OfTestChanges: p.changesTests()}
	p.Record.Review = report
	reviewed := core.Reviewed{JobRef: p.job(), Usage: reply.Usage}
	if failed != nil {
		reviewed.Outcome = r.reviewFailed(p, reviewer, failed)
		reviewed.Reset = failed.reset
		if reviewed.Outcome.Failed() {
			reviewed.Refusal = failed.refusal
		}
	} else {
		reviewed.Outcome = p.takeFindings(reply.Result)
	}
	r.log(p, journal.Event{Kind: journal.ReviewEnd, Review: report})
	return reviewed, r.saveFinished(p, true)
}

// callReviewer starts a fresh session, unless the last call stopped at its share of the cap on cost.
func (u *slotUse) callReviewer(ctx context.Context, reviewer Worker, request agent.Request) (agent.Reply, *failedCall) {
	p := u.p
	session := Session{ID: p.ReviewSession.ID, Agent: reviewer.Agent.Name(), Machine: u.run.Machine, Dir: u.Dir()}
	if session == p.ReviewSession {
		request.Session = session.ID
	}
	reply, failed := u.call(ctx, reviewer, request)
	p.ReviewSession = Session{}
	if failed != nil && failed.outcome == core.ShareSpent {
		session.ID = reply.Session
		p.ReviewSession = session
	}
	return reply, failed
}

// workPosition returns the position that has the job's work staged on its base.
func (r *Run) workPosition(ctx context.Context, p *Progress) (at slot.Position, err error) {
	at = slot.Position{Branch: git.Branch(p.Attempt.Branch), Head: p.Work.Base, Tree: p.Work.Tree, Generated: slot.Layers(p.Work.Generated)}
	if at.HeadTree, err = r.Repo.TreeOf(ctx, at.Head); err != nil {
		return at, fmt.Errorf("read the base of the work on %q: %w", p.Item.Title, err)
	}
	return at, nil
}

func (r *Run) reviewPrompt(ctx context.Context, p *Progress) (string, error) {
	from, to := p.Work.Base, p.Work.Tree
	if p.Attempt.GateOnly && !p.Work.Changed { // the branch holds the work already
		to = git.Hash(p.Earlier.Shelf)
		from = to + "^"
	}
	diff, err := r.Repo.Diff(ctx, from, to, brief.MaxDiff)
	if err != nil {
		return "", fmt.Errorf("show the reviewer the work: %w", err)
	}
	input := brief.ReviewInput{
		Asked: p.Asked, Summary: p.Attempt.Result.Summary, Diff: diff, Gate: p.Attempt.Gate, Gated: p.Record.TestGate.Passed, Earlier: p.MustFix,
		ToCheck: p.Weakenings, OldFailures: p.Finding.Failures, Steering: r.guidance(p).Notes,
	}
	if files := p.Finding.TestFiles; p.changesTests() && files != nil {
		if input.TestDiff, err = r.Repo.Diff(ctx, from, to, brief.MaxDiff/2, files...); err != nil {
			return "", fmt.Errorf("show the reviewer the changes to tests: %w", err)
		}
	}
	return brief.Review(input), nil
}

// shelveChanges shelves any changes that a read-only agent has made to the work that it read, and ends its work in the slot.
func (u *slotUse) shelveChanges(ctx context.Context, read slot.Work, title string) error {
	after, err := u.Snapshot(ctx, slot.Work{})
	if err != nil {
		return err
	}
	if after.Unredacted != read.Tree {
		after.Base = read.Commit
		shelf, err := slot.Shelve(ctx, u.run.Repo, after, slot.Label{Title: title, Reason: "leftovers"})
		if err != nil {
			return err
		}
		u.run.reportShelf(u.p, shelf, "")
	}
	return u.EndWork()
}

func (r *Run) reviewFailed(p *Progress, reviewer *Review, failed *failedCall) core.Outcome {
	report := p.Record.Review
	report.Failed = "no-report"
	report.Detail = failed.detail
	report.Gated = !reviewer.Optional || p.changesTests()
	if failed.outcome == core.Rejected {
		report.Failed = "spawn-failed"
	}
	detail := fmt.Sprintf("the reviewer %s gave no verdict: %s", report.Vendor, failed.detail)
	if !report.Gated && failed.outcome != core.Interrupted && failed.outcome != core.ShareSpent {
		r.Journal.Warn(detail + "\nReview is optional, so the work goes on without it.")
		return ""
	}
	if p.changesTests() {
		detail += "\nThe work changes the old tests, so it lands only after a review, or with --no-review."
	}
	p.Attempt.Detail = detail
	if failed.outcome.Failed() || failed.outcome == core.Rejected && reviewer.Saved {
		return core.ReviewError
	}
	return failed.outcome
}

func (p *Progress) takeFindings(result *core.Result) core.Outcome {
	report := p.Record.Review
	p.MustFix = slices.DeleteFunc(slices.Clone(result.Findings), func(f core.Finding) bool { return !isMustFix(f) })
	report.Summary = result.Summary
	report.Findings = result.Findings
	report.UnrepairedMustFixCount = len(p.MustFix)
	p.Rounds = append(p.Rounds, journal.ReviewRound{Round: len(p.Rounds) + 1, Findings: result.Findings, Remaining: len(p.MustFix)})
	p.Record.ReviewRounds = p.Rounds
	p.Attempt.Detail = ""
	if len(p.MustFix) == 0 {
		return ""
	}
	p.refuse(core.NeedsFixes, brief.Findings(p.MustFix))
	return core.NeedsFixes
}
