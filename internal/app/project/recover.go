package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hench/internal/app/console"
	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/sandbox"
	"hench/internal/settings"
	"hench/internal/slot"
	"hench/internal/ui"
)

// recoverIfCrashed recovers the runs that have crashed, for a command that holds no checkout's lock. A failure is only a warning.
func (p *Project) recoverIfCrashed(ctx context.Context, con *console.Console) {
	if p.Repo == nil {
		return
	}
	if err := p.Recover(ctx, nil, con.Tell); err != nil {
		con.Warn(err.Error())
	}
}

// Held is a checkout whose lock this process has.
type Held struct {
	Repo   *git.Repo
	Keeper *proc.Keeper
}

// Recover shelves the work of each run that has crashed in the repo, closes its attempts, and reports that through tell.
// held is the checkout whose lock the caller has, or nil. Recover may itself be interrupted at any point.
func (p *Project) Recover(ctx context.Context, held *Held, tell func(string)) error {
	var errs []error
	pending := map[string]bool{}
	onPending := func(shelf slot.Shelf) { pending[shelf.ID] = true }
	recoverFile := func(checkout *git.Repo, confined bool, file string, recoverRun func(Held) ([]slot.Shelf, error)) {
		shelves, recovered, err := underLock(held, checkout, confined, file, recoverRun)
		if err != nil {
			errs = append(errs, fmt.Errorf("recover from a run that did not finish: %w", err))
		} else if recovered {
			tell("The last run here did not finish; hench has put things right.")
		}
		for _, shelf := range shelves {
			format := "Its partial work is shelved as %s: %s"
			if pending[shelf.ID] {
				format = "Its work is shelved as %s, and the next run takes it up: %s"
			}
			tell(fmt.Sprintf(format, shelf.ID, ui.Clip(shelf.Title, 72)))
		}
	}

	own := p.Repo
	if held != nil {
		own = held.Repo
	}
	recoverFile(own, false, slot.OldRunFile(own), func(h Held) ([]slot.Shelf, error) { return p.recoverOldRun(ctx, h) })
	for _, file := range p.recoveryFiles() {
		state, err := p.readRunState(file)
		if state == nil {
			errs = append(errs, err)
			continue
		}
		recoverFile(p.checkoutAt(ctx, state, state.Results), state.Confined, file, func(h Held) ([]slot.Shelf, error) {
			state, err := p.readRunState(file) // the run may have gone on until a moment ago
			if state == nil {
				return nil, err
			}
			user := p.In(cmp.Or(p.checkoutAt(ctx, state, state.Checkout), h.Repo, p.Repo))
			user.Prefix = state.Prefix
			user.Layout = settings.LayoutAt(filepath.Join(user.Repo.Root, state.Prefix))
			return (&deadRun{RunState: state, project: user, results: h, tell: tell, onPending: onPending}).recover(ctx)
		})
	}
	return errors.Join(errs...)
}

// underLock takes the lock of a run's checkout, calls recoverRun, and removes the run's recovery file.
// It does nothing if a live hench has that checkout. checkout is nil if it has been deleted.
func underLock(held *Held, checkout *git.Repo, confined bool, file string, recoverRun func(Held) ([]slot.Shelf, error)) (shelves []slot.Shelf, recovered bool, err error) {
	if !isThere(file) {
		return nil, false, nil
	}
	h := Held{Repo: checkout}
	switch {
	case checkout == nil:
		release, err := proc.Hold(filepath.Join(filepath.Dir(file), "lock"))
		if err != nil {
			return nil, false, nil //nolint:nilerr // another process has the lock, and does the recovery
		}
		defer release() //nolint:errcheck // the lock goes with the process
	case held != nil && held.Repo.GitDir == checkout.GitDir:
		h = *held
	case Busy(checkout):
		return nil, false, nil
	default:
		if h.Keeper, err = Lock(checkout, writableFor(confined)(checkout)); err != nil {
			return nil, false, nil //nolint:nilerr // another process has the lock, and does the recovery
		}
		defer h.Keeper.Close()
	}
	if !isThere(file) {
		return nil, false, nil
	}
	if shelves, err = recoverRun(h); err != nil {
		return shelves, false, err
	}
	return shelves, true, os.Remove(file)
}

func isThere(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// writableFor returns the paths that git's filters may write during recovery. They are confined only if the crashed run was.
func writableFor(confined bool) func(*git.Repo) []string {
	return func(repo *git.Repo) []string {
		if !confined || !proc.CanConfine() {
			return nil
		}
		return sandbox.Writable(sandbox.Spec{Workspace: repo.Root, GitDir: repo.GitDir, CommonDir: repo.CommonDir})
	}
}

// readRunState reads a recovery file. It returns nil if the file is gone.
func (p *Project) readRunState(file string) (*RunState, error) {
	var state RunState
	if found, err := slot.ReadLastLine(file, &state); !found {
		return nil, err
	}
	if state.Version > recoveryVersion {
		return nil, fmt.Errorf("%s has format version %d\nUpgrade hench to recover that run.", file, state.Version)
	}
	for _, path := range []*string{&state.Journal, &state.Goal} {
		if rel, err := filepath.Rel(state.StateDir, *path); err == nil && filepath.IsLocal(rel) {
			*path = filepath.Join(p.StateDir(), rel)
		}
	}
	return &state, nil
}

// checkoutAt returns the repo's checkout that a run had at root, or nil if that is gone.
func (p *Project) checkoutAt(ctx context.Context, state *RunState, root string) *git.Repo {
	wasMain := state.StateDir == filepath.Join(root, ".git", "hench")
	if root == p.Repo.Root || wasMain && p.Repo.GitDir == p.Repo.CommonDir {
		return p.Repo
	}
	if repo, err := git.Open(ctx, root); err == nil && repo.Root == root && repo.CommonDir == p.Repo.CommonDir {
		return repo
	}
	return nil
}

// Crashed reports whether a run has crashed in the project's checkout, and is yet to be recovered.
func (p *Project) Crashed() bool {
	if Busy(p.Repo) {
		return false
	}
	for _, file := range p.recoveryFiles() {
		if state, _ := p.readRunState(file); state != nil && state.Results == p.Repo.Root {
			return true
		}
	}
	return isThere(slot.OldRunFile(p.Repo))
}
