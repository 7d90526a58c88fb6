package deliver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/secret"
	"hench/internal/slot"
)

// Statuses writes the status of a landing's task to the backlog's files.
type Statuses interface {
	// Complete marks the task done. It fails with engine.ErrWithdrawn if the task is no longer wanted.
	Complete(ctx context.Context, a engine.Attempt) error
	// Reopen undoes Complete, for work that has not landed.
	Reopen(ctx context.Context, a engine.Attempt) error
}

// Backlog is an engine.Source whose files may belong in the commits that land. It lets one call through at a time.
//
// The files are those in the user's checkout.
// They join a commit only on the branch that the checkout is on,
// so that any other branch can be merged whatever state the backlog is in.
// While the checkout is lent, or has left the branch that holds the backlog, the run uses a copy of that branch's backlog.
type Backlog struct {
	Source   engine.Source
	Statuses Statuses
	Paths    []string  // the backlog's files and folders, from the repo's root
	Checkout *git.Repo // the user's checkout
	// Target, if set, has the run use the copy while the checkout is not on Branch.
	// Branch is the target's branch at the run's start.
	Target *Local
	Branch git.Branch
	Copy   *Copy
	// MoveTo points the source at the files in the checkout with the given root.
	MoveTo func(root string) error
	// OnShelf is told when changes in the copy have had to be shelved.
	OnShelf func(slot.Shelf)

	mu     sync.Mutex
	inCopy bool
}

// UseCopy points the source at the copy, which the caller has filled.
func (b *Backlog) UseCopy() error {
	b.inCopy = true
	return b.MoveTo(b.Copy.Repo.Root)
}

func (b *Backlog) lock() (unlock func()) {
	if b == nil {
		return func() {}
	}
	b.mu.Lock()
	return b.mu.Unlock
}

// With points the source at the right files, and calls use while no other call is under way.
// The argument of use is the root of the checkout that holds the files.
func (b *Backlog) With(ctx context.Context, use func(root string) error) error {
	defer b.lock()()
	if err := b.locate(ctx); err != nil {
		return err
	}
	if b.inCopy {
		return use(b.Copy.Repo.Root)
	}
	return use(b.Checkout.Root)
}

func (b *Backlog) locate(ctx context.Context) error {
	if b.Target == nil {
		return nil
	}
	current, err := b.Checkout.CurrentBranch(ctx)
	if err != nil {
		return err
	}
	return b.follow(ctx, current == b.Branch)
}

// follow points the source at the user's files if the checkout is on Branch, and otherwise at the copy if that is needed.
func (b *Backlog) follow(ctx context.Context, onBranch bool) error {
	switch {
	case b.Target == nil || onBranch != b.inCopy:
		return nil
	case onBranch:
		return b.leaveCopy(ctx)
	case b.Target.Branch() != b.Branch: // work lands on a waiting branch, so only the user's files have its statuses
		return nil
	}
	tip := git.Hash(b.Branch.Ref())
	tracked, err := b.Checkout.HoldsAny(ctx, tip, b.Paths)
	if err != nil || !tracked {
		return err
	}
	// Uncommitted changes go along with a switch, so the files that have them are still the backlog.
	if status, err := b.Checkout.StatusOf(ctx, b.Paths); err != nil || len(status.Entries) > 0 {
		return err
	}
	if err := b.Copy.Load(ctx, tip, tip); err != nil {
		return err
	}
	return b.UseCopy()
}

// leaveCopy goes back to the user's files, and shelves the changes that no commit has taken from the copy.
func (b *Backlog) leaveCopy(ctx context.Context) error {
	shelf, err := b.Copy.Shelve(ctx, git.Hash(b.Branch.Ref()), b.Paths)
	if err != nil {
		return err
	}
	if shelf.ID != "" {
		b.OnShelf(shelf)
	}
	b.inCopy = false
	return errors.Join(b.MoveTo(b.Checkout.Root), b.Copy.Remove())
}

