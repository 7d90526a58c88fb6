package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"hench/internal/app/agents"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog"
	"hench/internal/cli"
	"hench/internal/core"
	"hench/internal/engine"
	"hench/internal/fleet"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/settings"

	"github.com/spf13/pflag"
)

// workerFactory makes the dependencies of each run that a worker serves.
type workerFactory struct {
	app   *cli.App
	clone *project.Project
	flags *pflag.FlagSet
}

// equip is fleet.Worker's Equip.
func (f workerFactory) equip(ctx context.Context, spec *fleet.Spec, dir string, tip git.Hash, log *journal.Journal) (*fleet.Kit, error) {
	s, err := f.setUp(ctx, spec)
	if err != nil {
		return nil, err
	}
	s.UseJournal(log)
	s.Engine.Branch = git.Branch(spec.Start.Branch)
	targetDir, opened, err := s.Checkout.OpenForWorker(ctx, dir, tip, spec.Paths)
	if !opened {
		return nil, err
	}

	// The clone's own checkout may be old, so what depends on the code is read in the target checkout.
	var target *project.Project
	if err == nil {
		target, err = s.Project.At(ctx, targetDir)
	}
	var plan engine.Plan
	if err == nil {
		commands := agents.AllowedCommands(s.Settings, target.Layout.Root, s.Start.GateCommand)
		planner := &agents.Planner{Agents: s.Agents, Commands: commands, Warn: s.Notices.Warn}
		s.Engine.Plan = planner.ForItem
		plan, _, err = planner.Plan(nil)
	}
	if err == nil {
		err = cmp.Or(s.Agents.Check(ctx, plan), agents.CheckCaps(s.Settings, plan), run.WrongCodeInWorktrees(s.Agents, s.Start.GateCommand, s.Project.Repo))
	}
	if err != nil {
		s.Agents.Close(f.app.Warn)
		return nil, errors.Join(err, s.Engine.CloseDesk())
	}

	copies := &backlogCopies{target: target, options: spec.Options, open: map[string]*backlog.Backlog{}, likely: map[string][]string{}}
	copies.options.Warn = s.Notices.Warn
	finishCode := copies.code.Open(ctx, target, spec.Paths, false, s.Notices.Warn)
	return &fleet.Kit{
		Run: s.Engine, Source: copies.source, Close: func() { finishCode(); s.Agents.Close(f.app.Warn) },
		Agents: core.State{Policy: s.State.Policy, Agents: make([]core.AgentState, len(plan.Workers))},
	}, nil
}

// setUp lays a run's terms over the machine's settings, and the worker's flags over both.
func (f workerFactory) setUp(ctx context.Context, spec *fleet.Spec) (*run.Setup, error) {
	p, err := f.clone.At(ctx, filepath.Join(f.clone.Repo.Root, spec.Options.Prefix))
	if err != nil {
		return nil, err
	}
	p.Prefix = spec.Options.Prefix
	p.Tasks = spec.Tasks
	set := settings.Defaults()
	if err := cmp.Or(f.app.LoadUserSettings(set, f.flags), p.LoadSettings(set, f.app.Warn), set.ImportTerms(spec.Terms), set.ApplyFlags(f.flags)); err != nil {
		return nil, err
	}
	s := run.NewSetup(f.app.Env(), p, set, agents.FleetTasks)
	s.Start = spec.Start
	s.Engine.ID = spec.Start.RunID
	return s, nil
}
