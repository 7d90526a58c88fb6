package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Worktrees maps the folder of each of the repo's checkouts to its branch, which is empty when detached.
func (r *Repo) Worktrees(ctx context.Context) (map[string]Branch, error) {
	out, err := r.exec(ctx, call{args: []string{"worktree", "list", "--porcelain", "-z"}})
	worktrees := map[string]Branch{}
	var path string
	for _, record := range split(out, "\x00") {
		switch key, value, _ := strings.Cut(record, " "); key {
		case "worktree":
			path = filepath.FromSlash(value)
			worktrees[path] = ""
		case "branch":
			worktrees[path] = Branch(strings.TrimPrefix(value, "refs/heads/"))
		case "prunable":
			delete(worktrees, path)
		}
	}
	return worktrees, err
}

// AddWorktree makes a checkout at path, on a new branch from HEAD.
func (r *Repo) AddWorktree(ctx context.Context, path string, branch Branch) error {
	_, err := r.exec(ctx, call{hooks: true, args: []string{"worktree", "add", "--quiet", "--no-track", "-b", string(branch), "--", path, "HEAD"}})
	return err
}

// RemoveWorktree removes a checkout. It fails if that holds changes or untracked files.
func (r *Repo) RemoveWorktree(ctx context.Context, path string) error {
	return r.run(ctx, "worktree", "remove", "--", path)
}

// AddWorktreeEntry registers an empty or missing folder as a locked worktree with no files, and returns the entry's git folder.
// The folder is left with no .git, so only a view from WithWorkTree reaches the entry.
func (r *Repo) AddWorktreeEntry(ctx context.Context, path string, at Hash) (gitDir string, err error) {
	err = r.run(ctx, "worktree", "add", "--quiet", "--force", "--force", "--detach", "--no-checkout",
		"--lock", "--reason", "a slot of hench's; `hench clean` removes it", "--", path, string(at))
	if err != nil {
		return "", err
	}
	added, err := Open(ctx, path)
	if err != nil {
		return "", err
	}
	return added.GitDir, os.Remove(filepath.Join(path, ".git"))
}

// DeleteWorktree deletes a worktree with all that it holds, locked or not, and git's entry for it if there is one.
// `git worktree prune` would also drop the user's own worktrees that are out of reach for the moment.
func (r *Repo) DeleteWorktree(ctx context.Context, path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	err := r.run(ctx, "worktree", "remove", "--force", "--force", "--", path)
	if err == nil {
		return nil
	}
	worktrees, listErr := r.Worktrees(ctx)
	if _, listed := worktrees[path]; listed || listErr != nil {
		return errors.Join(err, listErr)
	}
	return nil
}

// InitSubmodule clones and checks out the submodule at a path, with its own submodules.
func (r *Repo) InitSubmodule(ctx context.Context, path string) error {
	// A repo that was cloned from a folder names its submodules by folders too.
	return r.run(ctx, "-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--recursive", "--", path)
}

// OpenSubmodule returns the submodule that is checked out at a path from the root, or nil if none is.
func (r *Repo) OpenSubmodule(ctx context.Context, path string) *Repo {
	root := filepath.Join(r.Root, path)
	sub, err := Open(ctx, root)
	if err != nil || sub.Root != root {
		return nil
	}
	sub.Timeout = r.Timeout
	return sub
}

// HasEntry reports whether gitDir is this repository's worktree entry for the folder at path.
func (r *Repo) HasEntry(gitDir, path string) bool {
	data, err := os.ReadFile(filepath.Join(gitDir, "gitdir"))
	if err != nil || filepath.Dir(filepath.Dir(gitDir)) != filepath.Clean(r.CommonDir) {
		return false
	}
	named := filepath.FromSlash(strings.TrimSpace(string(data)))
	return named == filepath.Join(path, ".git") || filepath.Join(gitDir, named) == filepath.Join(path, ".git")
}
