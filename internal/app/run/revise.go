package run

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"hench/internal/app/agents"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/brief"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/journal"
	"hench/internal/revision"
	"hench/internal/slot"
	"hench/internal/ui"
)

// ReviseRequest is what `hench revise` asks for, beside the settings.
type ReviseRequest struct {
	Ref         string // as project.LandedQuery has it
	Comment     string
	ContextFile string // a file whose text goes into the brief; may be empty
	DryRun      bool
	NoQuestions bool // do not ask about a failed gate, or whether to pay for work on a branch that fails
	JSON        bool // the result will be JSON, so there is no screen
	// Pull says that Ref names an open pull request or its task, even if this clone has not heard of that.
	Pull bool
}

// Revise has an agent amend landed work in a further commit. The set-up must be for agents.Revision.
func Revise(ctx context.Context, s *Setup, req ReviseRequest) (Result, error) {
	s.Settings.Parallel = 1
	req.Comment = strings.TrimSpace(req.Comment)
	switch length := utf8.RuneCountInString(req.Comment); {
	case length == 0:
		return Result{}, exit.Refusef("the comment is empty\nSay what to change, in quotes: hench revise ID \"…\"")
	case length > brief.MaxComment:
		return Result{}, exit.Refusef("the comment is over %d characters\nPut the details in a file, and name that in the comment.", brief.MaxComment)
	}
	if req.findInReview(s.Project) {
		s.Agents.Work = agents.Tasks
		return BacklogRequest{
			Options: backlog.Options{DryRun: req.DryRun}, ContextFile: req.ContextFile, NoQuestions: req.NoQuestions, JSON: req.JSON,
			Pulls: &PullOptions{Revise: req.Ref, Comment: req.Comment},
		}.pullRequests(ctx, s)
	}
	source, err := req.openSource(ctx, s)
	if err != nil {
		return Result{}, err
	}
	if req.DryRun {
		s.Engine.FindSecrets(ctx, "HEAD")
		return nextBrief(ctx, s, source, source.Saved())
	}
	if err := s.Checkout.Open(ctx, source.Backlog); err != nil {
		return Result{}, err
	}
	if err := s.Checkout.RequireBranch(); err != nil {
		return Result{}, err
	}
	if err := s.prepare(ctx, source.Saved()); err != nil {
		return Result{}, err
	}
	if err := s.Checkout.checkPush(ctx, s.Checkout.state.Branch); err != nil {
		return Result{}, err
	}
	source.Comment = s.Engine.Secrets.Replace(source.Comment) // the comment goes into the commit
	source.Earlier = earlierRevision(ctx, s, source.Item().ID)

	s.Start.Revises = string(source.Work.Commit.Hash)
	s.Engine.Source = source
	if err := s.Checkout.Start(ctx, nil); err != nil {
		return Result{}, exit.Refuse(err)
	}
	BacklogRequest{Iterations: 1}.Limit(&s.State.Policy)
	return Driver{
		Loop: s.Engine.Drive, Rows: func() []ui.Row { return nil }, JSON: req.JSON,
		attended:         !req.NoQuestions && s.Console.Interactive(),
		confirmsRedStart: !req.NoQuestions && CanAsk(s.Console),
	}.Drive(ctx, s)
}

// findInReview reports whether the request is about an open pull request.
// If the project names no backlog and the pull request is for an issue, it makes the issues the project's backlog.
func (req ReviseRequest) findInReview(p *project.Project) bool {
	isPull := req.Pull || strings.HasPrefix(req.Ref, "#") || core.LabelOf(p.Tasks) != ""
	_, v, err := p.ViewBacklog(project.ReadBacklog, func(string) {})
	if err == nil && v.FindInReview(req.Ref) != nil {
		return true
	}
	if p.Tasks != "" {
		return isPull
	}
	if err == nil {
		if t, _ := v.Find(req.Ref); t != nil {
			return isPull
		}
	}
	withIssues := p.Clone()
	withIssues.Tasks = core.IssuesWith(core.DefaultLabel)
	_, issues, _ := withIssues.ViewBacklog(project.ReadBacklog, func(string) {})
	if issues != nil && issues.FindInReview(req.Ref) != nil || isPull && errors.Is(err, project.ErrNoBacklog) {
		p.Tasks = withIssues.Tasks
		return true
	}
	return isPull
}

// openSource takes the checkout, unless this is a dry run, and finds the work.
func (req ReviseRequest) openSource(ctx context.Context, s *Setup) (*revision.Source, error) {
	p := s.Project
	source := &revision.Source{Repo: p.Repo, Comment: req.Comment}
	if req.ContextFile != "" {
		var err error
		if source.Context, err = readContextFile(req.ContextFile); err != nil {
			return nil, err
		}
	}
	if !req.DryRun {
		if err := s.Checkout.Acquire(ctx); err != nil {
			return nil, err
		}
	}
	landed, err := p.FindLanded(ctx, project.LandedQuery{Ref: req.Ref, Command: "revise", Use: project.ReadBacklog, Warn: s.Notices.Warn})
	if err != nil {
		return nil, err
	}
	source.Work = landed.Work
	source.Guide = goalGuide(ctx, p, s.Engine.Secrets)
	if landed.Task != nil {
		s.Origin.Tasks = p.PinTasks(landed.Backlog)
		source.Backlog = p.BacklogPaths()
	}
	return source, nil
}

// earlierRevision returns the shelved work of the last attempt at the same revision, so that it is not paid for twice.
// Work that only the gate refused is tested again, and work that its run would have gone on with is taken up.
func earlierRevision(ctx context.Context, s *Setup, id core.ItemID) engine.Earlier {
	shelves, _ := slot.Shelves(ctx, s.Project.Repo) // without them, an agent starts afresh
	shelves = slices.DeleteFunc(shelves, func(shelf slot.Shelf) bool { return shelf.Item != id })
	if len(shelves) == 0 {
		return engine.Earlier{}
	}
	records, _ := s.Records().Outlines(func(string) {}) // without the records too, an agent starts afresh
	records = slices.DeleteFunc(records, func(record *journal.Record) bool { return record.TaskID != id })
	if len(records) == 0 {
		return engine.Earlier{}
	}
	last := records[len(records)-1]
	i := slices.IndexFunc(shelves, func(shelf slot.Shelf) bool { return shelf.ID == last.Shelf })
	gotStuck := last.Outcome.Failed() && last.Attempt >= s.Settings.MaxAttempts
	switch {
	case i < 0:
		return engine.Earlier{}
	case last.Outcome == core.GateFailed && last.GateOnlyRetry == nil:
		return engine.Earlier{Shelf: string(shelves[i].Commit), GateOnly: last.ID}
	case gotStuck || shelves[i].IsRestored():
		return engine.Earlier{}
	default:
		return engine.Earlier{Pending: engine.PendingOf(last, shelves[i])}
	}
}

// revisionEnding says why a revision's run has ended, once it has taken its one item.
func revisionEnding(results journal.Results) string {
	switch {
	case results.CommitCount > 0:
		return "the revision has landed"
	case results.Last == core.Declined:
		return "the agent declined the revision: " + ui.Clip(results.LastError, 400)
	default:
		return "the revision has not landed, and the work stays as it was"
	}
}
