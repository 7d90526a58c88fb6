// Package undo reverts a task that has landed, and opens it again.
package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
)

// Request names what to undo.
type Request struct {
	Ref    string // the id of a task, or of the commit in which it landed
	Reason string // for the task's next brief; may be empty
}

// Result is an undo that has landed.
type Result struct {
	Title     string // of the task
	Landed    git.Hash
	Revert    git.Hash
	BuiltOnIt []*backlog.Task // they stay completed
}

// Undo reverts a task's commit with one that passes the gate, and opens the task again. The caller closes the set-up.
func Undo(ctx context.Context, s *run.Setup, req Request) (Result, error) {
	if err := s.Checkout.Acquire(ctx); err != nil {
		return Result{}, err
	}
	p := s.Project
	b, v, err := p.ViewBacklog(project.WriteBacklog, s.Console.Warn)
	if err != nil {
		return Result{}, err
	}
	t, err := v.Find(req.Ref)
	var named git.Hash
	if errors.Is(err, backlog.ErrNoTask) { // the report and the summary list work by its commit
		if commit, id := landingNamed(ctx, p, req.Ref); id != "" {
			named = commit
			t, err = v.Find(string(id))
		}
	}
	if err != nil {
		return Result{}, exit.Refuse(err)
	}
	s.Origin.Tasks = p.PinTasks(b)
	s.Settings.Parallel = 1
	if err := s.Checkout.Open(ctx, p.BacklogPaths()); err != nil {
		return Result{}, err
	}
	if err := s.Checkout.RequireBranch(); err != nil {
		return Result{}, err
	}
	commits, err := commitsMarking(ctx, p, v, t)
	if err != nil {
		return Result{}, err
	}
	landed, found := v.Landing(commits, t)
	if !found {
		return Result{}, exit.Refusef("%q has no work on this branch that hench has landed\nTo open it again: %s --force", t.Title, v.File().MoveCommand(core.ItemID(v.ShortID(t)), backlog.Pending))
	}
	if named != "" && named != landed.Hash {
		return Result{}, exit.Refusef("the work of %q on this branch is %s, not %s\nTo undo that: hench undo %[2]s", t.Title, landed.Hash.Short(), named.Short())
	}
	if err := s.Engine.Prepare(ctx); err != nil {
		return Result{}, exit.Refuse(err)
	}
	gate, err := run.ChooseGate(ctx, s.Agents, nil)
	if err != nil {
		return Result{}, err
	}

	s.TellOnConsole()
	statuses := reopening{b, t, backlog.Undone{Commit: landed.Hash.Short(), Reason: req.Reason}, new(bool)}
	if err := s.Checkout.Start(ctx, &run.Tasks{Backlog: b, Statuses: statuses}); err != nil {
		return Result{}, exit.Refuse(err)
	}
	reverted, err := s.Engine.Revert(ctx, engine.Reversal{
		Commit: landed, Kept: p.BacklogPaths(), Message: backlog.UndoMessage(landed, t, req.Reason), Gate: gate.Command,
	})
	if err != nil {
		return Result{}, fmt.Errorf("undo %q: %w", t.Title, err)
	}
	return Result{Title: t.Title, Landed: landed.Hash, Revert: reverted, BuiltOnIt: v.CompletedAfter(t)}, nil
}

// reopening is the change of status that lands with a revert.
type reopening struct {
	backlog *backlog.Backlog
	task    *backlog.Task
	undone  backlog.Undone
	written *bool
}

// Complete implements deliver.Statuses.
func (r reopening) Complete(context.Context, engine.Attempt) error {
	*r.written = true
	return r.backlog.Undo(r.task, r.undone)
}

// Reopen implements deliver.Statuses.
func (r reopening) Reopen(context.Context, engine.Attempt) error {
	if !*r.written {
		return nil
	}
	return r.backlog.CancelUndo(r.task)
}

// landingNamed returns the commit whose hash starts with ref, and the task that it landed, or no id if there is none.
func landingNamed(ctx context.Context, p *project.Project, ref string) (git.Hash, core.ItemID) {
	hash, err := p.Repo.Resolve(ctx, ref+"^{commit}")
	if err != nil || hash == "" || !strings.HasPrefix(string(hash), ref) {
		return "", ""
	}
	commits, err := p.Repo.Log(ctx, git.Range{From: hash, Max: 1})
	if err != nil || len(commits) == 0 {
		return "", ""
	}
	return hash, backlog.LandedIn(commits[0])
}

// commitsMarking lists the commits in which the status of a task with t's id has changed, newest first.
// Another task file may have the same ids and titles, so only the commits that change this one count.
// With no such commit, those count that change no task file, as work on a branch of its own does not.
func commitsMarking(ctx context.Context, p *project.Project, v *backlog.View, t *backlog.Task) ([]git.Commit, error) {
	span := git.Range{From: "HEAD", Merged: true, Grep: backlog.CompletionMark(t)}
	if v.File() == nil {
		span.Max = 1
		return p.Repo.Log(ctx, span)
	}
	all, err := p.Repo.Log(ctx, span)
	if err != nil {
		return nil, err
	}
	span.Paths = p.BacklogPaths()
	own, err := p.Repo.Log(ctx, span)
	if err != nil || len(own) > 0 {
		return own, err
	}
	return slices.DeleteFunc(all, func(c git.Commit) bool { return changesTaskFile(ctx, p, c) }), nil
}

func changesTaskFile(ctx context.Context, p *project.Project, commit git.Commit) bool {
	changes, _ := p.Repo.Changes(ctx, commit.Parent, commit.Hash) // the revert reports a commit that cannot be read
	return slices.ContainsFunc(changes, func(c git.Change) bool { return p.IsOtherTaskFile(c.Path) })
}
