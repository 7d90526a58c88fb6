package cli

import (
	"strings"

	"hench/internal/app/exit"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show ID [folder]",
		Short:   "Show one attempt, and its conversation",
		Long:    "This prints the attempt's record, and then what the agent said and which tools it called.",
		Example: "  hench show 3f2a      # any start of an id that `hench status` lists",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.openRepoProject(cmd.Context(), args[1:])
			if err != nil {
				return err
			}
			ids, err := p.Records().Match(strings.ToLower(args[0]))
			switch {
			case err != nil:
				return err
			case len(ids) == 0:
				return exit.Refusef("no attempt's id starts with %q\n`hench status` lists them; for a task, use `hench task show`.", args[0])
			case len(ids) > 1:
				return exit.Refusef("%q starts %d ids, such as %s and %s; give more of it", args[0], len(ids), ids[0], ids[1])
			}
			record, err := p.Records().Load(ids[0])
			if err != nil {
				return err
			}
			p.MarkIfDead(record)
			if asJSON {
				return a.PrintJSON(record)
			}
			p.Records().Relink(record.ID)
			a.Printf("%s", ui.Record(record, p.Layout.Runs()))
			return ui.WriteConversations(a.Out, p.Records(), record)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the record as JSON")
	return cmd
}
