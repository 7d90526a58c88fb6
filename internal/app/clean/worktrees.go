package clean

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/app/project"
	"hench/internal/git"
	"hench/internal/goal"
)

// surveyWorktrees plans to remove the old worktrees that --worktree made, if they hold nothing that would be lost.
func (s *survey) surveyWorktrees(ctx context.Context) {
	for _, repo := range s.checkouts {
		for _, names := range []goal.Names{goal.Hench, goal.Gnhf} {
			isInPlace := slices.ContainsFunc(s.checkouts, func(home *git.Repo) bool { return filepath.Dir(repo.Root) == names.Worktrees(home.Root) })
			// Only a checkout that hench has run in has this folder, and each run changes it.
			used, err := os.Stat(filepath.Join(repo.GitDir, "hench"))
			if !isInPlace || err != nil || !used.ModTime().Before(s.before) {
				continue
			}
			branch := names.Branch(filepath.Base(repo.Root))
			item := Leftover{Kind: Worktree, Name: repo.Root, About: "merged; its branch " + string(branch) + " stays", remove: func() error { return s.Repo.RemoveWorktree(ctx, repo.Root) }}
			s.add(item, s.whyWorktreeStays(ctx, repo, branch, names))
		}
	}
}

func (s *survey) whyWorktreeStays(ctx context.Context, repo *git.Repo, branch git.Branch, names goal.Names) string {
	switch {
	case repo.Root == s.Repo.Root:
		return "you are in it"
	case project.Busy(repo):
		return "a run is under way in it"
	case s.In(repo).Crashed():
		return "a run died in it; `hench status` there shelves its work"
	case slices.ContainsFunc(s.pending, func(run goal.Pending) bool { return run.Checkout == repo.GitDir }):
		return "its goal has a question or a repair to go on with"
	}
	status, err := repo.Status(ctx)
	if err != nil {
		return err.Error()
	}
	// `git worktree remove` deletes ignored files without a warning.
	ignored := slices.DeleteFunc(status.Ignored, func(path string) bool {
		path = strings.TrimPrefix(path, s.Prefix)
		return strings.HasPrefix(path, names.Folder()+"/") || strings.HasPrefix(path, s.Layout.Hench+"/")
	})
	switch {
	case status.Branch != branch:
		return "it is not on its run's branch"
	case len(status.Entries) > 0:
		return "it has uncommitted work"
	case !s.Repo.Holds(ctx, "HEAD", branch):
		return "it has commits that are not merged into this checkout's branch"
	case len(ignored) > 0:
		return "it is merged, but has ignored files, which `git worktree remove` would delete: " + strings.Join(ignored, ", ")
	default:
		return ""
	}
}
