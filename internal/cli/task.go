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
		Long: "The backlog is hench's own store in .rex/, a task file that you have already, or the repo's labelled issues. " +
			"Wherever a command takes an id, the start of the id is enough. " +
			"hench reads these task files: a Markdown checklist or plan (plain, Spec Kit, Kiro, OpenSpec or ralphex), a list in JSON or YAML (such as prd.json or tasks.json), a Backlog.md folder, and Beads.",
		Example: `  hench task add "Reject expired coupons" --priority high
  hench task list`,
	}
	add, update, log := a.taskAddCommand(), a.taskUpdateCommand(), a.taskLogCommand()
	cmd.AddCommand(add, a.taskListCommand(), a.taskNextCommand(), a.taskShowCommand(), update, log, a.taskImportCommand())
	a.addBacklogFlags(cmd, cmd.PersistentFlags())
	for _, sub := range []*cobra.Command{add, update, log} {
		HideFlags(sub, "issues", "label") // issues are edited on the forge, and have no log
	}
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
	v, err := p.View(b, a.Warn)
	return b, v, err
}

// refuseRequest gives a request that broke one of the backlog's rules the exit code of wrong usage.
func refuseRequest(err error) error {
	if _, broke := errors.AsType[*backlog.RequestError](err); broke {
		return exit.Refuse(err)
	}
	return err
}
