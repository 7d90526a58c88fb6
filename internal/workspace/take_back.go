package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"hench/internal/git"
)

// TakeBack undoes in a checkout the changes of a candidate that has not landed, however far they got.
// A file that is neither the candidate's nor what it replaced is the user's, and stays.
// If the landing's commit was made, the source's files in it are unstaged.
func TakeBack(ctx context.Context, repo *git.Repo, c Candidate, landing git.Hash) error {
	changes, err := repo.Changes(ctx, c.Onto, c.Commit)
	if err != nil {
		return err
	}
	w := &Workspace{Repo: repo}
	var ofSource []string
	if landing != "" {
		all, err := repo.Changes(ctx, landing+"^", landing)
		if err != nil {
			return err
		}
		for _, change := range all {
			if !slices.Contains(changes, change) {
				ofSource = append(ofSource, change.Path)
			}
		}
	}
	var differing [2]map[string]bool
	for i, version := range []git.Hash{c.Onto, c.Commit} {
		scratch := w.scratch()
		if err := scratch.Overlay(ctx, version); err != nil {
			return err
		}
		if differing[i], err = scratch.DifferingOnDisk(ctx, changes); err != nil {
			return err
		}
	}
	var ours []string
	for _, change := range changes {
		// Git writes a file by removing it, making it and filling it, and may have been killed in between.
		info, err := os.Lstat(filepath.Join(repo.Root, change.Path))
		if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 || !differing[0][change.Path] || !differing[1][change.Path] {
			ours = append(ours, change.Path)
		}
	}
	return w.pastLocks(ctx, func() error { return errors.Join(repo.Revert(ctx, ours), repo.ResetPaths(ctx, "HEAD", ofSource)) })
}
