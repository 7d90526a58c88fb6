package cli

import (
	"strings"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/core"

	"github.com/spf13/cobra"
)

func (a *App) taskAddCommand() *cobra.Command {
	var (
		fields taskFields
		parent string
		level  backlog.Level
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "add TITLE [folder]",
		Short: "Add a task, and print its id",
		Long: "If the project has no backlog, this makes one. Tasks do not run in the order in which you add them, except in a task file. " +
			"Use --blocked-by or --priority where the order matters.",
		Example: `  hench task add "Reject expired coupons" --criteria "An expired code gives a 410"`,
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			task := fields.task()
			task.Title = args[0]
			task.Level = level
			if strings.TrimSpace(task.Title) == "" {
				return exit.Refusef("a task needs a title\nUsage: %s", cmd.UseLine())
			}
			var err error
			if task.Run, err = givenRunBlock(cmd.Flags()); err != nil {
				return err
			}
			b, _, err := a.openTasks(cmd.Context(), args[1:], project.CreateBacklog)
			if err != nil {
				return err
			}
			id, err := b.Add(parent, task)
			if err != nil {
				return refuseRequest(err)
			}
			return a.printAdded(b, id, asJSON)
		},
	}
	fields.register(cmd.Flags())
	addRunBlockFlag(cmd.Flags())
	cmd.Flags().StringVar(&parent, "parent", "", "`id` of the epic, feature or task that it belongs to")
	taskWordFlag(cmd.Flags(), &level, "level", backlog.Levels())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the task as JSON")
	return cmd
}

func (a *App) printAdded(b *backlog.Backlog, id core.ItemID, asJSON bool) error {
	if !asJSON {
		a.Printf("%s\n", id)
	}
	if !asJSON && b.Relay == nil {
		return nil
	}
	v, added, err := b.Find(string(id))
	if err != nil {
		return err
	}
	if v.AwaitsAcceptance(added) {
		a.Notef("%s", backlog.FiledNotice)
	}
	if !asJSON {
		return nil
	}
	return a.PrintJSON(summarizeTask(v, added))
}
