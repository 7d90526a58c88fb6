package slot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/slot/ignored"
	"hench/internal/slot/packages"
)

// spareNumbers is where a run starts to look for a slot when another run has the one that it asked for.
// It is above the numbers that a run asks for.
const spareNumbers = 100

// ownFolders opens the slots that hench keeps for one checkout.
type ownFolders struct {
	dir  string
	opts Options

	mu     sync.Mutex // git cannot add two worktrees at once
	survey *survey
}

// survey is what a run's slots need to know of the user's checkout.
type survey struct {
	config    git.Config
	template  *template
	untracked []string
	ignored   *ignored.Checkout
	packages  *packages.Checkout
}

func stateDir(pool string, number int) string {
	return filepath.Join(pool, "state", strconv.Itoa(number))
}

// ownState is what a slot keeps from run to run.
type ownState struct {
	Root    string
	Entry   string   // the git folder of the slot's worktree entry
	SetUp   []string // the untracked files that the slot's set-up has made
	Folders []string // the empty folders that the set-up has made
}

// entryIn is where the slot's entry is if the repo has it, even after the repo has been moved.
func (s ownState) entryIn(repo *git.Repo) string {
	return filepath.Join(repo.CommonDir, "worktrees", filepath.Base(s.Entry))
}

const (
	ownStateFile = "slot.json"
	packagesFile = "packages.json"
)

func (o *ownFolders) open(ctx context.Context, number int) (*Slot, error) {
	for spare := spareNumbers; ; spare++ {
		slot, err := o.openAt(ctx, number)
		if _, inUse := errors.AsType[*proc.LockedError](err); !inUse {
			return slot, err
		}
		number = spare
	}
}

func (o *ownFolders) openAt(ctx context.Context, number int) (_ *Slot, err error) {
	checkout := o.opts.Checkout
	dir, err := claimPool(o.dir, checkout.Root)
	if err != nil {
		return nil, err
	}
	var state ownState
	if _, err := readState(filepath.Join(stateDir(dir, number), ownStateFile), &state); err != nil {
		return nil, err
	}
	// The slot has the name that the checkout had when it was made, and a parent of its own, in which ../sibling paths can work.
	root := filepath.Join(dir, strconv.Itoa(number), filepath.Base(cmp.Or(state.Root, checkout.Root)))
	if err := os.MkdirAll(root, 0o777); err != nil {
		return nil, err
	}
	s := &Slot{Number: number, opts: o.opts, stateDir: stateDir(dir, number), writable: o.opts.Writable(&git.Repo{Root: root})}
	if s.writable != nil {
		private := packages.PrivateDir(filepath.Join(s.stateDir, packagesFile))
		if err := os.MkdirAll(private, 0o777); err != nil {
			return nil, err
		}
		s.writable = append(s.writable, private)
	}
	if s.keeper, err = StartKeeper(root, filepath.Join(s.stateDir, "lock"), s.writable); err != nil {
		return nil, err
	}
	host := &ownHost{}
	s.host = host
	if err := o.initialize(ctx, s, host, root); err != nil {
		return nil, errors.Join(err, host.close(ctx, s))
	}
	return s, nil
}

// initialize registers a slot whose lock is held, opens its files, and shelves any work that a dead run has left there.
func (o *ownFolders) initialize(ctx context.Context, s *Slot, host *ownHost, root string) (err error) {
	checkout := o.opts.Checkout
	if host.survey, err = o.surveyCheckout(ctx); err != nil {
		return err
	}
	if host.state, err = o.register(ctx, s, root); err != nil {
		return fmt.Errorf("make a slot in %s: %w", root, err)
	}
	if host.survey.config.Filters { // a filter may be one of the project's scripts, as the agent has left it
		if host.filterKeeper, err = StartKeeper(root, "", o.opts.Writable(&git.Repo{Root: root, CommonDir: checkout.CommonDir})); err != nil {
			return err
		}
	}
	s.rules = rules{
		backlog: o.opts.Backlog, settings: o.opts.Settings, checkout: checkout.Root,
		ignoredThere: newPathSet(host.survey.untracked), setUp: newPathSet(host.state.SetUp), folders: newPathSet(host.state.Folders),
	}
	s.files = &repoFiles{
		user: checkout, view: host.confine(checkout.WithWorkTree(root, host.state.Entry)), index: filepath.Join(host.state.Entry, "index"),
		agent: &throwaway{template: host.survey.template, root: root, host: host},
	}
	if host.ignored, err = host.survey.ignored.Open(s.files.view, filepath.Join(s.stateDir, "ignored.json")); err != nil {
		return err
	}
	if host.packages, err = host.survey.packages.Open(root, filepath.Join(s.stateDir, packagesFile)); err != nil {
		return err
	}
	if err := s.files.loadTree(ctx); err != nil {
		return err
	}
	return s.shelveHeldWork(ctx)
}

