package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// reveal clears the marks with which an agent has told git to overlook files.
// The gate would test its changes there, and the commit would lack them.
func (w *Workspace) reveal(ctx context.Context) error {
	if w.Repo.IndexStamp() == w.begun {
		return nil
	}
	hidden, err := w.Repo.Overlooked(ctx)
	if err != nil {
		return err
	}
	return w.Repo.StopOverlooking(ctx, slices.DeleteFunc(hidden, func(path string) bool {
		if _, usersOwn := slices.BinarySearch(w.overlooked, path); usersOwn {
			return true
		}
		_, err := os.Lstat(filepath.Join(w.Repo.Root, path))
		return err != nil && len(w.overlooked) > 0 // a sparse checkout marks the files that it leaves out
	}))
}
