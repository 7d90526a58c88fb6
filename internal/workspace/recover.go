package workspace

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"hench/internal/git"
)

// Recover shelves and takes out what a dead run left in a checkout, which no process
// of that run has touched since end. What the user has done since then stays as it is.
func Recover(ctx context.Context, repo *git.Repo, mark Mark, end time.Time, label Label) ([]Shelf, error) {
	w := &Workspace{Repo: repo, mark: mark, headLog: repo.HeadLog().Stamp(), stashes: repo.StashLog().Stamp()}
	if err := w.Rescan(ctx); err != nil {
		return nil, err
	}
	if userUsedGit := w.headLog.Modified > end.UnixNano(); userUsedGit || mark.Tip == "" {
		if w.scan.Head == "" || len(repo.Operations()) > 0 {
			return nil, nil
		}
		w.mark.Branch, w.mark.Tip = w.scan.Branch, w.scan.Head
	} else {
		w.headLog, w.stashes = mark.HeadLog, mark.Stashes
	}
	if err := w.setTip(ctx, w.mark.Tip); err != nil {
		return nil, err
	}
	// A git command of hench's own takes a moment to die with it.
	end = end.Add(250 * time.Millisecond)
	for _, entry := range w.scan.Entries {
		if info, err := os.Lstat(filepath.Join(repo.Root, entry.Path)); err == nil && info.ModTime().After(end) {
			w.mark.Private = append(w.mark.Private, entry.Path)
		}
	}
	shelves, err := w.Discard(ctx, Work{}, label)
	if err == nil && w.mark.Tip == mark.Tip {
		err = w.restoreBackup(ctx)
	}
	return shelves, err
}
