package workspace

import (
	"context"
	"slices"
	"strings"

	"hench/internal/git"
)

// Stray is work that the agent committed or stashed, and then took out of the checkout.
type Stray struct {
	Commit git.Hash
	Stash  bool
}

// findStrays looks in the reflogs for new stashes, and for a last commit that HEAD has left behind.
func (w *Workspace) findStrays(ctx context.Context, work *Work) error {
	for _, move := range w.Repo.StashLog().Since(w.stashes) {
		// Worktrees share the stash. A slot is on no branch, so one that was made on a branch is the user's.
		if w.mark.Branch != "" || strings.Contains(move.Reason, "(no branch)") {
			work.strays = append(work.strays, Stray{Commit: move.To, Stash: true})
		}
	}
	moves := w.Repo.HeadLog().Since(w.headLog)
	w.headLog, w.stashes = w.Repo.HeadLog().Stamp(), w.Repo.StashLog().Stamp()

	for _, move := range slices.Backward(moves) {
		if !strings.HasPrefix(move.Reason, "commit") {
			continue
		}
		if w.scan.Head != "" {
			if kept, err := w.Repo.IsAncestor(ctx, move.To, w.scan.Head); kept || err != nil {
				return err
			}
		}
		work.strays = append(work.strays, Stray{Commit: move.To})
		break
	}
	return nil
}

// ShelveStrays saves the strays that a snapshot found.
func (w *Workspace) ShelveStrays(ctx context.Context, work Work, label Label) ([]Shelf, error) {
	var shelves []Shelf
	for _, stray := range work.strays {
		label.Reason = "the agent committed this and then left it"
		if stray.Stash {
			label.Reason = "the agent stashed this"
		}
		shelf, err := w.shelveStray(ctx, stray, label)
		if err != nil {
			return shelves, err
		}
		shelves = append(shelves, shelf)
	}
	return shelves, nil
}

// shelveStray applies the filter of a snapshot, as far as names and sizes tell.
func (w *Workspace) shelveStray(ctx context.Context, stray Stray, label Label) (Shelf, error) {
	work, trees, err := w.strayTrees(ctx, stray)
	if err != nil {
		return Shelf{}, err
	}
	scratch := w.scratch()
	if err := scratch.Overlay(ctx, trees...); err != nil {
		return Shelf{}, err
	}
	whole, err := scratch.WriteTree(ctx)
	if err != nil {
		return Shelf{}, err
	}
	unwanted, err := w.unwantedIn(ctx, work.Base, whole)
	if err != nil {
		return Shelf{}, err
	}
	if err := scratch.Unstage(ctx, unwanted); err != nil {
		return Shelf{}, err
	}
	if work.Tree, err = scratch.WriteTree(ctx); err != nil {
		return Shelf{}, err
	}
	return w.Shelve(ctx, work, label)
}

// strayTrees returns a stray's base and messages, and the trees that hold its files.
func (w *Workspace) strayTrees(ctx context.Context, stray Stray) (work Work, trees []git.Hash, err error) {
	trees = []git.Hash{stray.Commit}
	if stray.Stash {
		if untracked, _ := w.Repo.Resolve(ctx, string(stray.Commit)+"^3"); untracked != "" {
			trees = append(trees, untracked)
		}
		parent, err := w.Repo.Resolve(ctx, string(stray.Commit)+"^")
		if err != nil {
			return work, nil, err
		}
		stray.Commit = parent
	}
	own, origin, err := w.ownCommits(ctx, stray.Commit)
	for _, commit := range slices.Backward(own) {
		work.Messages = append(work.Messages, commit.Message)
	}
	work.Base = origin
	if origin == "" {
		work.Base = w.mark.Tip
	}
	return work, trees, err
}

func (w *Workspace) unwantedIn(ctx context.Context, base, tree git.Hash) ([]string, error) {
	changes, err := w.Repo.Changes(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	sizes, err := w.Repo.Sizes(ctx, tree)
	filter := w.newFilter()
	var unwanted []string
	for _, c := range changes {
		if c.Added && (!w.isWork(c.Path) || sizes[c.Path] > maxFileSize || filter.reasonByName(c.Path) != "") {
			unwanted = append(unwanted, c.Path)
		}
	}
	return unwanted, err
}
