package workspace

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"hench/internal/git"
)

// BackupRefs holds the copies of the source's uncommitted files that runs began with.
const BackupRefs = "refs/hench/backlog/"

// BackUp saves the source's uncommitted files in git, since an agent could spoil them and then hench could die.
func (w *Workspace) BackUp(ctx context.Context) error {
	var paths []string
	filter := w.newFilter()
	for _, entry := range w.scan.Entries {
		if under(entry.Path, w.mark.Source) && filter.reason(entry.Path) == "" {
			paths = append(paths, entry.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	scratch := w.scratch()
	if err := scratch.Overlay(ctx, w.mark.Tip); err != nil {
		return err
	}
	if err := scratch.NewStager(ctx).Stage(paths); err != nil {
		return err
	}
	tree, err := scratch.WriteTree(ctx)
	if err != nil {
		return err
	}
	w.mark.Backup, err = w.Repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parent: w.mark.Tip, Message: "The backlog as a run found it", ByHench: true})
	if err != nil {
		return err
	}
	return w.Repo.CreateRef(ctx, BackupRefs+time.Now().UTC().Format("20060102-150405.000000"), w.mark.Backup)
}

// restoreBackup brings back the source's new files if they are all gone, as they are after a `git clean`.
func (w *Workspace) restoreBackup(ctx context.Context) error {
	if w.mark.Backup == "" {
		return nil
	}
	changes, err := w.Repo.Changes(ctx, w.mark.Backup+"^", w.mark.Backup)
	if err != nil {
		return err
	}
	var gone []string
	for _, change := range changes {
		if !change.Added {
			continue
		}
		if _, err := os.Lstat(filepath.Join(w.Repo.Root, change.Path)); err == nil {
			return nil
		}
		gone = append(gone, change.Path)
	}
	return w.Repo.Restore(ctx, w.mark.Backup, gone)
}
