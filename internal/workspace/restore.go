package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/git"
)

// Restore brings a shelf's changes into a checkout, and returns the files that are left with conflicts.
// It changes nothing if that would overwrite anything that is not committed.
func Restore(ctx context.Context, repo *git.Repo, shelf Shelf) (conflicts []string, err error) {
	changes, err := repo.Changes(ctx, shelf.Commit+"^", shelf.Commit)
	if err != nil {
		return nil, err
	}
	scan, err := repo.RefreshedStatus(ctx)
	if err != nil {
		return nil, err
	}
	var inTheWay []string
	for _, change := range changes {
		_, statErr := os.Lstat(filepath.Join(repo.Root, change.Path))
		// git itself would overwrite an ignored file without a word.
		ignored := statErr == nil && under(change.Path, scan.Ignored)
		if ignored || slices.ContainsFunc(scan.Entries, func(e git.Entry) bool { return e.Path == change.Path }) {
			inTheWay = append(inTheWay, change.Path)
		}
	}
	if len(inTheWay) > 0 {
		return nil, fmt.Errorf("the shelf would overwrite uncommitted changes in:\n  %s\nCommit them or move them away first.", strings.Join(inTheWay, "\n  "))
	}
	return repo.Apply(ctx, shelf.Commit)
}

// Fit is how a shelf's changes stand to the branch.
type Fit int

// The ways that a shelf can fit.
const (
	Conflicts Fit = iota
	Applies
	Included // the branch holds its changes already
)

// Fit finds out how a shelf stands to the tip, and changes nothing.
func (w *Workspace) Fit(ctx context.Context, shelf git.Hash) Fit {
	switch tree, applies := w.scratch().Replay(ctx, shelf, w.mark.Tip); {
	case !applies:
		return Conflicts
	case tree == w.tipTree:
		return Included
	default:
		return Applies
	}
}

// TakeUp brings a shelf's changes into a checkout that holds no work.
// If they do not apply cleanly to the tip, it changes nothing and returns no work.
func (w *Workspace) TakeUp(ctx context.Context, shelf git.Hash) (Work, error) {
	tree, applies := w.scratch().Replay(ctx, shelf, w.mark.Tip)
	if !applies || tree == w.tipTree {
		return Work{}, nil
	}
	work := Work{Base: w.mark.Tip, Tree: tree, Changed: true}
	return work, w.Repo.Switch(ctx, w.tipTree, tree)
}
