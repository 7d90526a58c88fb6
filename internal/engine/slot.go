package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"hench/internal/core"
	"hench/internal/gate"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/workspace"
)

// SetupError says that a worktree could not be readied for work.
type SetupError struct{ Digest string }

func (e *SetupError) Error() string {
	return e.Digest + "\nA worktree has only what git tracks. Set hench.worktree.setup to the command that readies one, and hench.worktree.copy to the ignored files that it needs."
}

// enter moves the job to a worktree of the pool, with a commit checked out: the branch's tip, if none is given.
func (j *job) enter(ctx context.Context, number int, commit git.Hash) error {
	steady := context.WithoutCancel(ctx)
	if j.errand != nil {
		number = j.errand.Place
	}
	s, err := j.Pool.site(j.Run, number)
	if err != nil {
		return err
	}
	if commit == "" {
		if commit, err = j.tip(steady); err != nil {
			return err
		}
	}
	j.site = s
	if s.used || s.ws.Tip() != commit {
		if err := s.ws.MoveTo(steady, commit, j.Pool.treeOf(commit)); err != nil {
			return err
		}
	}
	s.used = true
	return j.install(ctx)
}

func (r *Run) tip(ctx context.Context) (git.Hash, error) {
	if r.errand != nil {
		return r.errand.View, nil
	}
	return workspace.BranchTip(ctx, r.Workspace.Repo, git.Branch(r.branch()))
}

// install runs the set-up, if it has not run here for the lockfiles that the worktree now holds.
func (j *job) install(ctx context.Context) error {
	s := j.site
	command, lockfiles := gate.Install(s.dir, s.ws.Repo.Root, j.Dir)
	if j.Pool.Setup != nil {
		command = *j.Pool.Setup
	}
	if command == "" || s.installed == lockfiles {
		return nil
	}
	s.installed = ""
	j.log(journal.Event{Kind: journal.Activity, Tool: "set-up", Text: command})
	result, err := gate.Run(ctx, s.lease.keeper, gate.Spec{Command: command, Dir: s.dir, Env: j.env(), Timeout: j.Limits.Gate, Log: &j.denials})
	if err != nil {
		return err
	}
	if !result.Passed {
		j.auditConfinement()
		return &SetupError{fmt.Sprintf("the set-up of a worktree failed: %s\n%s", command, j.redactor.Replace(result.Digest))}
	}
	s.installed = lockfiles
	return s.ws.Adopt(context.WithoutCancel(ctx))
}

// proveHooks runs the pre-commit hook on a worktree with no changes, where only a fault of the set-up can fail it.
func (j *job) proveHooks(ctx context.Context) error {
	if !j.isNews("hooks proved") {
		return nil
	}
	if refusal := j.hook(ctx, "pre-commit"); refusal != "" && ctx.Err() == nil {
		return &SetupError{"in a worktree with no changes: " + refusal}
	}
	return nil
}

// takeSlot readies a slot for an attempt: at the branch's tip, with the job's work on top if that has been in the queue.
func (j *job) takeSlot(ctx context.Context, slot int) error {
	if j.Pool == nil {
		return j.comeBack(ctx)
	}
	j.Slot = slot
	if j.Work.Changed && j.Entry.Shelf.Commit == "" {
		return nil // the work has not left its slot
	}
	if err := j.enter(ctx, slot, ""); err != nil || j.Entry.Shelf.Commit == "" {
		return err
	}
	work, conflicts, err := j.site.ws.Rebase(context.WithoutCancel(ctx), j.Work)
	if err != nil {
		return err
	}
	j.Work, j.Entry.Conflicts = work, conflicts
	if len(conflicts) > 0 {
		digest := conflictDigest(conflicts)
		if j.Refusal != nil && j.Refusal.By != core.Conflict {
			digest += "\n\nBefore that, this had gone wrong:\n" + j.Refusal.Digest
		}
		j.Refusal = &Refusal{By: core.Conflict, Digest: digest}
	}
	return nil
}

func conflictDigest(paths []string) string {
	return "Other work has landed since this began, and the two conflict in these files. " +
		"Resolve each conflict so that both changes hold, and remove the conflict markers:\n" + clip(strings.Join(paths, "\n"), 4000)
}

// vacate readies the job's slot for another. Files that no commit can hold are moved out of it, since it will be deleted.
func (j *job) vacate() error {
	if j.Pool == nil || j.Record == nil {
		return nil
	}
	dir := filepath.Join(j.Workspace.Repo.CommonDir, "hench", "left-out", j.Attempt.ID)
	moved, err := j.site.ws.MoveLeftOut(j.Record.LeftOut, dir)
	if moved && j.errand != nil {
		dir += " on " + j.errand.Machine
	}
	if moved {
		j.toCheck("files that were left out of the work on " + j.Item.Title + " are kept in " + dir)
	}
	return errors.Join(err, j.site.lease.settle())
}