// Close puts away a copy that was made because the checkout had left its branch.
func (b *Backlog) Close(ctx context.Context) error {
	defer b.lock()()
	if !b.inCopy || b.Target == nil {
		return nil
	}
	return b.leaveCopy(ctx)
}

func (b *Backlog) holds(path string) bool { return b != nil && under(path, b.Paths) }

func (b *Backlog) complete(ctx context.Context, a engine.Attempt, place Place) error {
	if b == nil {
		return nil
	}
	var err error
	if place.Branch == b.Branch {
		err = b.follow(ctx, place.Checkout == b.Checkout.Root)
	} else {
		err = b.locate(ctx)
	}
	if err != nil {
		return err
	}
	return b.Statuses.Complete(ctx, a)
}

func (b *Backlog) reopen(ctx context.Context, a engine.Attempt) error {
	if b == nil {
		return nil
	}
	return b.Statuses.Reopen(ctx, a)
}

// repo returns the checkout that holds the source's files, or nil for a source that keeps none.
func (b *Backlog) repo() *git.Repo {
	switch {
	case b == nil:
		return nil
	case b.inCopy:
		return b.Copy.Repo
	default:
		return b.Checkout
	}
}

// changedFiles is those of the backlog's files that go into a commit, and where they are.
type changedFiles struct {
	paths      []string
	inCheckout bool
}

func (b *Backlog) changedFiles(ctx context.Context, place Place) (files changedFiles, err error) {
	switch {
	case b == nil:
		return files, nil
	case b.inCopy:
		files.paths, err = b.Copy.changed(ctx, b.Paths)
		return files, err
	case place.Checkout != b.Checkout.Root:
		return files, nil
	}
	status, err := b.Checkout.StatusOf(ctx, b.Paths)
	files = changedFiles{inCheckout: true}
	for _, entry := range status.Entries {
		if committable(entry) {
			files.paths = append(files.paths, entry.Path)
		}
	}
	return files, err
}

// committable reports whether a changed file of the backlog may go into a commit.
// A new secret or nested repository may not.
func committable(entry git.Entry) bool {
	return !entry.Untracked || !secret.InName(entry.Path) && !strings.HasSuffix(entry.Path, "/")
}

// Next implements engine.Source.
func (b *Backlog) Next(ctx context.Context, skip []core.ItemID) (selection *engine.Selection, err error) {
	err = b.With(ctx, func(string) (err error) {
		selection, err = b.Source.Next(ctx, skip)
		return err
	})
	return selection, err
}

// Assign implements engine.Source.
func (b *Backlog) Assign(ctx context.Context, a engine.Attempt) (engine.Assignment, error) {
	defer b.lock()()
	return b.Source.Assign(ctx, a)
}

// Inspect implements engine.Source.
func (b *Backlog) Inspect(ctx context.Context, a engine.Attempt) (engine.Inspection, error) {
	defer b.lock()()
	found, err := b.Source.Inspect(ctx, a)
	if err == nil && found.Outcome == "" {
		return found, nil
	}
	// The task may only seem to be gone or closed, because the user has switched to another branch's files.
	if err := b.locate(ctx); err != nil {
		return found, fmt.Errorf("find the backlog: %w", err)
	}
	return b.Source.Inspect(ctx, a)
}

// Message implements engine.Source.
func (b *Backlog) Message(ctx context.Context, a engine.Attempt) engine.Message {
	defer b.lock()()
	return b.Source.Message(ctx, a)
}

// Record implements engine.Source.
func (b *Backlog) Record(ctx context.Context, a engine.Attempt) error {
	if a.Outcome == core.Landed { // the landing has just found the files
		defer b.lock()()
		return b.Source.Record(ctx, a)
	}
	return b.With(ctx, func(string) error { return b.Source.Record(ctx, a) })
}

// Release implements engine.Source.
func (b *Backlog) Release(ctx context.Context, id core.ItemID, how engine.ReleaseInfo) error {
	defer b.lock()()
	return b.Source.Release(ctx, id, how)
}
