package cli

import (
	"context"
	"os"

	"hench/internal/app/exit"
	"hench/internal/app/project"

	"github.com/spf13/pflag"
)

// folderIn returns the project's folder from rest, which holds what is left of a command's arguments:
// nothing, or the trailing project folder.
func folderIn(rest []string) string {
	if len(rest) == 0 {
		return "."
	}
	return rest[0]
}

// openProject finds the project that rest names, and puts right what a crash has left there.
func (a *App) openProject(ctx context.Context, rest []string) (*project.Project, error) {
	return project.Open(ctx, folderIn(rest), a.tasks, a.Console)
}

// openRepoProject is openProject for the commands that cannot do without git.
func (a *App) openRepoProject(ctx context.Context, rest []string) (*project.Project, error) {
	p, err := a.openProject(ctx, rest)
	if err != nil {
		return nil, err
	}
	return p, p.RequireRepo()
}

func (a *App) addTasksFlag(flags *pflag.FlagSet) {
	flags.StringVar(&a.tasks, "tasks", "", "work on the task file at this `path`, in any format that hench reads")
}

// inRun reports whether the command was given by a run's agent, gate or hook.
func inRun() bool { return os.Getenv("HENCH_RUN_ID") != "" }

// RefuseAgent keeps an agent from loosening the terms of its next run.
func RefuseAgent(what string) error {
	if !inRun() {
		return nil
	}
	return exit.Refusef("an agent in a run cannot change %s\nSay in your summary what should change.", what)
}
