package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/app/agents"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/shell"
)

// worktree is the checkout in which the work of a run with --worktree lands.
type worktree struct {
	path         string
	userCheckout *git.Repo // the checkout that the command was given in
	repo         *git.Repo // the worktree itself; the user's checkout until the worktree has been opened
	base         git.Hash  // the commit at which this run made the worktree; empty for one that was resumed
	// pending says that work is waiting, though the worktree has no commit. It may be nil.
	pending func() bool
}

// leave removes a worktree that this run made and that holds no work.
// It tells the user where any other worktree is.
func (w *worktree) leave(ctx context.Context, env Env) {
	if w.base != "" && (w.pending == nil || !w.pending()) {
		// Git itself refuses to remove one with changes or untracked files.
		if head, err := w.repo.Resolve(ctx, "HEAD"); err == nil && head == w.base && w.userCheckout.RemoveWorktree(ctx, w.path) == nil {
			return
		}
	}
	env.Console.Notef("%s: worktree preserved at %s\nOnce its branch is merged, remove it: git worktree remove %s", env.Names, w.path, shell.Quote(w.path))
}

// worktrees chooses the checkout for a run's results.
type worktrees struct{ *Setup }

// enter takes a preserved worktree under the id, or else a new one.
func (s worktrees) enter(ctx context.Context, id string, resumable func(id, path string) bool, taken func(id string) bool) (chosen string, resumed bool, err error) {
	userCheckout := s.Project.Repo
	if branch, err := userCheckout.CurrentBranch(ctx); err != nil {
		return "", false, err
	} else if _, onRunBranch := s.Names.RunOf(branch); onRunBranch {
		return "", false, fmt.Errorf("Cannot use --worktree from a %s branch\nSwitch to the branch that the work should start from.", s.Names)
	}
	registered, err := userCheckout.Worktrees(ctx)
	if err != nil {
		return "", false, err
	}
	parent := s.Names.Worktrees(userCheckout.Root)
	for candidate := range goal.Candidates(id) {
		path := filepath.Join(parent, candidate)
		if _, ok := registered[path]; ok && resumable(candidate, path) {
			return candidate, true, s.resume(ctx, path, s.Names.Branch(candidate))
		}
	}

	chosen, err = goal.FreeID(ctx, userCheckout, s.Names, id, func(id string) bool {
		_, err := os.Lstat(filepath.Join(parent, id))
		return err == nil || taken(id)
	})
	if err == nil && s.Agents.Work == agents.Goal {
		err = s.prepare(ctx, nil)
	}
	if err == nil {
		err = s.checkPush(ctx, userCheckout, s.Names.Branch(chosen))
	}
	if err != nil {
		return "", false, err
	}
	w := &worktree{path: filepath.Join(parent, chosen), userCheckout: userCheckout}
	if w.base, err = userCheckout.Resolve(ctx, "HEAD"); err != nil {
		return "", false, err
	}
	if err := userCheckout.AddWorktree(ctx, w.path, s.Names.Branch(chosen)); err != nil {
		return "", false, fmt.Errorf("make the worktree %s: %w", w.path, err)
	}
	s.Notices.Tell("the work lands in the new worktree " + w.path)
	return chosen, false, s.take(ctx, w)
}

func (s worktrees) resume(ctx context.Context, path string, want git.Branch) error {
	// Recovery comes first, since a crash may have left the worktree on another branch.
	if err := s.take(ctx, &worktree{path: path, userCheckout: s.Project.Repo}); err != nil {
		return err
	}
	branch, err := s.Checkout.results.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	if branch != want {
		return fmt.Errorf("the preserved worktree %s is on %s rather than %s\nSwitch it back with `git switch %[3]s` there, or remove it.", path, cmp.Or(branch, "no branch"), want)
	}
	s.Notices.Tell("resuming preserved worktree at " + path)
	return nil
}

func (s worktrees) take(ctx context.Context, w *worktree) error {
	w.repo = w.userCheckout
	s.worktree = w
	s.Start.Worktree = true
	s.Start.WorktreePath = w.path
	repo, err := git.Open(ctx, w.path)
	if err != nil {
		return fmt.Errorf("open the worktree %s: %w", w.path, err)
	}
	repo.Timeout = s.Settings.GitTimeout
	w.repo = repo
	s.Checkout.results = repo
	return s.Checkout.Acquire(ctx)
}

// enterForBacklog takes a worktree for a backlog's run: one whose work has yet to be merged, or a new one.
func (s worktrees) enterForBacklog(ctx context.Context) error {
	b, err := s.Project.OpenBacklog(project.WriteBacklog)
	if err != nil {
		return err
	}
	s.Project.PinTasks(b)
	userCheckout, backlogPaths := s.Project.Repo, s.Project.BacklogPaths()
	unmerged := func(id, path string) bool {
		repo, err := git.Open(ctx, path)
		if err != nil || project.Busy(repo) {
			return false
		}
		if err := s.Project.In(repo).Recover(ctx, nil, s.Notices.Tell); err != nil {
			s.Notices.Warn(err.Error())
		}
		branch := s.Names.Branch(id)
		return !userCheckout.Holds(ctx, "HEAD", branch) && !hasOwnBacklog(ctx, userCheckout, branch, backlogPaths)
	}
	_, _, err = s.enter(ctx, project.BacklogWorktree, unmerged, func(string) bool { return false })
	return exit.Refuse(err)
}

// hasOwnBacklog reports whether a branch has changed its copy of the backlog, so that the user's lacks the statuses of its work.
func hasOwnBacklog(ctx context.Context, repo *git.Repo, branch git.Branch, paths []string) bool {
	commits, _ := repo.Log(ctx, git.Range{From: git.Hash(branch.Ref()), Not: []git.Hash{"HEAD"}, Paths: paths, Max: 1})
	return len(paths) > 0 && len(commits) > 0
}