func (o *ownFolders) surveyCheckout(ctx context.Context) (_ *survey, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.survey != nil {
		return o.survey, nil
	}
	opts, found := o.opts, &survey{}
	if found.template, err = newTemplate(ctx, opts.Checkout); err != nil {
		return nil, fmt.Errorf("read git's config: %w", err)
	}
	found.config = found.template.Config
	state, err := Examine(ctx, opts)
	if err != nil {
		return nil, err
	}
	inSubmodules, err := ignoredInSubmodules(ctx, opts.Checkout)
	if err != nil {
		return nil, err
	}
	found.untracked = slices.Concat(state.untracked, inSubmodules)
	found.ignored, err = ignored.Survey(ctx, opts.Checkout, found.untracked, ignored.Options{
		Project: opts.Project, Copy: opts.Copy, Skip: slices.Concat(opts.Backlog, opts.Settings), Dir: o.dir,
	})
	if err != nil {
		return nil, fmt.Errorf("look over the checkout's ignored files: %w", err)
	}
	var tested []string
	if opts.Tested != nil {
		tested = opts.Tested()
	}
	found.packages, err = packages.Survey(packages.Options{
		Checkout: opts.Checkout.Root, Project: opts.Project, Tested: tested, Ignored: found.untracked,
		Setup: opts.Setup, Store: filepath.Join(o.dir, "state", "python"),
	})
	if err != nil {
		return nil, fmt.Errorf("look over the checkout's packages: %w", err)
	}
	o.survey = found
	return found, nil
}

// register gives the slot a worktree entry, unless it has one. A repo that was cloned again has none.
func (o *ownFolders) register(ctx context.Context, s *Slot, root string) (state ownState, err error) {
	checkout, path := o.opts.Checkout, filepath.Join(s.stateDir, ownStateFile)
	if _, err := readState(path, &state); err != nil {
		return state, err
	}
	state.Entry = state.entryIn(checkout)
	if !checkout.HasEntry(state.Entry, root) {
		aside, err := emptySlot(s.stateDir, root)
		if err != nil {
			return state, err
		}
		if aside != "" {
			o.opts.Warn("a slot held an agent's work on a repo that has been replaced, so it cannot be shelved; its files are in " + aside)
		}
		state = ownState{Root: root}
		if state.Entry, err = o.addEntry(ctx, root); err != nil {
			return state, err
		}
		if err := writeState(path, state); err != nil {
			return state, err
		}
	}
	checkout.ShareKeys(state.Entry)
	return state, nil
}

func (o *ownFolders) addEntry(ctx context.Context, root string) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	head, err := HeadOrEmpty(ctx, o.opts.Checkout)
	if err != nil {
		return "", err
	}
	return o.opts.Checkout.AddWorktreeEntry(ctx, root, head)
}

// emptySlot removes a slot's files and state, but not its folder, to which the keeper is confined.
// If the slot holds work that can no longer be shelved, the files are moved to a new folder, whose path it returns.
func emptySlot(stateDir, root string) (aside string, err error) {
	remove := os.RemoveAll
	if exists(filepath.Join(stateDir, heldWorkFile)) {
		aside = filepath.Join(filepath.Dir(filepath.Dir(root)), "unsaved-"+time.Now().UTC().Format("20060102-150405.000"))
		if err := os.MkdirAll(aside, 0o700); err != nil {
			return "", err
		}
		remove = func(path string) error { return os.Rename(path, filepath.Join(aside, filepath.Base(path))) }
	}
	entries, err := os.ReadDir(root)
	for _, entry := range entries {
		err = errors.Join(err, remove(filepath.Join(root, entry.Name())))
	}
	states, _ := filepath.Glob(filepath.Join(stateDir, "*.json"))
	for _, path := range states {
		err = errors.Join(err, os.Remove(path))
	}
	return aside, err
}
