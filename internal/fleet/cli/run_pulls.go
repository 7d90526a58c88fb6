package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/deliver"
	"hench/internal/fleet"
	"hench/internal/git"
)

// runWithPulls starts and follows a fleet's run that makes pull requests. It leaves the user's branch as it is.
func runWithPulls(ctx context.Context, s *run.Setup, l *link, req run.BacklogRequest) (run.Result, error) {
	look, err := req.LookFirst(ctx, s)
	if err != nil {
		return run.Result{}, exit.Refuse(err)
	}
	m := look.Manager
	base, err := m.Base(ctx, "")
	if err == nil && m.Issues == nil {
		err = checkSameTasks(ctx, s.Project, look.Source, l)
	}
	if err != nil {
		return run.Result{}, exit.Refuse(err)
	}
	if look.First == nil && !req.Pulls.Watch {
		if err := m.Unfinished(); err != nil {
			return run.Result{}, err
		}
		return req.NothingReady(s, look.Source)
	}

	opts, err := req.SourceOptions(s)
	if err != nil {
		return run.Result{}, err
	}
	s.Start.PullRequests = true
	s.Start.Branch = string(base.Branch)
	s.Start.Base = string(base.Commit)
	spec := &fleet.Spec{Paths: look.Source.Paths(), Options: opts, Pulls: &fleet.PullTerms{Options: m.Options, Trusted: s.Settings.Trusted}}
	if m.Issues != nil { // workers then read the base, so the user's branch need not be on the remote
		spec.Reads = string(base.Branch)
	}
	return launch(ctx, s, l, req, spec, cmp.Or(look.First, &backlog.Task{}).Run, m.IsPublished)
}

// checkSameTasks refuses a backlog in which workers would find other work than the user has.
// Tasks that have a pull request do not count, since their merges are ticked off in the user's files alone.
func checkSameTasks(ctx context.Context, p *project.Project, source *backlog.Source, l *link) (err error) {
	if err := checkInRepo(p, source); err != nil {
		return err
	}
	differs := fmt.Errorf("the backlog in %s has other open tasks than on %s/%s, and workers see only what is on the remote\n"+
		"Take those with git pull, or commit yours, and then: git push %[2]s %[3]s", p.Tasks, l.store.Remote, l.branch)
	if l.tip == "" {
		return differs
	}
	if head, _ := p.Repo.Resolve(ctx, "HEAD"); head == l.tip && checkPublished(ctx, p, source.Paths(), l) == nil {
		return nil
	}
	ours, err := workIn(source.Backlog())
	if err != nil {
		return err
	}
	theirs, err := workAt(ctx, p, l.tip)
	if err != nil {
		return fmt.Errorf("read the backlog on %s/%s, where workers see it: %w", l.store.Remote, l.branch, err)
	}
	if !reflect.DeepEqual(ours, theirs) {
		return differs
	}
	return nil
}

// workAt returns the open work of the backlog as it is in a commit.
func workAt(ctx context.Context, p *project.Project, commit git.Hash) (_ map[core.ItemID]backlog.Task, err error) {
	dir, err := os.MkdirTemp("", "hench-backlog-")
	if err != nil {
		return nil, err
	}
	files := deliver.CopyIn(p.Repo, dir)
	defer func() { err = errors.Join(err, files.Remove()) }()
	if err := files.Load(ctx, commit, commit); err != nil {
		return nil, err
	}
	b, err := p.WithBacklogIn(files.Repo.Root).OpenBacklog(project.ReadBacklog)
	if err != nil {
		return nil, err
	}
	return workIn(b)
}

// workIn returns the text of each open task that has neither subtasks nor a pull request.
func workIn(b *backlog.Backlog) (map[core.ItemID]backlog.Task, error) {
	v, err := b.View()
	if err != nil {
		return nil, err
	}
	work := map[core.ItemID]backlog.Task{}
	for _, t := range v.Units(backlog.Filter{}) {
		if !t.Status.Closed() && len(t.Children) == 0 && v.Pull(t).State == "" {
			work[t.ID] = backlog.Task{Title: t.Title, Status: t.Status, Description: t.Description, Body: t.Body, Criteria: t.Criteria, BlockedBy: t.BlockedBy, Run: t.Run}
		}
	}
	return work, nil
}
