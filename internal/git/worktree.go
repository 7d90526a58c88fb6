package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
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

// AddEmptyWorktree makes a checkout at path, detached at HEAD, whose files CheckOutAll then writes.
func (r *Repo) AddEmptyWorktree(ctx context.Context, path string) (*Repo, error) {
	if err := r.run(ctx, "worktree", "add", "--quiet", "--detach", "--no-checkout", "--", path, "HEAD"); err != nil {
		return nil, err
	}
	added, err := Open(ctx, path)
	if err == nil {
		added.Timeout = r.Timeout
	}
	return added, err
}

// CheckOutAll writes the files of HEAD.
func (r *Repo) CheckOutAll(ctx context.Context) error {
	return r.run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
}

// ForceCheckOut detaches HEAD at a commit, and overwrites all changes to tracked files. It runs no hook.
func (r *Repo) ForceCheckOut(ctx context.Context, commit Hash) error {
	return r.run(ctx, "-c", "core.hooksPath="+os.DevNull, "checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", string(commit))
}

// UpdateSubmodules checks out each submodule at its commit.
func (r *Repo) UpdateSubmodules(ctx context.Context) error {
	// The user's own checkout has cloned from these same addresses.
	return r.run(ctx, "-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init", "--recursive", "--force")
}

// ForgetWorktreesIn drops git's notes on the worktrees that were in a folder.
// `git worktree prune` would also drop the user's own that are out of reach for the moment.
func (r *Repo) ForgetWorktreesIn(dir string) error {
	entries, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees")) // there may be none
	var errs []error
	for _, entry := range entries {
		note := filepath.Join(r.CommonDir, "worktrees", entry.Name(), "gitdir")
		data, _ := os.ReadFile(note) // one that cannot be read is not known to be ours
		if len(data) == 0 && strings.Trim(entry.Name(), "0123456789") == "" {
			// A kill has cut short the making or the removal of a numbered one, unless another run is making it just now.
			time.Sleep(100 * time.Millisecond)
			data, _ = os.ReadFile(note)
			if len(data) == 0 {
				errs = append(errs, os.RemoveAll(filepath.Dir(note)))
			}
		}
		place := filepath.FromSlash(strings.TrimSpace(string(data)))
		if !filepath.IsAbs(place) {
			place = filepath.Join(filepath.Dir(note), place)
		}
		if filepath.Dir(filepath.Dir(place)) == dir {
			errs = append(errs, os.RemoveAll(filepath.Dir(note)))
		}
	}
	return errors.Join(errs...)
}
