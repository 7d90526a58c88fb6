package deliver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"hench/internal/engine"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/slot"
)

// WaitingBranch starts the name of a branch that takes the work when the user's checkout cannot.
const WaitingBranch = "hench/waiting-"

// userGitTimeout is how long a landing waits for the user's git to finish a commit, a pull or a rebase.
const userGitTimeout = 5 * time.Second

// Local is the Target for a branch of this clone. While the checkout is on that branch, it is fast-forwarded along with it.
type Local struct {
	Checkout *git.Repo   // required
	Keeper   proc.Runner // required; it holds the checkout, and outlives hench to end a fast-forward
	// Lent says that the checkout is a slot, whose files are not for a landing to change.
	Lent bool
	// Waiting is the branch to make when the checkout is in the way. With none, that is an error.
	Waiting git.Branch
	// Tell is given the event that says that work now lands on Waiting.
	Tell func(journal.Event)

	mu     sync.Mutex
	branch git.Branch
}

// InTheWayError says that a checkout cannot follow its branch without harm to what the user is doing there.
type InTheWayError struct {
	Why       string
	temporary bool // the user's git is likely to be done in a moment
}

func (e *InTheWayError) Error() string { return e.Why }

// Branch is the one that work lands on.
func (t *Local) Branch() git.Branch {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.branch
}

// SetBranch has work land on a branch from now on.
func (t *Local) SetBranch(branch git.Branch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.branch = branch
}

// Find implements Target.
func (t *Local) Find(ctx context.Context) (place Place, err error) {
	place.Branch = t.Branch()
	place.BranchState, err = t.Checkout.FindBranch(ctx, place.Branch)
	if err != nil {
		err = fmt.Errorf("read the branch %s: %w", place.Branch, err)
	} else if place.Tip == "" {
		err = fmt.Errorf("the branch %s has been deleted\nSwitch to the branch that the work should land on, and run again.", place.Branch)
	}
	return place, err
}

// KeepGenerated implements Target.
func (t *Local) KeepGenerated(ctx context.Context, branch git.Branch, commit git.Hash) error {
	return slot.KeepGenerated(ctx, t.Checkout, branch, commit)
}

// Move implements Target.
func (t *Local) Move(ctx context.Context, m Move) (final bool, err error) {
	for deadline := time.Now().Add(userGitTimeout); ; time.Sleep(20 * time.Millisecond) {
		if err = t.move(ctx, m); err == nil {
			return true, nil
		}
		now, findErr := t.Find(ctx)
		blocked, inTheWay := errors.AsType[*InTheWayError](err)
		switch {
		case findErr != nil:
			return false, findErr
		case now != m.From:
			return false, engine.ErrBranchMoved
		case (git.IsLocked(err) || inTheWay && blocked.temporary) && time.Now().Before(deadline):
			continue
		case git.IsLocked(err):
			err = &InTheWayError{Why: fmt.Sprintf("another git is at work in your checkout (%v)", err)}
		case !inTheWay:
			return false, fmt.Errorf("move %s: %w", m.From.Branch, err)
		}
		return false, t.divert(ctx, m.From, err)
	}
}

func (t *Local) move(ctx context.Context, m Move) error {
	checkout, branch := t.Checkout, m.From.Branch
	operations := checkout.Operations()
	switch {
	case t.Lent:
		return t.moveBranch(ctx, m)
	case m.From.Checkout != "" && m.From.Checkout != checkout.Root:
		return &InTheWayError{Why: fmt.Sprintf("%s is checked out in %s", branch, m.From.Checkout)}
	case len(operations) > 0:
		// HEAD is detached during a rebase, and only git can tell whether that is of this branch.
		if m.From.Checkout == "" && checkout.AdvanceUnusedBranch(ctx, branch, m.To) == nil {
			return nil
		}
		return &InTheWayError{Why: fmt.Sprintf("your checkout is in the middle of a git %s", operations[0].Name), temporary: true}
	case m.From.Checkout == "":
		return t.moveUnused(ctx, m)
	default:
		return t.fastForward(ctx, m)
	}
}

// moveBranch moves the ref and no files.
// The keeper runs git, so that recovery after a crash waits until git has ended.
func (t *Local) moveBranch(ctx context.Context, m Move) error {
	return t.Checkout.WithRunner(t.Keeper).MoveBranch(ctx, m.From.Branch, m.From.Tip, m.To, m.Reason)
}

