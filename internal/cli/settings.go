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

// Env returns the streams, the names and the clock that a run takes from the program.
func (a *App) Env() run.Env { return run.Env{Console: a.Console, Names: a.Names, Clock: a.Clock} }

// SetUpAt sets up a run on the project that rest names, with the backlog that the flags have chosen. The caller closes the set-up.
func (a *App) SetUpAt(ctx context.Context, rest []string, flags *pflag.FlagSet) (*run.Setup, error) {
	p, err := project.FindInRepo(ctx, folderIn(rest))
	if err != nil {
		return nil, err
	}
	p.ChooseTasks(a.tasks)
	return a.setUpForTasks(p, flags)
}

// setUpForTasks sets up a run on tasks, with the user's settings, the project's settings and the flags.
func (a *App) setUpForTasks(p *project.Project, flags *pflag.FlagSet) (*run.Setup, error) {
	set := settings.Defaults()
	if err := a.LoadUserSettings(set, flags); err != nil {
		return nil, err
	}
	return a.setUp(p, set, flags, agents.Tasks)
}

// setUp applies the project's settings and then the flags to set, and sets up a run with the result.
func (a *App) setUp(p *project.Project, set *settings.Settings, flags *pflag.FlagSet, work agents.Work) (*run.Setup, error) {
	if err := errors.Join(p.LoadSettings(set, a.Warn), set.ApplyFlags(flags)); err != nil {
		return nil, exit.Refuse(err)
	}
	return run.NewSetup(a.Env(), p, set, work), nil
}

// LoadUserSettings applies the settings file in the user's home folder to s.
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

// AddSettingFlags defines the flags with the given names, from the table of settings.
func AddSettingFlags(flags *pflag.FlagSet, names ...string) {
	var all pflag.FlagSet
	settings.AddFlags(&all, settings.Defaults())
	for _, name := range names {
		flags.AddFlag(all.Lookup(name))
	}
}
