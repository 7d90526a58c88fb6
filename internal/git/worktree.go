package git

import (
	"context"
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
	return r.run(ctx, "worktree", "add", "--quiet", "--no-track", "-b", string(branch), "--", path, "HEAD")
}

// RemoveWorktree removes a checkout. It fails if that holds changes or untracked files.
func (r *Repo) RemoveWorktree(ctx context.Context, path string) error {
	return r.run(ctx, "worktree", "remove", "--", path)
}