// moveUnused moves a branch that no checkout was on a moment ago.
func (t *Local) moveUnused(ctx context.Context, m Move) error {
	if err := t.moveBranch(ctx, m); err != nil {
		return err
	}
	if now, _ := t.Find(ctx); now.Checkout == t.Checkout.Root && now.Tip == m.To {
		// The user has just switched back to the branch, perhaps before it moved.
		// If the files are current, this changes nothing.
		_ = slot.RetryWhileLocked(func() error { return t.Checkout.WithRunner(t.Keeper).SwitchTrees(ctx, m.From.Tip, m.To) })
	}
	return nil
}

// fastForward moves the branch and the checkout that is on it. The user's own changes stay as they are, staged or not.
func (t *Local) fastForward(ctx context.Context, m Move) error {
	checkout := t.Checkout.WithRunner(t.Keeper) // a filter may be a script that an agent has written
	// Git accepts a changed file that is staged with the commit's content, and refuses the same file unstaged.
	if err := checkout.UpdateIndex(ctx, m.Written); err != nil {
		return err
	}
	mergeErr := checkout.FastForward(ctx, m.To, m.Reason)
	now, err := t.Find(ctx)
	switch {
	case mergeErr == nil && err == nil && now.Tip == m.From.Tip:
		// The user has just started a branch at the same commit, and that is what has moved.
		return t.moveBranch(ctx, m)
	case mergeErr == nil || now.Tip == m.To:
		t.followUp(ctx, checkout, m)
		return nil
	}
	if err := undoFastForward(ctx, checkout, m); err != nil && !git.IsLocked(err) {
		return errors.Join(mergeErr, err)
	}
	if git.IsLocked(mergeErr) {
		return mergeErr
	}
	return &InTheWayError{Why: "your uncommitted changes are in the way" + namesIn(mergeErr)}
}

// namesIn lists the files in git's refusal to overwrite them, each of which has a line that starts with a tab.
func namesIn(refusal error) string {
	var names []string
	for line := range strings.Lines(refusal.Error()) {
		if name, indented := strings.CutPrefix(line, "\t"); indented {
			names = append(names, strings.TrimSpace(name))
		}
	}
	if len(names) == 0 {
		return fmt.Sprintf(" (%v)", refusal)
	}
	return " (" + strings.Join(names, ", ") + ")"
}

// followUp restores files that the commit has made ignored, and updates submodules, since a fast-forward does neither.
// The work has landed, so a failure is no error.
func (t *Local) followUp(ctx context.Context, checkout *git.Repo, m Move) {
	// Git deletes a file that a commit stops tracking, but a file that is now ignored is meant to stay.
	isGone := func(name string) bool {
		_, err := os.Lstat(filepath.Join(checkout.Root, name))
		return err != nil
	}
	if slices.ContainsFunc(m.Work, isGone) {
		changes, _ := checkout.Changes(ctx, m.From.Tip, m.To)
		gone := git.Paths(slices.DeleteFunc(changes, func(c git.Change) bool { return !c.Deleted }))
		if ignored, err := checkout.IgnoredAmong(ctx, gone); err == nil {
			_ = checkout.Restore(ctx, m.From.Tip, ignored)
		}
	}
	for _, name := range m.Work {
		if _, err := os.Lstat(filepath.Join(checkout.Root, name, ".git")); err != nil {
			continue
		}
		sub := t.Checkout.OpenSubmodule(ctx, name)
		before, _ := checkout.Resolve(ctx, string(m.From.Tip)+":"+name)
		after, _ := checkout.Resolve(ctx, string(m.To)+":"+name)
		if sub == nil || after == "" {
			continue
		}
		if head, _ := sub.Resolve(ctx, "HEAD"); head == before {
			_ = sub.WithRunner(t.Keeper).SwitchDetached(ctx, after)
		}
	}
}

// divert has the rest of the run land on the waiting branch.
func (t *Local) divert(ctx context.Context, from Place, why error) error {
	if t.Waiting == "" || from.Branch == t.Waiting {
		return why
	}
	if err := t.Checkout.MoveBranch(ctx, t.Waiting, "", from.Tip, slot.ReflogPrefix+string(from.Branch)+" could not take the work"); err != nil {
		return fmt.Errorf("make the branch %s: %w", t.Waiting, err)
	}
	t.SetBranch(t.Waiting)
	t.Tell(journal.Event{Kind: journal.Diverted, ToBranch: string(t.Waiting), Text: fmt.Sprintf(
		"%v, so the work waits on the branch %s\nTo take it, commit or stash your changes on %s, and then: git merge %[2]s", why, t.Waiting, from.Branch)})
	return errDiverted
}
