package run

import (
	"context"
	"errors"
	"os"

	"hench/internal/engine"
	"hench/internal/gate"
	"hench/internal/proc"
	"hench/internal/slot"
)

// SlotOptions describes the slots of a run whose source keeps files at the given paths.
func (s *Setup) SlotOptions(sourcePaths []string) slot.Options {
	p := s.Project
	opts := slot.Options{
		Checkout: p.Repo, Project: p.Prefix, Backlog: sourcePaths, Secrets: s.Engine.Secrets,
		Copy: s.Settings.WorktreeCopy, Setup: s.Settings.WorktreeSetup, Writable: s.Agents.WritableIn(), Warn: s.Notices.Warn,
		Tested: func() []string { return gate.Folders(p.Repo.Root, p.Prefix, s.Start.GateCommand) },
	}
	own := append(p.Layout.Files(), p.Layout.Hench, p.GoalRuns(s.Names))
	if sourcePaths == nil { // a backlog that this run does not use need not be committed either
		own = append(own, p.Layout.Rex)
	}
	for _, name := range own {
		opts.Settings = append(opts.Settings, p.Prefix+name)
	}
	return opts
}

// SlotsDir is the folder that keeps the slots of the user's checkout.
func (s *Setup) SlotsDir() (string, error) {
	if s.scratchSlots != "" {
		return slot.Home(s.scratchSlots, s.Project.Repo.Root), nil
	}
	folder, err := slot.Folder()
	return slot.Home(folder, s.Project.Repo.Root), err
}

// KeepNoSlots has the run make its slots in a temporary folder, and remove them at its end.
func (s *Setup) KeepNoSlots() (err error) {
	s.scratchSlots, err = os.MkdirTemp("", "hench-slots-")
	return err
}

func (s *Setup) removeScratchSlots(ctx context.Context) (err error) {
	if s.scratchSlots == "" {
		return nil
	}
	for _, kept := range slot.List(s.scratchSlots) {
		err = errors.Join(err, kept.Remove(ctx, s.Project.Repo))
	}
	return errors.Join(err, os.RemoveAll(s.scratchSlots))
}

// useSlots gives the engine a pool of hench's own slots in dir, and the user's checkout to compare a failing slot with.
func (s *Setup) useSlots(dir string, opts slot.Options) {
	s.Engine.Slots.Pool = slot.Open(dir, opts)
	s.Engine.Comparison = &engine.Comparison{
		Options: opts,
		StartKeeper: func() (*proc.Keeper, error) {
			return slot.StartKeeper(opts.Checkout.Root, "", opts.Writable(opts.Checkout))
		},
	}
}

// closeSlots lets other runs have the slots, and tells of what had to be taken out of them.
func (s *Setup) closeSlots(ctx context.Context) error {
	shelves, err := s.Engine.Slots.Pool.Close(ctx)
	for _, shelf := range shelves {
		s.Notices.tellOfShelf(shelf)
	}
	return err
}

// OpenSlots gives the engine the slots for a workflow that lands nothing. The set-up closes them.
func (s *Setup) OpenSlots(opts slot.Options) error {
	dir, err := s.SlotsDir()
	if err != nil {
		return err
	}
	s.useSlots(dir, opts)
	s.onClose(func() {
		s.Agents.Close(s.Console.Warn)
		if err := s.closeSlots(context.Background()); err != nil {
			s.Console.Warn(err.Error())
		}
	})
	return nil
}
