package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/git"
)

// Stage is Snapshot, but may leave the work with no Tree yet. Land and WriteTree take such work, and nothing else does.
// Work that goes straight through the gate needs no tree but that of its commit.
func (w *Workspace) Stage(ctx context.Context, earlier Work) (Work, error) {
	return w.snapshot(ctx, earlier, keepRemovals, true)
}

// WriteTree gives work from the latest Stage its tree, whatever has been done to the checkout since.
func (w *Workspace) WriteTree(ctx context.Context, work Work) (_ Work, err error) {
	if !work.unwritten {
		return work, nil
	}
	var tree git.Hash
	kept, err := os.Stat(w.keptIndex()) // git would take a missing index for an empty one
	switch current, _ := os.Stat(w.ownIndex()); {
	case err != nil:
	case current != nil && os.SameFile(kept, current): // which then learns its trees, and makes scans cheaper
		tree, err = w.writeTree(ctx)
	default:
		tree, err = w.Repo.WithIndex(w.keptIndex()).WriteTree(ctx)
	}
	if err != nil {
		return work, fmt.Errorf("take a snapshot of %s: %w", w.Repo.Root, err)
	}
	work.Tree, work.unwritten = tree, false
	return work, nil
}

func (w *Workspace) ownIndex() string  { return filepath.Join(w.Repo.GitDir, "index") }
func (w *Workspace) keptIndex() string { return filepath.Join(w.Repo.GitDir, "hench", "staged-index") }

// stageAndKeep stages paths in an index that holds the tip. It reports whether that has surely changed
// what the index holds, and a second link has kept it so: git never writes to an index, but replaces it.
func (w *Workspace) stageAndKeep(ctx context.Context, paths []string) (kept bool, err error) {
	if w.watch == nil {
		w.watch = w.Repo.NewWatch()
	} else {
		w.watch.Changed()
	}
	if err := w.stage(ctx, paths); err != nil {
		return false, err
	}
	changed, sure := w.watch.Changed()
	_ = os.Remove(w.keptIndex() + ".lock") // a dead run's
	_ = os.Remove(w.keptIndex())
	return sure && len(changed) > 0 && os.Link(w.ownIndex(), w.keptIndex()) == nil, nil
}
