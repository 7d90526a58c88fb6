package slot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/secret"
)

// loanFile names a file that exists while a checkout is lent.
const loanFile = "loan.json"

// loan is the content of loanFile: what hench needs in order to give a lent checkout back.
type loan struct {
	Branch            git.Branch
	Untracked         []string // what was ignored or left out of snapshots at the start
	Backlog, Settings []string
	// Kept lists the untracked secrets and settings, and Edited the tracked settings with changes.
	// hench keeps a copy of each.
	Kept, Edited []string
	// Stashes lists the user's stashes at the start, oldest first.
	Stashes []git.Stash
}

// lentHost is the host of the user's own checkout.
type lentHost struct {
	loan  loan
	setup git.Setup
	keep  bool // the files are to stay as they are when the checkout is given back
}

func loanDir(checkout *git.Repo) string { return filepath.Join(checkout.GitDir, "hench", "in-place") }

// IsLent reports whether a run has the checkout as its slot, or had it when it died.
func IsLent(checkout *git.Repo) bool { return exists(filepath.Join(loanDir(checkout), loanFile)) }

// Lend returns a pool whose one slot is a checkout of the user's, which must be clean and on a branch.
// The keeper holds that checkout, and stays the caller's to close. Closing the pool gives the checkout back.
func Lend(ctx context.Context, opts Options, keeper *proc.Keeper) (*Pool, error) {
	state, err := Examine(ctx, opts)
	if err != nil {
		return nil, err
	}
	if err := state.RequireClean(); err != nil {
		return nil, err
	}
	terms := loan{Branch: state.Branch, Untracked: state.untracked, Backlog: opts.Backlog, Settings: opts.Settings, Edited: state.settings}
	if terms.Stashes, err = opts.Checkout.Stashes(ctx); err != nil {
		return nil, fmt.Errorf("list your stashes: %w", err)
	}
	for _, name := range slices.Concat(state.untracked, opts.Settings) {
		info, err := os.Lstat(filepath.Join(opts.Checkout.Root, name))
		needsCopy := secret.InName(name) || slices.Contains(opts.Settings, name) && !opts.Checkout.Tracks(ctx, name)
		if err == nil && info.Mode().IsRegular() && needsCopy && !slices.Contains(terms.Kept, name) {
			terms.Kept = append(terms.Kept, name)
		}
	}
	open := func(ctx context.Context, _ int) (*Slot, error) { return borrow(ctx, opts, keeper, terms) }
	return &Pool{open: open, entries: map[int]*poolEntry{}}, nil
}

// borrow copies the files that an agent could destroy, writes the loan, and returns the checkout as a slot.
func borrow(ctx context.Context, opts Options, keeper *proc.Keeper, terms loan) (*Slot, error) {
	s := newLentSlot(opts, keeper, terms)
	if err := errors.Join(os.RemoveAll(s.stateDir), os.MkdirAll(s.stateDir, 0o700)); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(terms.Kept, terms.Edited) {
		if err := copyFile(filepath.Join(s.Root(), name), s.keptCopy(name)); err != nil {
			return nil, fmt.Errorf("keep a copy of %q: %w", name, err)
		}
	}
	if err := s.files.startLent(ctx, "HEAD"); err != nil {
		return nil, err
	}
	s.rules.folders = pathSet{}
	if err := s.files.keepUsersFolders(ctx, s); err != nil {
		return nil, err
	}
	return s, writeState(filepath.Join(s.stateDir, loanFile), terms)
}

func newLentSlot(opts Options, keeper *proc.Keeper, terms loan) *Slot {
	checkout := opts.Checkout
	s := &Slot{
		Number: 1, opts: opts, stateDir: loanDir(checkout), keeper: keeper, writable: opts.Writable(checkout),
		host:  &lentHost{loan: terms, setup: checkout.Setup()},
		rules: rules{backlog: terms.Backlog, settings: terms.Settings, checkout: checkout.Root, ignoredThere: newPathSet(terms.Untracked), lent: true},
	}
	s.files = &repoFiles{user: checkout, index: filepath.Join(s.stateDir, "index")}
	s.files.share(keeper)
	return s
}

func (s *Slot) keptCopy(name string) string { return filepath.Join(s.stateDir, "kept", name) }

func (h *lentHost) ready(_ context.Context, s *Slot, _ SetUp) error {
	if at := s.files.at; at.AtTip && at.Tree == at.HeadTree {
		narrowToFiles(s.rules.ignoredThere, s.files.scan)
	}
	s.removeEmptyFolders(s.files.takeChanged())
	_, err := restoreKept(s, h.loan.Kept, "")
	return err
}

// narrowToFiles replaces each folder that landed work has stopped ignoring with the files that it holds now.
// The user's files then still stay out of snapshots, and new files in the folder can land.
func narrowToFiles(users pathSet, scan *git.Status) {
	var folders []string
	for _, entry := range scan.Entries {
		if folder := users.covering(entry.Path); entry.Untracked && folder != "" && folder != entry.Path {
			users[entry.Path] = true
			folders = append(folders, folder)
		}
	}
	for _, folder := range folders {
		delete(users, folder)
	}
}

