package cli

import (
	"hench/internal/app/exit"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) statusCommand() *cobra.Command {
	var last int
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status [folder]",
		Short:   "List the latest attempts",
		Long:    "Each line is one try at a task or a step, with its outcome. `hench show ID` has more about each.",
		Example: "  hench status --last 30",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if last < 1 {
				return exit.Refusef("--last must be 1 or more")
			}
			p, err := a.openRepoProject(cmd.Context(), args)
			if err != nil {
				return err
			}
			records, err := p.Records().Latest(last, a.Warn)
			if err != nil {
				return err
			}
			for _, record := range records {
				p.MarkIfDead(record)
			}
			if p.FleetUncollected() {
				a.Notef("A fleet's attempt is listed once its agent has ended, and `hench-fleet run` or `hench-fleet attach` has heard of that.")
			}
			switch {
			case asJSON:
				return a.PrintJSON(records)
			case len(records) == 0:
				a.Printf("No runs yet. Start one with `hench run`.\n")
			default:
				p.Records().Relink(records[0].ID)
				a.Printf("%s", ui.RecordTable(records))
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&last, "last", 10, "list this many attempts")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the records as JSON")
	return cmd
}
