package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/app/agents"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/shell"
)

// worktree is the checkout that a run with --worktree has moved to.
type worktree struct {
	path string
	home *git.Repo // the checkout that the command was given in
	repo *git.Repo // the worktree's own; home until that has been opened
	base git.Hash  // where this call made it; empty for one that was resumed
	// pending says that work is waiting, though the worktree has no commit. It may be nil.
	pending func() bool
}

// leave removes a worktree that this call made and that holds no work, and names any other.
func (w *worktree) leave(ctx context.Context, env Env) {
	if w.base != "" && (w.pending == nil || !w.pending()) {
		// Git itself refuses to remove one with changes or untracked files.
		if head, err := w.repo.Resolve(ctx, "HEAD"); err == nil && head == w.base && w.home.RemoveWorktree(ctx, w.path) == nil {
			return
		}
	}
	env.Console.Notef("%s: worktree preserved at %s\nOnce its branch is merged, remove it: git worktree remove %s", env.Names, w.path, shell.Quote(w.path))
}

// worktrees moves a run to its worktree.
type worktrees struct{ *Setup }

// enter moves the run to a preserved worktree under the id, or else to a new one, and takes that.
func (s worktrees) enter(ctx context.Context, id string, resumable func(id, path string) bool, taken func(id string) bool) (chosen string, resumed bool, err error) {
	home := s.Project.Repo
	if branch, err := home.CurrentBranch(ctx); err != nil {
		return "", false, err
	} else if _, onRunBranch := s.Names.RunOf(branch); onRunBranch {
		return "", false, fmt.Errorf("Cannot use --worktree from a %s branch\nSwitch to the branch that the work should start from.", s.Names)
	}
	registered, err := home.Worktrees(ctx)
	if err != nil {
		return "", false, err
	}
	parent := s.Names.Worktrees(home.Root)
	for candidate := range goal.Candidates(id) {
		path := filepath.Join(parent, candidate)
		if _, ok := registered[path]; ok && resumable(candidate, path) {
			return candidate, true, s.resume(ctx, path, s.Names.Branch(candidate))
		}
	}

	chosen, err = goal.FreeID(ctx, home, s.Names, id, func(id string) bool {
		_, err := os.Lstat(filepath.Join(parent, id))
		return err == nil || taken(id)
	})
	if err == nil && s.Agents.Work == agents.Goal {
		err = s.prepare(ctx, nil)
	}
	if err != nil {
		return "", false, err
	}
	w := &worktree{path: filepath.Join(parent, chosen), home: home}
	if w.base, err = home.Resolve(ctx, "HEAD"); err != nil {
		return "", false, err
	}
	if err := home.AddWorktree(ctx, w.path, s.Names.Branch(chosen)); err != nil {
		return "", false, err
	}
	s.Notices.Tell("working in the new worktree " + w.path)
	return chosen, false, s.moveTo(ctx, w)
}

func (s worktrees) resume(ctx context.Context, path string, want git.Branch) error {
	// Recovery comes first, since a crash may have left the worktree on another branch.
	if err := s.moveTo(ctx, &worktree{path: path, home: s.Project.Repo}); err != nil {
		return err
	}
	branch, err := s.Project.Repo.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	if branch != want {
		return fmt.Errorf("the preserved worktree %s is on %s rather than %s\nSwitch it back with `git switch %[3]s` there, or remove it.", path, cmp.Or(branch, "no branch"), want)
	}
	s.Notices.Tell("resuming preserved worktree at " + path)
	return nil
}

func (s worktrees) moveTo(ctx context.Context, w *worktree) error {
	w.repo = w.home
	s.worktree = w
	s.Start.Worktree = true
	s.Start.WorktreePath = w.path
	repo, err := git.Open(ctx, w.path)
	if err != nil {
		return err
	}
	repo.Timeout = s.Settings.GitTimeout
	w.repo = repo
	s.Project.MoveTo(repo)
	s.Engine.Dir = s.Project.Layout.Root
	s.Engine.Origin.Dir = s.Project.Layout.Root
	return s.Checkout.Acquire(ctx)
}

// enterForBacklog moves a backlog run to a worktree: one whose work has yet to be merged, or a new one.
func (s worktrees) enterForBacklog(ctx context.Context) error {
	b, err := s.Project.OpenBacklog(project.WriteBacklog)
	if err != nil {
		return err
	}
	s.Project.PinTasks(b)
	home := s.Project.Clone()
	unmerged := func(id, path string) bool {
		repo, err := git.Open(ctx, path)
		if err != nil || engine.Busy(repo) {
			return false
		}
		merged, err := home.Repo.IsAncestor(ctx, git.Hash(s.Names.Branch(id).Ref()), "HEAD")
		return err == nil && (!merged || engine.Crashed(repo))
	}
	_, resumed, err := s.enter(ctx, "backlog", unmerged, func(string) bool { return false })
	if err != nil || resumed {
		return exit.Refuse(err)
	}
	// The backlog comes along as it is on disk, committed or not.
	return exit.Refuse(copyBacklog(b.Store.Paths(), home, s.Project))
}

// copyBacklog makes the files at some paths of a project what they are in another checkout.
func copyBacklog(paths []string, from, to *project.Project) error {
	for _, path := range paths {
		source, target := from.Layout.Abs(path), to.Layout.Abs(path)
		info, err := os.Stat(source)
		if err != nil {
			continue // a store need not have all its parts
		}
		if err := errors.Join(os.RemoveAll(target), os.MkdirAll(filepath.Dir(target), 0o777)); err != nil {
			return err
		}
		var data []byte
		if info.IsDir() {
			err = os.CopyFS(target, os.DirFS(source))
		} else if data, err = os.ReadFile(source); err == nil {
			err = os.WriteFile(target, data, info.Mode().Perm())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
