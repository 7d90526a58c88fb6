package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"hench/internal/git"
)

// ErrOvertaken says that the branch is no longer what a candidate was made for.
var ErrOvertaken = errors.New("the branch has moved")

// InTheWayError says that a checkout cannot follow its branch without harm to what the user is doing there.
type InTheWayError struct{ Why string }

func (e *InTheWayError) Error() string { return e.Why }

// BranchTip reads where a branch is, which the user may move during a parallel run.
func BranchTip(ctx context.Context, repo *git.Repo, branch git.Branch) (git.Hash, error) {
	tip, err := repo.BranchTip(ctx, branch)
	if err == nil && tip == "" {
		err = fmt.Errorf("the branch %s has been deleted", branch)
	}
	return tip, err
}

// LandCandidate moves the branch to a commit of the candidate with the source's files, and the checkout along with it.
// The user's own changes there stay as they are, staged or not.
func (w *Workspace) LandCandidate(ctx context.Context, c Candidate, l Landing) (git.Hash, error) {
	tip, err := BranchTip(ctx, w.Repo, w.mark.Branch)
	if err == nil && tip != w.mark.Tip {
		w.lastCandidate, err = "", w.setTip(ctx, tip)
	}
	if err != nil {
		return "", err
	}
	if c.Onto != tip && c.Onto != w.lastCandidate {
		if changes, err := w.Repo.Changes(ctx, c.Onto, tip); err != nil {
			return "", err
		} else if slices.ContainsFunc(changes, func(c git.Change) bool { return !under(c.Path, w.mark.Source) }) {
			return "", ErrOvertaken
		}
	}
	if err := l.Announce(""); err != nil {
		return "", err
	}

	// The commit is built in an index of its own, since the user's may hold their staged changes.
	// Landings come one at a time, so what can overlap within one does.
	scratch := w.scratch()
	var beside sync.WaitGroup
	var composeErr, scanErr error
	beside.Go(func() { composeErr = scratch.Compose(ctx, tip, c.Onto, c.Commit) })
	beside.Go(func() { w.scan, scanErr = w.Repo.StatusOf(ctx, w.mark.Source) })
	err = w.bringIn(ctx, c)
	beside.Wait()
	if err != nil {
		return "", w.unlessOvertaken(ctx, err)
	}

	var commit, tree git.Hash
	if err = errors.Join(composeErr, scanErr); err == nil {
		commit, tree, err = w.commitCandidate(ctx, scratch, l)
	}
	if err == nil {
		w.mark.Tip, w.tipTree, w.landed, w.lastCandidate = commit, tree, commit, c.Commit
		return commit, nil
	}
	if backErr := TakeBack(ctx, w.Repo, c, commit); backErr != nil {
		return "", errors.Join(err, backErr)
	}
	return "", w.unlessOvertaken(ctx, err)
}

// unlessOvertaken puts a landing's failure down to the user's commit, if they have made one meanwhile.
func (w *Workspace) unlessOvertaken(ctx context.Context, err error) error {
	if now, _ := w.Repo.BranchTip(ctx, w.mark.Branch); now != w.mark.Tip && now != "" {
		return ErrOvertaken
	}
	return err
}

// TipTree is the tree of Tip.
func (w *Workspace) TipTree() git.Hash { return w.tipTree }

// bringIn makes a candidate's changes in the checkout, or none of them.
func (w *Workspace) bringIn(ctx context.Context, c Candidate) error {
	if on, err := w.Repo.IsOn(ctx, w.mark.Branch); err != nil {
		return err
	} else if !on || len(w.Repo.Operations()) > 0 {
		return &InTheWayError{fmt.Sprintf("your checkout has left %s, or is in the middle of a merge", w.mark.Branch)}
	}
	changes, err := w.Repo.Changes(ctx, c.Onto, c.Commit)
	if err != nil {
		return err
	}
	for _, change := range changes {
		// Git itself would overwrite an ignored file, or delete an ignored folder, without a word.
		if change.Added && holdsUntracked(w.Repo.Root, change.Path, changes) {
			return &InTheWayError{"your own " + change.Path + " is in the way"}
		}
	}
	if err := w.patiently(func() error { return w.Repo.Switch(ctx, c.Onto, c.Commit) }); err != nil {
		return &InTheWayError{fmt.Sprintf("your uncommitted changes are in the way (%v)", err)}
	}
	return nil
}

// holdsUntracked reports whether there is a file at or below name that the changes do not delete.
func holdsUntracked(root, name string, changes []git.Change) (found bool) {
	_ = filepath.WalkDir(filepath.Join(root, name), func(path string, entry fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(root, path)
		if err == nil && !entry.IsDir() && !slices.Contains(changes, git.Change{Path: filepath.ToSlash(rel), Deleted: true}) {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// patiently runs a step again while another git, such as the user's, may be what makes it fail.
func (w *Workspace) patiently(step func() error) error {
	err := step()
	for deadline := time.Now().Add(lockPatience); git.IsLocked(err) && time.Now().Before(deadline); err = step() {
		time.Sleep(20 * time.Millisecond)
	}
	return err
}

// commitCandidate adds the source's files to the candidate, which scratch holds, and moves the branch.
func (w *Workspace) commitCandidate(ctx context.Context, scratch *git.Repo, l Landing) (commit, tree git.Hash, err error) {
	stager, mover := scratch.NewStager(ctx), w.Repo.NewMover(ctx, l.reason())
	// This one holds the lock on the user's index, so that a commit of theirs meanwhile cannot take the work along.
	ofUser := w.Repo.NewStager(ctx)
	defer ofUser.Cancel()
	defer stager.Cancel()
	defer mover.Cancel()
	written, err := l.Complete()
	if err != nil {
		return "", "", err
	}
	paths := slices.Sorted(maps.Keys(w.sourceFiles(written)))
	if err := stager.Stage(paths); err != nil {
		return "", "", err
	}
	if tree, err = scratch.WriteTree(ctx); err != nil {
		return "", "", err
	}
	if commit, err = w.Repo.CommitTree(ctx, git.NewCommit{Tree: tree, Parent: w.mark.Tip, Message: l.Message, Sign: l.Sign}); err != nil {
		return "", "", err
	}
	if err := l.Announce(commit); err != nil {
		return "", "", err
	}
	if err = ofUser.Stage(paths); git.IsLocked(err) {
		err = w.patiently(func() error { return w.Repo.NewStager(ctx).Stage(paths) })
	}
	if err != nil {
		return commit, "", err
	}
	if err = mover.Advance(w.mark.Branch, w.mark.Tip, commit); git.IsLocked(err) {
		err = w.patiently(func() error { return w.Repo.NewMover(ctx, l.reason()).Advance(w.mark.Branch, w.mark.Tip, commit) })
	}
	return commit, tree, err
}

// TakeOver makes this checkout, on a new branch, the one that work lands in from now on.
func (w *Workspace) TakeOver(ctx context.Context, from *Workspace, branch git.Branch) error {
	if err := w.MoveTo(ctx, from.mark.Tip, from.tipTree); err != nil {
		return err
	}
	if err := w.StartBranch(ctx, branch); err != nil {
		return err
	}
	w.lastCandidate, w.landed = from.lastCandidate, from.landed
	if on, err := from.Repo.IsOn(ctx, from.mark.Branch); err != nil || !on {
		return err // its files are another branch's
	}
	for _, path := range w.mark.Source {
		if err := os.RemoveAll(filepath.Join(w.Repo.Root, path)); err != nil {
			return err
		}
		if err := copyPath(filepath.Join(from.Repo.Root, path), filepath.Join(w.Repo.Root, path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
