// Package undo reverts a task that has landed, and opens it again.
package undo

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"hench/internal/app/agents"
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

// Undoer takes back landed tasks. All its fields are required.
type Undoer struct {
	Project  *project.Project
	Checkout *run.Checkout // Undo acquires it, and the caller releases it
	Agents   *agents.Set
	Engine   *engine.Run
	Warn     func(string)
}

// Undo reverts a task's commit with one that passes the gate, and opens the task again.
func (u *Undoer) Undo(ctx context.Context, req Request) (Result, error) {
	if err := u.Checkout.Acquire(ctx); err != nil {
		return Result{}, err
	}
	p := u.Project
	b, v, err := p.ViewBacklog(project.WriteBacklog, u.Warn)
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
	if err := u.Checkout.Open(ctx, p.BacklogPaths()); err != nil {
		return Result{}, err
	}
	if err := u.Checkout.RequireBranch(); err != nil {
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
	if err := u.Engine.Prepare(ctx, p.Repo); err != nil {
		return Result{}, exit.Refuse(err)
	}
	gate, err := run.ChooseGate(u.Agents, nil)
	if err != nil {
		return Result{}, err
	}

	reverted, err := u.Engine.Revert(ctx, landed, backlog.UndoMessage(landed, t, req.Reason), gate.Command, func() ([]string, error) {
		paths, err := b.Undo(t, backlog.Undone{Commit: landed.Hash.Short(), Reason: req.Reason})
		return backlog.FromRepoRoot(p.Prefix, paths), err
	})
	if err != nil {
		return Result{}, fmt.Errorf("undo %q: %w", t.Title, err)
	}
	return Result{Title: t.Title, Landed: landed.Hash, Revert: reverted, BuiltOnIt: v.CompletedAfter(t)}, nil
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
// Another task file may have the same ids and titles, so where git tracks this one, only commits that change it count.
func commitsMarking(ctx context.Context, p *project.Project, v *backlog.View, t *backlog.Task) ([]git.Commit, error) {
	span := git.Range{From: "HEAD", Merged: true, Grep: backlog.CompletionMark(t)}
	if v.File() == nil {
		span.Max = 1
		return p.Repo.Log(ctx, span)
	}
	paths := p.BacklogPaths()
	changes, err := p.Repo.Log(ctx, git.Range{From: "HEAD", Paths: paths, Max: 1})
	if err != nil {
		return nil, err
	}
	if len(changes) > 0 {
		span.Paths = paths
	}
	return p.Repo.Log(ctx, span)
}