func (h *lentHost) collect(ctx context.Context, s *Slot, work *Work, saveDir string) error {
	stashes, err := h.restoreStashes(ctx, s)
	if err != nil {
		return err
	}
	for _, stash := range stashes {
		work.LeftOut = append(work.LeftOut, excluded{fmt.Sprintf("stash %q", stash.Message), wasUsers}.leftOut())
	}
	restored, err := restoreKept(s, h.loan.Kept, saveDir)
	for _, name := range restored {
		work.LeftOut = append(work.LeftOut, excluded{name, wasUsers}.leftOut())
	}
	if err != nil || !s.working { // after a crash, the user may have written there too
		return err
	}
	return saveIgnoredSources(s, work, saveDir)
}

// restoreKept puts back the named files that have changed.
// Unless saveDir is empty, it first saves their changed versions there.
func restoreKept(s *Slot, names []string, saveDir string) (restored []string, err error) {
	for _, name := range names {
		path := filepath.Join(s.Root(), name)
		kept, keptErr := os.ReadFile(s.keptCopy(name))
		now, err := os.ReadFile(path)
		unchanged := err == nil && bytes.Equal(now, kept)
		betweenAttempts := saveDir == ""
		editedByUser := betweenAttempts && err == nil && !under(name, s.rules.settings)
		if keptErr != nil || unchanged || s.rules.leavesAlone(name) || editedByUser {
			continue
		}
		if saveDir != "" {
			if err := copyFile(path, filepath.Join(saveDir, name)); err != nil {
				return restored, fmt.Errorf("save the agent's %q: %w", name, err)
			}
		}
		if err := copyFile(s.keptCopy(name), path); err != nil {
			return restored, fmt.Errorf("put back %q: %w", name, err)
		}
		restored = append(restored, name)
	}
	return restored, nil
}

func (*lentHost) noteOutput(*Slot) error { return nil }

func (*lentHost) adapt(cmd proc.Command, _ bool) proc.Command { return cmd }

// Keep has a lent checkout stay at its position when it is given back.
func (s *Slot) Keep() {
	if lent, ok := s.host.(*lentHost); ok {
		lent.keep = true
	}
}

// ChangedSetup lists the user's git config and hooks that have changed since the last call. Only a lent checkout shares them.
func (s *Slot) ChangedSetup() []string {
	lent, ok := s.host.(*lentHost)
	if !ok {
		return nil
	}
	before := lent.setup
	lent.setup = s.opts.Checkout.Setup()
	return lent.setup.Changed(before)
}

// close gives the checkout back: on its branch, with that branch's files.
func (h *lentHost) close(ctx context.Context, s *Slot) error {
	if err := s.shelveHeldWork(ctx); err != nil {
		return err
	}
	// A reviewer or a gate may have dropped a stash too. After a crash, it is more likely the user who has.
	if afterCrash := s.rules.isUsers != nil; !afterCrash {
		if _, err := h.restoreStashes(ctx, s); err != nil {
			return err
		}
	}
	if !h.keep {
		if err := giveBack(ctx, s, h.loan.Branch); err != nil {
			return fmt.Errorf("give %s back: %w", s.Root(), err)
		}
		s.removeEmptyFolders(nil)
	}
	if _, err := restoreKept(s, slices.Concat(h.loan.Kept, h.loan.Edited), ""); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(s.stateDir, loanFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(s.stateDir)
}

// giveBack takes out of the checkout all that is neither the branch's nor the user's. With no branch, HEAD stays where it is.
func giveBack(ctx context.Context, s *Slot, branch git.Branch) error {
	f := s.files
	revision := "HEAD"
	if branch != "" {
		revision = branch.Ref()
	}
	tip, err := f.user.Resolve(ctx, revision)
	if err != nil || tip == "" {
		return err
	}
	// Removing an ignore rule reveals the files that it hid, so repeat until the rules stop changing.
	for range 4 {
		if done, err := f.restoreFiles(ctx, s, tip); err != nil {
			return err
		} else if done {
			break
		}
	}
	if branch != "" {
		if err := f.user.WithRunner(s.keeper).Attach(ctx, branch); err != nil {
			return err
		}
	}
	staged, err := f.user.StagedChanges(ctx, tip)
	if err != nil {
		return err
	}
	if err := f.user.WithRunner(s.keeper).ResetPaths(ctx, tip, slices.DeleteFunc(git.Paths(staged), s.rules.leavesAlone)); err != nil {
		return err
	}
	if s.rules.isUsers != nil && s.rules.isUsers(".gitmodules") {
		return nil
	}
	return f.checkOutSubmodules(ctx, s)
}

// restoreFiles makes the files those of a commit, but for the user's, and reports whether the ignore rules have stayed as they were.
func (f *repoFiles) restoreFiles(ctx context.Context, s *Slot, commit git.Hash) (done bool, err error) {
	f.scan = nil
	if _, err := f.clearLeftovers(ctx, s); err != nil {
		return false, err
	}
	between, err := f.user.Changes(ctx, f.tree, commit)
	if err != nil {
		return false, err
	}
	paths := slices.DeleteFunc(git.Paths(slices.Concat(between, f.sortChanges(s).dropped)), s.rules.leavesAlone)
	if err := f.view.Restore(ctx, commit, paths); err != nil {
		return false, err
	}
	if err := f.view.ResetIndex(ctx, commit); err != nil {
		return false, err
	}
	f.at = Position{Head: commit}
	if f.tree, err = f.user.TreeOf(ctx, commit); err != nil {
		return false, err
	}
	f.at.HeadTree = f.tree
	return !slices.ContainsFunc(paths, func(path string) bool { return strings.HasSuffix("/"+path, "/.gitignore") }), nil
}
