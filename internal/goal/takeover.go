package goal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hench/internal/git"
)

// takeOver moves a run folder that gnhf made in the checkout into git's directory.
func (f *Folder) takeOver() error {
	if info, err := os.Lstat(f.link); err != nil || !info.IsDir() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.Dir), 0o777); err != nil {
		return err
	}
	if err := os.Rename(f.Dir, f.Dir+time.Now().Format(".until-20060102-150405")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if os.Rename(f.link, f.Dir) == nil {
		return nil
	}
	// The rename fails if the worktree is on another file system.
	if err := os.CopyFS(f.Dir, os.DirFS(f.link)); err != nil {
		return err
	}
	return os.RemoveAll(f.link)
}

// guessBase finds the commit that a run began from, by the marker commit that early versions of gnhf made.
// With no marker, it returns HEAD.
func guessBase(ctx context.Context, repo *git.Repo, id string) (git.Hash, error) {
	commits, err := repo.Log(ctx, git.Range{From: "HEAD"})
	if err != nil {
		return "", err
	}
	for _, commit := range slices.Backward(commits) {
		if s := commit.Subject(); commit.Parent != "" && (s == "gnhf: initialize run "+id || s == "gnhf: overwrite run "+id) {
			return commit.Parent, nil
		}
	}
	return commits[0].Hash, nil
}
