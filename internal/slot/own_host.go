package slot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"hench/internal/git"
	"hench/internal/proc"
	"hench/internal/slot/ignored"
	"hench/internal/slot/packages"
)

// ownHost is the host of a slot that hench keeps.
type ownHost struct {
	survey       *survey
	state        ownState
	ignored      *ignored.Files
	packages     *packages.Installer
	filterKeeper *proc.Keeper // runs hench's git on the slot's files, if that may run a filter
}

// confine returns the view through which hench handles the slot's files.
func (h *ownHost) confine(view *git.Repo) *git.Repo {
	if h.filterKeeper != nil {
		view = view.WithRunner(h.filterKeeper)
	}
	return view.Whole()
}

func (h *ownHost) ready(ctx context.Context, s *Slot, setUp SetUp) error {
	noCancel, at := context.WithoutCancel(ctx), s.files.at
	changed := s.files.takeChanged()
	restored, err := h.resetSetUp(s, changed)
	if err != nil {
		return fmt.Errorf("ready the set-up's files in %s: %w", s.Root(), err)
	}
	changed = append(changed, restored...)
	dropped, err := h.ignored.Reset(noCancel, ignored.ResetRequest{Ignored: s.untracked(), Generated: at.Generated, Changed: changed})
	if err != nil {
		return fmt.Errorf("ready the ignored files in %s: %w", s.Root(), err)
	}
	s.removeEmptyFolders(changed)
	if dropped {
		h.packages.Invalidate()
	}
	if dropped && h.ignored.SetupBuilds() {
		h.packages.RerunScripts()
	}
	for name, target := range s.opts.Links {
		link := filepath.Join(s.Root(), name)
		if os.MkdirAll(filepath.Dir(link), 0o777) == nil {
			_ = os.Symlink(target, link) // the link may exist already, or this system may have no links
		}
	}
	if setUp == nil {
		return nil
	}
	notes, err := h.survey.ignored.Notes(noCancel, at.Generated)
	if err != nil {
		return err
	}
	// What a gate or an earlier run has left must not pass for the set-up's.
	tidy := sync.OnceValue(func() (err error) {
		s.files.newFolders, err = s.untrackedFolders(noCancel, s.files.all())
		s.removeEmptyFolders(nil)
		return err
	})
	ran, err := h.packages.Install(ctx, git.Paths(changed), notes, func(ctx context.Context, dir, command string) error {
		if err := tidy(); err != nil {
			return err
		}
		return setUp(ctx, dir, command)
	})
	if err != nil {
		s.files.forgetScan()
		return err
	}
	if !ran {
		return nil
	}
	return h.adoptSetUp(noCancel, s)
}

// resetSetUp undoes what agents and gates have done to the set-up's files. Where it cannot, the set-up runs again.
func (h *ownHost) resetSetUp(s *Slot, changed []git.Change) (restored []git.Change, err error) {
	forgot := s.forgetDisplacedSetUp(changed)
	if forgot || !exists(s.setUpCopies()) {
		h.packages.Invalidate()
		h.packages.RerunScripts()
		if err := h.saveState(s); err != nil {
			return nil, err
		}
	}
	return s.restoreSetUp()
}

func (h *ownHost) saveState(s *Slot) error {
	h.state.SetUp = slices.Sorted(maps.Keys(s.rules.setUp))
	h.state.Folders = slices.Sorted(maps.Keys(s.rules.folders))
	return errors.Join(writeState(filepath.Join(s.stateDir, ownStateFile), h.state), os.MkdirAll(s.setUpCopies(), 0o700))
}

// adoptSetUp records the files that a set-up has made, so that they stay out of all work.
// It reverts the set-up's changes to tracked files and to the agent's repo.
func (h *ownHost) adoptSetUp(ctx context.Context, s *Slot) error {
	s.files.forgetScan()
	if err := s.files.scanAll(ctx); err != nil {
		return err
	}
	for _, change := range s.files.sortChanges(s).work {
		if change.Added {
			s.rules.setUp[change.Path] = true
		}
	}
	for _, files := range s.files.all() {
		for _, path := range files.filledSubmodules(s) {
			s.rules.setUp[files.prefix+path+"/"] = true
		}
	}
	folders, err := s.untrackedFolders(ctx, s.files.all())
	if err != nil {
		return err
	}
	s.rules.folders = newPathSet(slices.DeleteFunc(s.foldersIn(folders, s.notWork()), func(name string) bool {
		entries, _ := os.ReadDir(filepath.Join(s.Root(), name))
		return len(entries) > 0
	}))
	if err := s.copySetUp(); err != nil {
		return err
	}
	if err := errors.Join(h.saveState(s), h.ignored.NoteSetup(s.untracked())); err != nil {
		return err
	}
	return s.files.checkOut(ctx, s, s.files.at)
}

func (h *ownHost) collect(ctx context.Context, s *Slot, work *Work, saveDir string) error {
	if err := s.saveSetUpEdits(work, saveDir); err != nil {
		return err
	}
	h.packages.Recheck()
	notes, added, err := h.packages.Added()
	if err != nil {
		return err
	}
	for _, name := range added {
		work.LeftOut = append(work.LeftOut, excluded{name, isAddedPackage}.leftOut())
	}
	collected, err := h.ignored.Collect(ctx, s.untracked(), notes, saveDir)
	if err != nil {
		return fmt.Errorf("save the agent's ignored files: %w", err)
	}
	if collected.Regenerated {
		work.Generated = collected.Generated
	}
	named := pathSet{}
	for _, left := range work.LeftOut {
		named[left.Path] = true
	}
	for _, saved := range collected.Saved {
		if !named[saved.Path] {
			named[saved.Path] = true
			work.LeftOut = append(work.LeftOut, saved)
		}
	}
	return nil
}

func (h *ownHost) noteOutput(s *Slot) error { return h.ignored.NoteOutput(s.untracked()) }

func (h *ownHost) adapt(cmd proc.Command, testing bool) proc.Command {
	cmd.Env = slices.Concat(h.packages.Env(), cmd.Env)
	checkout := h.survey.template.Of
	if !testing || within(h.state.Root, checkout.Root) { // the checkout may be the home folder
		return cmd
	}
	cmd.Args = slices.Clone(cmd.Args)
	for i, arg := range cmd.Args {
		cmd.Args[i] = h.packages.Rewrite(arg)
	}
	cmd.Hidden = checkout.Root
	cmd.Visible = append([]string{checkout.GitDir, checkout.CommonDir}, h.survey.packages.Visible()...)
	return cmd
}

func (h *ownHost) close(_ context.Context, s *Slot) error {
	var err error
	if h.filterKeeper != nil {
		err = h.filterKeeper.Close()
	}
	return errors.Join(err, s.keeper.Close())
}

// Lacks lists what the user's checkout has and the slot does not, the likeliest cause of a failed gate first.
func (s *Slot) Lacks() []string {
	if own, ok := s.host.(*ownHost); ok {
		return own.survey.ignored.Missing(s.Root())
	}
	return nil
}
