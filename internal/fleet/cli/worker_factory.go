package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"hench/internal/app/agents"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/backlog/relay"
	"hench/internal/cli"
	"hench/internal/core"
	"hench/internal/fleet"
	"hench/internal/forge"
	"hench/internal/git"
	"hench/internal/journal"
	"hench/internal/pulls"
	"hench/internal/settings"
	"hench/internal/slot"

	"github.com/spf13/pflag"
)

// workerFactory makes the dependencies of each run that a worker serves.
type workerFactory struct {
	app   *cli.App
	clone *project.Project
	flags *pflag.FlagSet

	// credentials are the forge's tokens that the worker was started with.
	credentials project.Credentials
	// withhold takes the tokens out of the process's environment for good.
	// A run without pull requests then gets them as extra variables for its commands.
	withhold func() project.Credentials
}

// prepare makes the dependencies of one run. It is the Prepare of fleet.Worker.
func (f workerFactory) prepare(ctx context.Context, spec *fleet.Spec, target *git.Repo, log *journal.Journal) (*fleet.Dependencies, error) {
	s, err := f.setUp(spec)
	if err != nil {
		return nil, err
	}
	s.UseJournal(log)
	p := s.Project

	// The clone's own checkout may be old, so what depends on the code is read in the target checkout.
	current := p.In(target)
	planner := &agents.Planner{Agents: s.Agents, Commands: agents.AllowedCommands(s.Settings, s.Start.GateCommand)}
	s.Engine.Plan = planner.ForItem
	plan, _, err := planner.Plan(nil)
	if err == nil {
		err = cmp.Or(s.Agents.Check(ctx, plan), agents.CheckCaps(s.Settings, plan), s.Engine.Prepare(ctx), p.HideOwnFiles())
	}
	tasks := &targetBacklog{project: p.WithBacklogIn(target.Root), options: spec.Options, likely: map[string][]string{}}
	var manager *pulls.Manager
	if err == nil && spec.Pulls != nil {
		manager, err = f.openPulls(ctx, s, *spec.Pulls, tasks.project)
	}
	slotsDir, dirErr := s.SlotsDir()
	if err := cmp.Or(err, dirErr); err != nil {
		s.Agents.Close(f.app.Warn)
		return nil, s.Engine.Secrets.Error(err) // the broker stores the error unencrypted
	}
	opts := s.SlotOptions(spec.Paths)
	opts.Remote = true
	s.Engine.Slots.Pool = slot.Open(slotsDir, opts)

	tasks.options.Warn = s.Notices.Warn
	finishCode := tasks.code.Open(ctx, current, s.Engine.Secrets, spec.Paths, false, s.Notices.Warn)
	return &fleet.Dependencies{
		Run: s.Engine, Source: tasks.source, Pulls: manager, Location: relay.Location{Project: p.Layout.Root, Slots: slotsDir, Tasks: spec.Tasks},
		Agents: core.State{Policy: s.State.Policy, Agents: make([]core.AgentState, len(plan.Workers))},
		Close: func() ([]slot.Shelf, error) {
			finishCode()
			s.Agents.Close(f.app.Warn)
			return s.Engine.Slots.Pool.Close(ctx)
		},
	}, nil
}

// openPulls checks that the machine can deliver a run's pull requests, and returns their manager.
// tasks is the project that has the backlog's files.
func (f workerFactory) openPulls(ctx context.Context, s *run.Setup, terms fleet.PullTerms, tasks *project.Project) (*pulls.Manager, error) {
	s.Settings.Trusted = terms.Trusted
	req := run.BacklogRequest{Pulls: &run.PullOptions{AutoMerge: terms.AutoMerge}}
	site, err := req.OpenForge(ctx, s, f.credentials)
	if errors.Is(err, forge.ErrUnavailable) { // an outage must not set the worker aside
		return nil, errors.Join(fleet.ErrUntaken, err)
	} else if err != nil {
		return nil, err
	}
	b, err := tasks.OpenBacklog(project.ReadBacklog)
	if err != nil {
		return nil, err
	}
	m := req.Pulls.NewManager(s, site, b.Store)
	m.Options = terms.Options
	m.LeavesFiles = true // the follower completes merged tasks in the user's files
	m.Sign = s.Engine.GitConfig().Sign
	m.Start()
	return m, nil
}

// setUp sets up a run with the machine's settings, then the run's terms, and then the worker's flags. Each overrides those before it.
func (f workerFactory) setUp(spec *fleet.Spec) (*run.Setup, error) {
	p := f.clone.Clone()
	p.Layout = settings.LayoutAt(filepath.Join(p.Repo.Root, spec.Options.Prefix))
	p.Prefix = spec.Options.Prefix
	p.Tasks = spec.Tasks
	var env []string
	if spec.Pulls != nil {
		f.withhold()
	} else {
		env = f.credentials.Env()
	}
	p.Repo = p.Repo.WithEnv(env...)
	set := settings.Defaults()
	if err := cmp.Or(f.app.LoadUserSettings(set, f.flags), p.LoadSettings(set, f.app.Warn), set.ImportTerms(spec.Terms), set.ApplyFlags(f.flags)); err != nil {
		return nil, err
	}
	set.InPlace = false
	set.Rollback = true
	set.Worktree = false
	set.Push = false
	s := run.NewSetup(f.app.Env(), p, set, agents.Tasks)
	s.Start = spec.Start
	s.Engine.Env = env
	s.Engine.Secrets.Add(f.credentials.Secrets()...)
	s.Engine.ID = spec.Start.RunID
	s.Engine.Start = git.Hash(spec.Start.Base)
	return s, nil
}
