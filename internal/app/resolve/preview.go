package resolve

import (
	"cmp"
	"context"
	"errors"

	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/settings"
)

// preview makes the checks of a run's start that leave no trace.
func (r *Resolution) preview(ctx context.Context, s *run.Setup, f run.BacklogRequest) {
	if f.Pulls != nil {
		r.refuseIf("settings-invalid", run.RefuseWithPulls(s.Settings))
		r.Warnings = append(r.Warnings, settings.Notice{
			Code: "forge-not-asked", Message: "The task is as of the last look at the forge. The run looks again, and first tends the open pull requests.",
		})
	}
	sourcePaths, firstBlock := r.previewTask(ctx, s, f)
	resolved := s.Agents.Resolve(0, firstBlock)
	r.Saved, _ = settings.ParseRunBlock(firstBlock) // an invalid block is reported among the warnings
	r.setSettings(s.Settings, resolved, f)

	r.previewCheckout(ctx, s, sourcePaths, f.Pulls != nil)
	r.refuseIf("no-test-command", s.FixGate(ctx, firstBlock))
	if len(resolved.Refusals) > 0 {
		return
	}
	if plan, _, err := s.Planner().First(ctx, firstBlock); len(plan.Workers) > 0 && resolved.Provider.Value == "cli" {
		r.refuseIf("vendor-cli-missing", err)
	} else {
		r.refuseIf("agent-unavailable", err)
	}
}

// previewTask finds the task that the run would start with, and returns the paths of the backlog and the task's saved settings.
func (r *Resolution) previewTask(ctx context.Context, s *run.Setup, f run.BacklogRequest) (sourcePaths []string, firstBlock []byte) {
	b, err := s.Project.OpenBacklog(project.ReadBacklog)
	var v *backlog.View
	if err == nil {
		v, err = b.View()
	}
	if err != nil {
		r.refuseIf("prd-unreadable", err)
		return nil, nil
	}
	sourcePaths = backlog.FromRepoRoot(s.Project.Prefix, b.Store.Paths())

	f.Options.DryRun = true
	var ready []*backlog.Task
	source, err := f.OpenSource(ctx, s)
	if err == nil {
		ready, err = source.Ready()
	}
	ref := f.Options.Task
	if len(ready) > 0 {
		ref = string(ready[0].ID)
	}
	t, notFound := v.Find(ref)
	if mayBeOnForge := f.Pulls != nil && (ref == "" && err == nil || v.File().IsIssues()); notFound != nil && mayBeOnForge {
		return sourcePaths, nil
	} else if notFound != nil {
		r.refuseIf("task-not-found", cmp.Or(err, errors.New("no task is ready\n`hench task next` says why.")))
		return sourcePaths, nil
	}

	r.Task = &resolvedTask{ID: t.ID, Title: t.Title, Status: v.Status(t), Level: t.Level, BlockedBy: append([]core.ItemID{}, t.BlockedBy...)}
	code := "not-actionable"
	claims, _ := b.Claims.Live() // the view has just read the claims without error
	if claim, claimed := claims[t.ID]; claimed {
		r.Task.ClaimedBy = &claimHolder{claim.Worktree, claim.PID}
		if !claim.Mine {
			code = "claimed-elsewhere"
		}
	} else if t.Status == backlog.Blocked {
		code = "blocked"
	}
	r.refuseIf(code, err)
	return sourcePaths, t.Run
}

func (r *Resolution) previewCheckout(ctx context.Context, s *run.Setup, sourcePaths []string, asPulls bool) {
	repo := s.Project.Repo
	r.Workspace.IsAnchor = repo.GitDir == repo.CommonDir
	r.refuseIf("no-git-identity", engine.CheckIdentity(ctx, repo))
	found, err := s.Inspect(ctx, sourcePaths)
	if err != nil {
		r.refuseIf("checkout-not-ready", err)
		return
	}
	r.Workspace.Branch = string(found.Branch)
	r.Workspace.Dirty = len(found.Uncommitted) > 0
	switch {
	case s.Settings.Worktree: // the run has a checkout of its own
	case project.Busy(repo):
		r.refuseIf("checkout-busy", errors.New("another hench is running here\nWait for it to end, or give --worktree."))
	case asPulls: // the work starts from the remote's branch
	case found.Branch == "":
		r.refuseIf("checkout-not-ready", run.ErrDetached)
	case s.Settings.LendsCheckout():
		r.refuseIf("dirty-tree", found.RequireClean())
	}
}
