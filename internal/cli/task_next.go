package cli

import (
	"hench/internal/app/project"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) taskNextCommand() *cobra.Command {
	var (
		scope  taskScope
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:     "next [folder]",
		Short:   "Show the task that a run would take next",
		Long:    "If no task is ready, this says why the open tasks wait, and exits with 0.",
		Example: `  hench task next --epic "Checkout"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, v, err := a.openTasks(cmd.Context(), args, project.ReadBacklog)
			if err != nil {
				return err
			}
			filter, err := scope.filter(v)
			if err != nil {
				return err
			}
			switch t := v.Next(filter); {
			case t == nil && asJSON:
				return a.PrintJSON(nil)
			case t == nil:
				a.tellNothingReady(v.Waiting(filter))
			case asJSON:
				return a.PrintJSON(summarizeTask(v, t))
			default:
				a.Printf("%s  %s\n", ui.OneLine(v.ShortID(t)), ui.OneLine(t.Title))
			}
			return nil
		},
	}
	scope.register(cmd.Flags())
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the task as JSON, or null")
	return cmd
}
