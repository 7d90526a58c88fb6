package slot

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hench/internal/git"
)

// shelveStrays saves the work that the agent has committed or stashed, and then left.
func (f *repoFiles) shelveStrays(ctx context.Context, s *Slot, past history) error {
	for _, stray := range past.strays {
		label := s.label
		label.Reason = "the agent committed this and then left it"
		if stray.stash {
			label.Reason = "the agent stashed this"
		}
		work, err := f.strayWork(ctx, s, stray)
		if err != nil {
			return fmt.Errorf("save what the agent left as %s: %w", stray.commit.Short(), err)
		}
		if err := f.shelve(ctx, s, work, label); err != nil {
			return err
		}
	}
	return nil
}

// strayWork applies the filter of a snapshot, as far as names and sizes tell.
func (f *repoFiles) strayWork(ctx context.Context, s *Slot, stray stray) (Work, error) {
	last, trees := stray.commit, []git.Hash{stray.commit}
	if stray.stash {
		last += "^"
		if untracked, _ := f.user.Resolve(ctx, string(stray.commit)+"^3"); untracked != "" {
			trees = append(trees, untracked)
		}
	}
	own, origin, err := f.ownCommits(ctx, last)
	if err != nil {
		return Work{}, err
	}
	work := Work{Base: cmp.Or(origin, f.at.Head)}
	for _, commit := range slices.Backward(own) {
		work.Messages = append(work.Messages, commit.Message)
	}
	err = f.user.Whole().WithScratchIndex(func(scratch *git.Repo) error {
		if err := scratch.ReadTree(ctx, trees...); err != nil {
			return err
		}
		whole, err := scratch.WriteTree(ctx)
		if err != nil {
			return err
		}
		unwanted, err := f.unwantedIn(ctx, s, work.Base, whole)
		if err != nil {
			return err
		}
		if err := scratch.Unstage(ctx, unwanted); err != nil {
			return err
		}
		work.Tree, err = scratch.WriteTree(ctx)
		return err
	})
	return work, err
}

func (f *repoFiles) unwantedIn(ctx context.Context, s *Slot, base, tree git.Hash) ([]string, error) {
	changes, err := f.user.Changes(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	sizes, err := f.user.Sizes(ctx, tree)
	filter := newFilter(s.Root(), s.rules, f.ignored)
	var unwanted []string
	for _, change := range changes {
		name := f.prefix + change.Path
		if change.Added && (!s.rules.isWork(name) || sizes[change.Path] > maxFileSize || filter.judgeName(name).why != included) {
			unwanted = append(unwanted, change.Path)
		}
	}
	return unwanted, err
}
