package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/core"

	"github.com/spf13/cobra"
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

// openProject finds the project that rest names, and recovers any run that has crashed there.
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
	flags.StringVar(&a.tasks, "tasks", "", "use the task file at this `path` as the backlog")
}

// addBacklogFlags is addTasksFlag for a command that can also work on a forge's issues.
func (a *App) addBacklogFlags(cmd *cobra.Command, flags *pflag.FlagSet) {
	a.addTasksFlag(flags)
	flags.BoolFunc("issues", "use the repo's open issues that have the label hench as the backlog", func(value string) error {
		on, err := strconv.ParseBool(value)
		if on {
			a.tasks = cmp.Or(a.tasks, core.IssuesWith(core.DefaultLabel))
		}
		return err
	})
	flags.Func("label", "use the open issues that have this `label` as the backlog", func(label string) error {
		if strings.TrimSpace(label) == "" {
			return errors.New("name a label")
		}
		a.tasks = core.IssuesWith(label)
		return nil
	})
	cmd.MarkFlagsMutuallyExclusive("tasks", "issues")
	cmd.MarkFlagsMutuallyExclusive("tasks", "label")
}

// inRun reports whether the command was given by a run's agent, gate or hook.
func inRun() bool { return os.Getenv("HENCH_RUN_ID") != "" }

// RefuseAgent refuses a command that a run's agent, gate or hook has given, so that an agent cannot change the rules that it works under.
// The error names what as the thing that must not change.
func RefuseAgent(what string) error {
	if !inRun() {
		return nil
	}
	return exit.Refusef("an agent in a run cannot change %s\nSay in your summary what should change.", what)
}
