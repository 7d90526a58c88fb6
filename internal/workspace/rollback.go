package workspace

import (
	"context"
	"fmt"
	"path/filepath"

	"hench/internal/core"
	"hench/internal/git"
)

// Discard shelves the work that the checkout holds, and then takes it out.
// It touches only what it has saved, and returns the shelves that it made.
func (w *Workspace) Discard(ctx context.Context, earlier Work, label Label) ([]Shelf, error) {
	w.index = git.Stamp{} // a landing that failed leaves the source's files staged
	var shelves []Shelf
	// Taking out an ignore rule brings to light the files that it hid, so look again until nothing is left.
	for range 4 {
		work, err := w.snapshot(ctx, earlier, filesOnly, false)
		if err != nil {
			return shelves, err
		}
		strays, err := w.ShelveStrays(ctx, work, label)
		shelves = append(shelves, strays...)
		if err != nil || !work.Changed {
			return shelves, err
		}
		shelved, err := w.swap(ctx, work, Work{Tree: w.tipTree}, label)
		shelves = append(shelves, shelved...)
		if err != nil {
			return shelves, fmt.Errorf("roll back %s: %w", w.Repo.Root, err)
		}
		earlier, label = Work{}, Label{Title: "Files that were hidden by: " + label.Title, Reason: "ignored by the work"}
	}
	return shelves, fmt.Errorf("roll back %s: its files keep changing\nStop whatever writes to them; `git status` names them.", w.Repo.Root)
}

// Sweep takes out of the checkout what a gate or a hook left beside work, and returns the shelves
// that now hold that. An edit that the user made meanwhile looks the same, so nothing is just deleted.
// If the branch has moved meanwhile, the work is moved onto it, and so is no longer the tree that was tested.
func (w *Workspace) Sweep(ctx context.Context, work Work, label Label) (Work, []Shelf, error) {
	if work.Tree == "" {
		work = Work{Base: w.mark.Tip, Tree: w.tipTree}
	}
	if err := w.Rescan(ctx); err != nil {
		return work, nil, err
	}
	if followed, err := w.follow(ctx); err != nil || followed {
		if err == nil {
			work, err = w.Snapshot(ctx, work)
		}
		return work, nil, err
	}

	work.Rewritten = nil
	for _, entry := range w.scan.Entries {
		if entry.Unstaged && !entry.Untracked && w.isWork(entry.Path) {
			work.Rewritten = append(work.Rewritten, entry.Path)
		}
	}
	shelves, leftOut, err := w.returnTo(ctx, work, label)
	work.LeftOut = leftOut
	return work, shelves, err
}

// Undo shelves and takes back all that has been done to a checkout that held work, commits included.
func (w *Workspace) Undo(ctx context.Context, work Work, label Label) ([]Shelf, error) {
	if err := w.Rescan(ctx); err != nil {
		return nil, err
	}
	shelves, _, err := w.returnTo(ctx, work, label)
	return shelves, err
}

// returnTo makes the checkout, as the latest scan found it, hold just work again.
func (w *Workspace) returnTo(ctx context.Context, work Work, label Label) (shelves []Shelf, leftOut []core.LeftOut, err error) {
	after := Work{Base: w.mark.Tip}
	err = w.pastLocks(ctx, func() error {
		if err := w.regain(ctx, &after, keepRemovals); err != nil {
			return err
		}
		if err := w.capture(ctx, &after, work.Tree, false); err != nil || after.Tree == work.Tree && after.Fault == "" {
			return err
		}
		shelved, err := w.swap(ctx, after, work, label)
		shelves = append(shelves, shelved...)
		return err
	})
	if err != nil {
		err = fmt.Errorf("clear away what was left in %s: %w", w.Repo.Root, err)
	}
	return shelves, after.LeftOut, err
}

// CatchUp takes note of what the user has done while the run was waiting.
func (w *Workspace) CatchUp(ctx context.Context, holdsWork bool) error {
	if err := w.Rescan(ctx); err != nil {
		return err
	}
	if w.scan.Branch != w.mark.Branch {
		return fmt.Errorf("%s is no longer on the branch %s\nTo use your checkout during a run, start hench with --worktree.", w.Repo.Root, w.mark.Branch)
	}
	if _, err := w.follow(ctx); err != nil || holdsWork {
		return err
	}
	// What has changed meanwhile is the user's. A new file can be left alone, but an edit would sway the gate.
	for _, entry := range w.scan.Entries {
		if entry.Untracked && w.isWork(entry.Path) {
			w.mark.Private = append(w.mark.Private, entry.Path)
		}
	}
	if err := w.Rescan(ctx); err != nil {
		return err
	}
	return w.RequireClean()
}

// follow builds on commits that someone else has added to the branch since the last scan.
func (w *Workspace) follow(ctx context.Context) (bool, error) {
	head := w.scan.Head
	if head == w.mark.Tip || head == "" || w.scan.Branch != w.mark.Branch {
		return false, nil
	}
	if err := w.transplant(ctx, w.mark.Tip, head); err != nil {
		return false, err
	}
	w.headLog = w.Repo.HeadLog().Stamp()
	if err := w.setTip(ctx, head); err != nil {
		return false, err
	}
	return true, w.Repo.Reset(ctx, head)
}

// swap shelves how from, which is staged, differs from to, and then makes the checkout hold to.
func (w *Workspace) swap(ctx context.Context, from, to Work, label Label) ([]Shelf, error) {
	var shelves []Shelf
	if from.Tree != to.Tree {
		shelf, err := w.shelveDifference(ctx, from, to.Tree, label)
		if err != nil {
			return nil, err
		}
		shelves = append(shelves, shelf)
		if err := w.Repo.Switch(ctx, from.Tree, to.Tree); err != nil {
			return shelves, err
		}
		w.index = w.Repo.IndexStamp()
	}
	for _, path := range from.submodules {
		shelved, err := w.discardInSubmodule(ctx, path, to.Tree, label)
		shelves = append(shelves, shelved...)
		if err != nil {
			return shelves, fmt.Errorf("submodule %s: %w", path, err)
		}
	}
	return shelves, nil
}

// shelveDifference shelves work on the tip, or on a commit of the tree that will stay.
func (w *Workspace) shelveDifference(ctx context.Context, work Work, staying git.Hash, label Label) (Shelf, error) {
	if staying != w.tipTree {
		base, err := w.Repo.CommitTree(ctx, git.NewCommit{Tree: staying, Parent: work.Base, Message: "The work under test", ByHench: true})
		if err != nil {
			return Shelf{}, err
		}
		work.Base = base
	}
	return w.Shelve(ctx, work, label)
}

// discardInSubmodule brings a submodule back to the commit that tree has for it, by way of its own shelf.
func (w *Workspace) discardInSubmodule(ctx context.Context, path string, tree git.Hash, label Label) ([]Shelf, error) {
	root := filepath.Join(w.Repo.Root, path)
	commit, err := w.Repo.Resolve(ctx, string(tree)+":"+path)
	if err != nil || commit == "" {
		return nil, err
	}
	repo, err := git.Open(ctx, root)
	if err != nil || repo.Root != root {
		return nil, err // not checked out, so it holds nothing
	}
	sub := &Workspace{Repo: repo, headLog: repo.HeadLog().Stamp(), stashes: repo.StashLog().Stamp()}
	if err := sub.setTip(ctx, commit); err != nil {
		return nil, err
	}
	shelves, err := sub.Discard(ctx, Work{}, label)
	for i := range shelves {
		shelves[i].Submodule = filepath.ToSlash(filepath.Join(path, shelves[i].Submodule))
	}
	return shelves, err
}
