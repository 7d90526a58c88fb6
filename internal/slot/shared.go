package slot

import (
	"context"
	"errors"
	"slices"

	"hench/internal/git"
	"hench/internal/proc"
)

// sharedRepo is the agentRepo of a lent checkout, where the agent uses the user's own repository.
type sharedRepo struct {
	user  *git.Repo
	kept  *git.Repo // a view that the checkout's keeper runs, so that recovery waits for its writes
	known map[string]git.Hash
	// staged is the tree that the user's index held when its stamp was indexed.
	staged  git.Hash
	indexed git.Stamp
}

// share sets up the files of a lent checkout, which hench sees through an index of its own.
// The agent can write the repository's config, so hench's git runs through the confined keeper.
func (f *repoFiles) share(keeper *proc.Keeper) {
	f.view = f.user.WithIndex(f.index).WithRunner(keeper)
	f.agent = &sharedRepo{user: f.user, kept: f.user.WithRunner(keeper)}
}

// startLent fills hench's index with a commit's files, and with what the user's index knows of them.
func (f *repoFiles) startLent(ctx context.Context, revision string) (err error) {
	if f.at.Head, err = f.user.Resolve(ctx, revision); err != nil {
		return err
	}
	if err := f.user.ForkIndex(ctx, f.at.Head, f.index); err != nil {
		// The user's index is locked, or was left broken.
		if err := f.view.ReadTree(ctx, f.at.Head); err != nil {
			return err
		}
	}
	if err := errors.Join(f.view.RefreshIndex(ctx), f.loadTree(ctx)); err != nil {
		return err
	}
	f.at.HeadTree = f.tree
	f.at.Tree = f.tree
	f.marks = marksOf(f.user)
	return nil
}

func (r *sharedRepo) repo() *git.Repo { return r.user }

// show attaches HEAD only at the branch's tip, so that the branch never names work that has yet to pass.
func (r *sharedRepo) show(ctx context.Context, f *repoFiles) (err error) {
	if r.known == nil {
		if r.known, err = r.user.Tips(ctx); err != nil {
			return err
		}
	}
	if r.indexed != r.user.IndexStamp() {
		if err := r.dropNewMarks(ctx, f); err != nil {
			return err
		}
	}
	if r.staged != f.at.Tree || r.indexed != r.user.IndexStamp() {
		if err := RetryWhileLocked(func() error { return r.kept.ResetIndex(ctx, f.at.Tree) }); err != nil {
			return err
		}
	}
	r.staged = f.at.Tree
	switch {
	case f.at.AtTip && f.scan.Branch != f.at.Branch:
		err = r.kept.Attach(ctx, f.at.Branch)
		f.scan.Branch = f.at.Branch
	case !f.at.AtTip && (f.scan.Head != f.at.Head || f.prefix == "" && f.scan.Branch != ""):
		err = r.kept.Detach(ctx, f.at.Head)
		f.scan.Branch = ""
	}
	f.scan.Head = f.at.Head
	r.indexed = r.user.IndexStamp()
	return err
}

// dropNewMarks clears the skip-worktree and assume-unchanged marks that an agent has set.
// The user's own marks stay, and are known from hench's index.
func (r *sharedRepo) dropNewMarks(ctx context.Context, f *repoFiles) error {
	marked, err := r.user.Overlooked(ctx)
	if err != nil || len(marked) == 0 {
		return nil //nolint:nilerr // an index that cannot be read is about to be replaced
	}
	users, err := f.view.Overlooked(ctx)
	if err != nil {
		return err
	}
	own := newPathSet(users)
	return r.kept.StopOverlooking(ctx, slices.DeleteFunc(marked, func(path string) bool { return own[path] }))
}

func (r *sharedRepo) tips() map[string]git.Hash { return r.known }

func (r *sharedRepo) moved(f *repoFiles, scan *git.Status) bool {
	return scan.Head != f.at.Head || f.at.AtTip && scan.Branch != f.at.Branch
}

// restore takes the agent's commits off the branch.
func (r *sharedRepo) restore(ctx context.Context, f *repoFiles) error {
	r.staged = ""
	for _, operation := range r.user.Operations() {
		// The index goes first, since git will not quit some operations over a conflict.
		if err := errors.Join(r.kept.ResetIndex(ctx, f.at.Head), r.user.Quit(ctx, operation)); err != nil {
			return err
		}
	}
	if !f.at.AtTip {
		return nil
	}
	if err := errors.Join(r.kept.SetRef(ctx, f.at.Branch.Ref(), f.at.Head), r.kept.Attach(ctx, f.at.Branch)); err != nil {
		return err
	}
	f.scan.Head = f.at.Head
	f.scan.Branch = f.at.Branch
	return nil
}

func (*sharedRepo) openSubmodule(ctx context.Context, s *Slot, sub *repoFiles, _ string) error {
	sub.share(s.keeper)
	if err := sub.startLent(ctx, string(sub.at.Head)); err != nil || s.rules.folders == nil {
		return err
	}
	return sub.keepUsersFolders(ctx, s)
}
