package cli

import (
	"context"
	"errors"

	"hench/internal/app/agents"
	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/app/run"
	"hench/internal/settings"

	"github.com/spf13/pflag"
)

// Env is what the app gives a run.
func (a *App) Env() run.Env { return run.Env{Console: a.Console, Names: a.Names, Clock: a.Clock} }

// SetUpAt sets up a run on the project that rest names, with the backlog that --tasks does. The caller closes it.
func (a *App) SetUpAt(ctx context.Context, rest []string, flags *pflag.FlagSet) (*run.Setup, error) {
	p, err := project.FindInRepo(ctx, folderIn(rest))
	if err != nil {
		return nil, err
	}
	p.ChooseTasks(a.tasks)
	return a.setUpForTasks(p, flags)
}

// setUpForTasks is setUp over the user's own settings.
func (a *App) setUpForTasks(p *project.Project, flags *pflag.FlagSet) (*run.Setup, error) {
	set := settings.Defaults()
	if err := a.LoadUserSettings(set, flags); err != nil {
		return nil, err
	}
	return a.setUp(p, set, flags, agents.Tasks)
}

// setUp lays the project's settings and the flags over set, and sets up a run with them.
func (a *App) setUp(p *project.Project, set *settings.Settings, flags *pflag.FlagSet, work agents.Work) (*run.Setup, error) {
	if err := errors.Join(p.LoadSettings(set, a.Warn), set.ApplyFlags(flags)); err != nil {
		return nil, exit.Refuse(err)
	}
	return run.NewSetup(a.Env(), p, set, work), nil
}

// LoadUserSettings lays the settings in the user's home folder over s.
func (a *App) LoadUserSettings(s *settings.Settings, flags *pflag.FlagSet) error {
	var agent string
	if flag := flags.Lookup("agent"); flag != nil {
		agent = flag.Value.String()
	}
	return project.LoadUserSettings(s, a.Names, agent, a.Warn)
}

// settingsInForce reads the user's and the project's settings.
func (a *App) settingsInForce(p *project.Project, flags *pflag.FlagSet) (*settings.Settings, error) {
	s := settings.Defaults()
	if err := a.LoadUserSettings(s, flags); err != nil {
		return nil, err
	}
	return s, exit.Refuse(p.LoadSettings(s, a.Warn))
}

// AddSettingFlags gives a command the flags of only some settings.
func AddSettingFlags(flags *pflag.FlagSet, names ...string) {
	var all pflag.FlagSet
	settings.AddFlags(&all, settings.Defaults())
	for _, name := range names {
		flags.AddFlag(all.Lookup(name))
	}
}
