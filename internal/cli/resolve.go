package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/settings"
	"hench/internal/workspace"
)

// resolution is what `hench run --resolve` prints.
type resolution struct {
	Task      *resolvedTask `json:"task"`
	Workspace struct {
		Root     string `json:"root"`
		Branch   string `json:"branch"`
		IsAnchor bool   `json:"isAnchor"` // it is the repo's main checkout
		Dirty    bool   `json:"dirty"`
	} `json:"workspace"`
	Saved    *settings.RunBlock `json:"saved"`
	Resolved resolvedSettings   `json:"resolved"`
	Review   struct {
		Rounds settings.Sourced[int] `json:"rounds"`
	} `json:"review"`
	Settings []settings.Entry  `json:"settings"`
	Options  []runOption       `json:"options"`
	Refusals []refusal         `json:"refusals"`
	Warnings []settings.Notice `json:"warnings"`
	Command  string            `json:"command"`
}

type resolvedTask struct {
	ID        core.ItemID    `json:"id"`
	Title     string         `json:"title"`
	Status    backlog.Status `json:"status"`
	Level     backlog.Level  `json:"level"`
	BlockedBy []core.ItemID  `json:"blockedBy"`
	ClaimedBy *claimHolder   `json:"claimedBy"`
}

type claimHolder struct {
	Worktree string `json:"worktree"`
	PID      int    `json:"pid"`
}

type resolvedSettings struct {
	settings.Resolved
	ReviewModel struct {
		settings.Sourced[string]
		VendorDefault string `json:"vendorDefault"`
	} `json:"reviewModel"`
	ResetDeferred settings.Sourced[bool] `json:"resetDeferred"`
}

// refusal is one reason for which a run would not start.
type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// refuseIf notes an error, whose last line of several is the way forward.
func (r *resolution) refuseIf(code string, err error) {
	if err == nil {
		return
	}
	refused := refusal{Code: code, Message: err.Error()}
	if i := strings.LastIndexByte(refused.Message, '\n'); i >= 0 && !strings.HasPrefix(refused.Message[i:], "\n ") {
		refused.Message, refused.Hint = refused.Message[:i], refused.Message[i+1:]
	}
	r.Refusals = append(r.Refusals, refused)
}

// printResolution says what a run with these flags would do, and changes nothing. Only the command line can make it fail.
func (a *app) printResolution(ctx context.Context, flags *pflag.FlagSet, args []string, f runFlags) error {
	flagsAlone := settings.Defaults()
	if err := flagsAlone.ApplyFlags(flags); err != nil {
		return refuse(err)
	}
	p, err := findProject(ctx, args)
	if err != nil {
		return err
	}
	r := &resolution{Options: runOptions(), Refusals: []refusal{}, Warnings: []settings.Notice{}, Command: commandLine(flags, args)}
	a.chooseTasks(p)
	r.Workspace.Root = p.layout.Root

	if _, err := needRepo(p, nil); err != nil {
		r.refuseIf("no-repository", err)
	} else if s, err := a.openSession(p, settings.Defaults(), flags); err != nil {
		r.refuseIf("settings-invalid", err)
	} else {
		defer s.closeAgents()
		s.preview(ctx, r, f)
		return a.printJSON(r)
	}
	r.setSettings(flagsAlone, flagsAlone.Resolve(settings.Query{}), f)
	return a.printJSON(r)
}

func (r *resolution) setSettings(s *settings.Settings, resolved settings.Resolved, f runFlags) {
	r.Resolved.Resolved, r.Review.Rounds, r.Settings = resolved, s.ReviewRounds(), s.Entries("")
	r.Resolved.ReviewModel.Sourced = resolved.ReviewModel
	r.Resolved.ReviewModel.VendorDefault = settings.DefaultReviewModel(settings.VendorOf(cmp.Or(resolved.ReviewVendor.Value, resolved.Vendor.Value)))
	if r.Resolved.ResetDeferred.Source = settings.BuiltIn; f.backlog.ResetDeferred {
		r.Resolved.ResetDeferred = settings.Sourced[bool]{Value: true, Source: settings.FromFlag}
	}
	r.Warnings = append(r.Warnings, resolved.Warnings...)
	for _, refused := range resolved.Refusals {
		r.refuseIf(refused.Code, errors.New(refused.Message))
	}
}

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
	for _, path := range b.Store.Paths() {
		sourcePaths = append(sourcePaths, s.project.prefix+path)
	}

	f.backlog.DryRun = true
	var ready []*backlog.Task
	source, err := s.openTasks(ctx, f)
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
		if r.Task.ClaimedBy = (&claimHolder{claim.Worktree, claim.PID}); !claim.Mine {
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

// scanUntouched opens a workspace over a copy of the index, since its scan saves what it learns there.
func scanUntouched(ctx context.Context, repo *git.Repo, opts workspace.Options) (*workspace.Workspace, error) {
	dir, err := os.MkdirTemp("", "hench-resolve-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	index, scratch := filepath.Join(repo.GitDir, "index"), filepath.Join(dir, "index")
	if info, err := os.Stat(index); err == nil {
		data, err := os.ReadFile(index)
		// Git tells by the index's time which files it must read again.
		if err = cmp.Or(err, os.WriteFile(scratch, data, 0o600), os.Chtimes(scratch, info.ModTime(), info.ModTime())); err != nil {
			return nil, err
		}
	}
	return workspace.Open(ctx, repo.WithIndex(scratch), opts)
}
