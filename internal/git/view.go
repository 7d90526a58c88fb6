package git

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hench/internal/proc"
)

// WithIndex returns a view of the checkout that uses the index file at path.
func (r *Repo) WithIndex(path string) *Repo {
	// A split index would leave its shared part in the git folder, and a monitor knows only the user's index.
	return r.WithEnv("GIT_INDEX_FILE="+path).WithConfig("core.splitIndex=false", "core.fsmonitor=false")
}

// WithWorkTree returns a view of the repository whose files are in root, and whose HEAD and index are in gitDir.
// It takes no notice of any .git in root.
func (r *Repo) WithWorkTree(root, gitDir string) *Repo {
	view := r.WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+root).WithConfig("core.splitIndex=false", "core.fsmonitor=false", "submodule.recurse=false")
	view.Root = root
	view.GitDir = gitDir
	return view
}

// Whole returns a view that takes no notice of a sparse checkout's patterns.
func (r *Repo) Whole() *Repo { return r.WithConfig("core.sparseCheckout=false", "index.sparse=false") }

// WithConfig returns a view with some settings, each key=value, laid over the repository's.
func (r *Repo) WithConfig(settings ...string) *Repo {
	view := *r
	view.config = slices.Concat(r.config, settings)
	return &view
}

// WithTimeoutAtMost returns a view whose commands end after limit at the latest, even if the user has lifted --git-timeout.
func (r *Repo) WithTimeoutAtMost(limit time.Duration) *Repo {
	view := *r
	view.Timeout = min(cmp.Or(r.Timeout, limit), limit)
	return &view
}

// WithRunner returns a view whose commands are started by runner.
func (r *Repo) WithRunner(runner proc.Runner) *Repo {
	view := *r
	view.runner = runner
	return &view
}

// uninterruptible returns a view whose commands run to their end even if hench dies.
// It is for short commands that take a lock in the user's repo, which a signal at the wrong moment would leave behind.
func (r *Repo) uninterruptible() *Repo {
	view := *r
	view.finish = true
	return &view
}

// WithEnv returns a view whose commands get further variables, each KEY=value.
func (r *Repo) WithEnv(variables ...string) *Repo {
	view := *r
	view.env = slices.Concat(r.env, variables)
	return &view
}

// WithScratchIndex calls use with a view that has an empty index, which is deleted afterwards.
func (r *Repo) WithScratchIndex(use func(*Repo) error) error {
	dir, err := os.MkdirTemp("", "hench-index-")
	if err != nil {
		return fmt.Errorf("make a scratch index: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return use(r.WithIndex(filepath.Join(dir, "index")))
}

// WithoutLargeFiles returns a view that checks out the pointers of Git LFS, and not what they point to.
func (r *Repo) WithoutLargeFiles() *Repo { return r.WithEnv("GIT_LFS_SKIP_SMUDGE=1") }
