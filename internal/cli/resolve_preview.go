package cli

import (
	"cmp"
	"context"
	"errors"

	"hench/internal/backlog"
	"hench/internal/engine"
	"hench/internal/settings"
)

// preview makes the checks of a run's start that leave no trace.
func (s *session) preview(ctx context.Context, r *resolution, f runFlags) {
	sourcePaths := s.previewTask(ctx, r, f)
	resolved := s.resolve(0, s.firstBlock)
	r.Saved, _ = settings.ParseRunBlock(s.firstBlock) // a bad one is among the warnings
	r.setSettings(s.settings, resolved, f)

	s.previewCheckout(ctx, r, sourcePaths)
	r.refuseIf("no-test-command", s.chooseGate())
	if len(resolved.Refusals) > 0 {
		return
	}
	if plan, _, err := s.firstPlan(ctx); len(plan.Workers) > 0 && resolved.Provider.Value == "cli" {
		r.refuseIf("vendor-cli-missing", err)
	} else {
		r.refuseIf("agent-unavailable", err)
	}
}

// previewTask finds the task that the run would start with, and returns the paths of the backlog.
func (s *session) previewTask(ctx context.Context, r *resolution, f runFlags) (sourcePaths []string) {
	b, err := s.project.openBacklog(readBacklog)
	var v *backlog.View
	if err == nil {
		v, err = b.View()
	}
	if err != nil {
		r.refuseIf("prd-unreadable", err)
		return nil
	}
	sourcePaths = backlog.FromRepoRoot(s.project.prefix, b.Store.Paths())

	f.backlog.DryRun = true
	var ready []*backlog.Task
	source, err := s.openSource(ctx, f)
	if err == nil {
		ready, err = source.Ready()
	}
	ref := f.backlog.Task
	if len(ready) > 0 {
		ref = string(ready[0].ID)
	}
	t, notFound := v.Find(ref)
	if notFound != nil {
		r.refuseIf("task-not-found", cmp.Or(err, errors.New("no task is ready\n`hench task next` says why.")))
		return sourcePaths
	}

	s.firstBlock = t.Run
	r.Task = &resolvedTask{ID: t.ID, Title: t.Title, Status: v.Status(t), Level: t.Level, BlockedBy: neverNull(t.BlockedBy)}
	code := "not-actionable"
	claims, _ := b.Claims.Live() // the view has just read them
	if claim, claimed := claims[t.ID]; claimed {
		r.Task.ClaimedBy = &claimHolder{claim.Worktree, claim.PID}
		if !claim.Mine {
			code = "claimed-elsewhere"
		}
	} else if t.Status == backlog.Blocked {
		code = "blocked"
	}
	r.refuseIf(code, err)
	return sourcePaths
}

func (s *session) previewCheckout(ctx context.Context, r *resolution, sourcePaths []string) {
	repo := s.project.repo
	r.Workspace.IsAnchor = repo.GitDir == repo.CommonDir
	r.refuseIf("no-git-identity", engine.CheckIdentity(ctx, repo))
	w, err := scanUntouched(ctx, repo, s.workspaceOptions(sourcePaths))
	if err != nil {
		r.refuseIf("checkout-not-ready", err)
		return
	}
	dirt := w.RequireClean()
	r.Workspace.Branch, r.Workspace.Dirty = string(w.Branch()), dirt != nil
	switch {
	case s.settings.Worktree: // the run has a checkout of its own
	case engine.Busy(repo):
		r.refuseIf("checkout-busy", errors.New("another hench is running here\nWait for it to end, or give --worktree."))
	case w.Branch() == "":
		r.refuseIf("checkout-not-ready", errDetached)
	default:
		r.refuseIf("dirty-tree", dirt)
	}
}
