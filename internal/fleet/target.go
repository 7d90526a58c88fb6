package fleet

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"hench/internal/deliver"
	"hench/internal/git"
	"hench/internal/slot"
)

// targetFolder names the target checkout in a run's folder on a worker.
const targetFolder = "target"

// Target is the checkout that stands in for the user's on a worker. The backlog
// is read and written there, and briefs describe its code. No agent works in
// it.
type Target struct {
	*deliver.Copy

	mu        sync.Mutex // held while the files are in use
	tip, view git.Hash   // what the checkout holds; view is empty if that is unknown
}

func openTarget(ctx context.Context, repo *git.Repo, dir string, tip git.Hash) (*Target, error) {
	dir = filepath.Join(dir, targetFolder)
	root := deliver.CopyIn(repo, dir).Repo.Root
	entry, err := repo.AddWorktreeEntry(ctx, root, tip)
	if err != nil {
		return nil, fmt.Errorf("make a checkout in %s: %w", root, err)
	}
	t := &Target{Copy: deliver.CopyIn(repo.WithWorkTree(root, entry), dir)}
	return t, t.show(ctx, tip, tip)
}

func removeTarget(ctx context.Context, repo *git.Repo, dir string) error {
	return repo.DeleteWorktree(ctx, deliver.CopyIn(repo, filepath.Join(dir, targetFolder)).Repo.Root)
}

// show checks out view, which is the branch's tip, or a commit on the tip with
// changes to the backlog.
func (t *Target) show(ctx context.Context, tip, view git.Hash) error {
	if t.tip == tip && t.view == view {
		return nil
	}
	t.view = ""
	if err := errors.Join(t.Load(ctx, tip, view), t.Repo.Detach(ctx, tip)); err != nil {
		return err
	}
	t.tip = tip
	t.view = view
	return nil
}

// editsOn commits the backlog's present files on top of base. It returns "" if
// they have not changed.
func (t *Target) editsOn(ctx context.Context, base git.Hash, paths []string) (git.Hash, error) {
	tree, err := t.Tree(ctx, t.tip, paths)
	if err != nil {
		return "", err
	}
	if same, err := t.Repo.TreeOf(ctx, base); err != nil || same == tree {
		return "", err
	}
	return commitEdits(ctx, t.Repo, tree, base)
}

// moveEdits applies the changes of the commit edits to onto, and returns the
// result as a commit on parent. A file that conflicts stays as onto has it.
func moveEdits(ctx context.Context, repo *git.Repo, edits, onto, parent git.Hash) (commit git.Hash, conflicts []string, err error) {
	work, err := slot.WorkIn(ctx, repo, edits)
	if err != nil || work.Base == onto && onto == parent {
		return edits, nil, err
	}
	merged, conflicts, err := slot.Merge(ctx, repo, work, onto, editsSubject)
	if err == nil && len(conflicts) > 0 {
		merged.Tree, err = repo.TreeWith(ctx, merged.Tree, onto, conflicts)
	}
	if err != nil {
		return "", nil, err
	}
	commit, err = commitEdits(ctx, repo, merged.Tree, parent)
	return commit, conflicts, err
}

const editsSubject = "Changes to the backlog that have yet to land"

func commitEdits(ctx context.Context, repo *git.Repo, tree, parent git.Hash) (git.Hash, error) {
	return repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parent: parent, Message: editsSubject, ByHench: true})
}
