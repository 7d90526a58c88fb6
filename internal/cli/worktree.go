package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/goal"
	"hench/internal/journal"
	"hench/internal/shell"
)

// worktree is the checkout that a session with --worktree has moved to.
type worktree struct {
	path string
	home *git.Repo // the checkout that the command was given in
	base git.Hash  // where this call made it; empty for one that was resumed
}

// enterWorktree moves the session to a preserved worktree under the id, or else to a new one, and takes that.
func (s *session) enterWorktree(ctx context.Context, id string, resumable func(id, path string) bool, taken func(id string) bool) (chosen string, resumed bool, err error) {
	home := s.project.repo
	if branch, err := home.CurrentBranch(ctx); err != nil {
		return "", false, err
	} else if _, onRunBranch := s.names.RunOf(branch); onRunBranch {
		return "", false, fmt.Errorf("Cannot use --worktree from a %s branch\nSwitch to the branch that the work should start from.", s.names)
	}
	registered, err := home.Worktrees(ctx)
	if err != nil {
		return "", false, err
	}
	parent := s.names.Worktrees(home.Root)
	for candidate := range goal.Candidates(id) {
		path := filepath.Join(parent, candidate)
		if _, ok := registered[path]; ok && resumable(candidate, path) {
			return candidate, true, s.resumeWorktree(ctx, path, s.names.Branch(candidate))
		}
	}

	chosen, err = goal.FreeID(ctx, home, s.names, id, func(id string) bool {
		_, err := os.Lstat(filepath.Join(parent, id))
		return err == nil || taken(id)
	})
	if err == nil && s.isGoal {
		err = s.prepare(ctx)
	}
	if err != nil {
		return "", false, err
	}
	w := &worktree{path: filepath.Join(parent, chosen), home: home}
	if w.base, err = home.Resolve(ctx, "HEAD"); err != nil {
		return "", false, err
	}
	if err := home.AddWorktree(ctx, w.path, s.names.Branch(chosen)); err != nil {
		return "", false, err
	}
	s.note(journal.Notice, "working in the new worktree "+w.path)
	return chosen, false, s.moveTo(ctx, w)
}

func (s *session) resumeWorktree(ctx context.Context, path string, want git.Branch) error {
	// Recovery comes first, since a crash may have left the worktree on another branch.
	if err := s.moveTo(ctx, &worktree{path: path, home: s.project.repo}); err != nil {
		return err
	}
	branch, err := s.project.repo.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	if branch != want {
		return fmt.Errorf("the preserved worktree %s is on %s rather than %s\nSwitch it back with `git switch %[3]s` there, or remove it.", path, cmp.Or(branch, "no branch"), want)
	}
	s.note(journal.Notice, "resuming preserved worktree at "+path)
	return nil
}

func (s *session) moveTo(ctx context.Context, w *worktree) error {
	s.worktree, s.start.Worktree, s.start.WorktreePath = w, true, w.path
	repo, err := git.Open(ctx, w.path)
	if err != nil {
		return err
	}
	repo.Timeout = s.settings.GitTimeout
	root, layout := filepath.Join(repo.Root, s.project.prefix), s.project.layout
	layout.Root = root
	s.project = &project{layout: layout, repo: repo, prefix: s.project.prefix, tasks: s.project.tasks}
	s.run.Dir, s.run.Origin.Dir = root, root
	return s.acquire(ctx)
}

// leaveWorktree removes a worktree that this call made and that holds no work, and names any other.
func (s *session) leaveWorktree(ctx context.Context) {
	w := s.worktree
	if w == nil {
		return
	}
	s.worktree = nil
	if w.base != "" && (s.keepWorktree == nil || !s.keepWorktree()) {
		// Git itself refuses to remove one with changes or untracked files.
		if head, err := s.project.repo.Resolve(ctx, "HEAD"); err == nil && head == w.base && w.home.RemoveWorktree(ctx, w.path) == nil {
			return
		}
	}
	s.notef("%s: worktree preserved at %s\nOnce its branch is merged, remove it: git worktree remove %s", s.names, w.path, shell.Quote(w.path))
}

// enterBacklogWorktree moves a backlog run to a worktree: one whose work has yet to be merged, or a new one.
func (s *session) enterBacklogWorktree(ctx context.Context) error {
	home := s.project
	b, err := home.openBacklog(writeBacklog)
	if err != nil {
		return err
	}
	home.pinTasks(b)
	unmerged := func(id, path string) bool {
		repo, err := git.Open(ctx, path)
		if err != nil || engine.Busy(repo) {
			return false
		}
		merged, err := home.repo.IsAncestor(ctx, git.Hash(s.names.Branch(id).Ref()), "HEAD")
		return err == nil && (!merged || engine.Crashed(repo))
	}
	_, resumed, err := s.enterWorktree(ctx, "backlog", unmerged, func(string) bool { return false })
	if err != nil || resumed {
		return refuse(err)
	}
	// The backlog comes along as it is on disk, committed or not.
	return refuse(copyBacklog(b.Store.Paths(), home, s.project))
}

// copyBacklog makes the files at some paths of a project what they are in another checkout.
func copyBacklog(paths []string, from, to *project) error {
	for _, path := range paths {
		source, target := from.layout.Abs(path), to.layout.Abs(path)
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
