package cli

import (
	"context"
	"errors"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/core"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *App) taskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "task",
		Short: "Add, list and edit the tasks of the backlog",
		Long: `  hench task add "Reject expired coupons" --priority high
  hench task list

Add, list and edit the tasks of the project's backlog. Wherever an id is asked
for, its start is enough.

The backlog is the Rex store, or a task file that --tasks names: a Markdown
checklist (plain, Spec Kit, Kiro or OpenSpec), a ralphex plan, a list in JSON or
YAML (prd.json, feature_list.json, tasks.json), a Backlog.md folder or Beads.
With no Rex store, one such file in its usual place is found without the flag.`,
	}
	cmd.AddCommand(a.taskAddCommand(), a.taskListCommand(), a.taskNextCommand(),
		a.taskShowCommand(), a.taskUpdateCommand(), a.taskLogCommand(), a.taskImportCommand())
	a.addBacklogFlags(cmd, cmd.PersistentFlags())
	cmd.DisableFlagsInUseLine = true // they are its subcommands'
	return cmd
}

// openTasks opens and reads the backlog of the project that rest names, and warns of its problems.
func (a *App) openTasks(ctx context.Context, rest []string, use project.BacklogUse) (*backlog.Backlog, *backlog.View, error) {
	p, err := a.openProject(ctx, rest)
	if err != nil {
		return nil, nil, err
	}
	if core.LabelOf(p.Tasks) == "" || inRun() {
		return p.ViewBacklog(use, a.Warn)
	}
	b, err := p.OpenBacklog(use)
	if err != nil {
		return nil, nil, err
	}
	set, err := a.settingsInForce(p, &pflag.FlagSet{})
	if err != nil {
		return nil, nil, err
	}
	if err := p.LookAtForge(ctx, b, set, a.Tell); err != nil {
		return nil, nil, exit.Refuse(err)
	}
	v, err := b.View()
	return b, v, exit.Refuse(err)
}

// refuseRequest gives a request that broke one of the backlog's rules the exit code of wrong usage.
func refuseRequest(err error) error {
	if _, broke := errors.AsType[*backlog.RequestError](err); broke {
		return exit.Refuse(err)
	}
	return err
}
