package slot

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hench/internal/git"
	"hench/internal/secret"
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

// strayWork returns a stash or an abandoned commit as work, less the new files that a snapshot would leave out.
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
	if err == nil {
		work.Tree, err = f.withoutUnwantedContent(ctx, work.Base, work.Tree)
	}
	return work, err
}

// withoutUnwantedContent returns a tree less the new files that their content excludes, such as a key under a harmless name.
func (f *repoFiles) withoutUnwantedContent(ctx context.Context, base, tree git.Hash) (git.Hash, error) {
	var unwanted []git.File
	err := f.user.ReadChanged(ctx, base, tree, func(file git.File, content []byte) {
		if file.Added && judgeHead(f.prefix+file.Path, content[:min(len(content), secret.HeadSize)]) != included {
			unwanted = append(unwanted, git.File{Path: file.Path})
		}
	})
	if err != nil || len(unwanted) == 0 {
		return tree, err
	}
	return f.user.TreeWithFiles(ctx, tree, unwanted)
}

// unwantedIn lists the new files of a tree that their names or sizes exclude.
func (f *repoFiles) unwantedIn(ctx context.Context, s *Slot, base, tree git.Hash) ([]string, error) {
	changes, err := f.user.Changes(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	packages, err := trackedPackages(ctx, f.view, f.prefix, git.Paths(changes))
	if err != nil {
		return nil, err
	}
	sizes, err := f.user.Sizes(ctx, tree)
	filter := newFilter(s.Root(), s.rules, f.ignored, packages)
	var unwanted []string
	for _, change := range changes {
		name := f.prefix + change.Path
		if change.Added && (!s.rules.isWork(name) || sizes[change.Path] > maxFileSize || filter.judgeName(name).why != included) {
			unwanted = append(unwanted, change.Path)
		}
	}
	return unwanted, err
}
