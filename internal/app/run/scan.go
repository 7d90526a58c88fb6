package run

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"hench/internal/atomicfile"
	"hench/internal/git"
	"hench/internal/workspace"
)

// CopyIndex keeps the time of the file, by which git knows which of its entries to trust.
func CopyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(to)
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := atomicfile.WriteUnsynced(to, data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// scanUntouched opens a workspace over a copy of the index, since its scan saves what it learns there.
func scanUntouched(ctx context.Context, repo *git.Repo, opts workspace.Options) (*workspace.Workspace, error) {
	dir, err := os.MkdirTemp("", "hench-resolve-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	scratch := filepath.Join(dir, "index")
	if err := CopyIndex(filepath.Join(repo.GitDir, "index"), scratch); err != nil {
		return nil, err
	}
	return workspace.Open(ctx, repo.WithIndex(scratch), opts)
}
