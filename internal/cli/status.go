package cli

import (
	"github.com/spf13/cobra"

	"hench/internal/core"
	"hench/internal/fleet"
	"hench/internal/journal"
	"hench/internal/proc"
	"hench/internal/ui"
)

func (a *app) statusCommand() *cobra.Command {
	var last int
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status [folder]",
		Short:   "List the latest attempts",
		Example: "  hench status --last 30",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if last < 1 {
				return refusef("--last must be 1 or more")
			}
			p, err := a.openRepoProject(cmd.Context(), args)
			if err != nil {
				return err
			}
			records, err := p.records().Latest(last, a.warn)
			if err != nil {
				return err
			}
			for _, record := range records {
				p.markIfDead(record)
			}
			if fleet.Uncollected(p.fleetDir()) {
				a.notef("A fleet's attempt is listed once its agent has ended, and `hench-fleet run` or `hench-fleet attach` has heard of that.")
			}
			switch {
			case asJSON:
				return a.printJSON(records)
			case len(records) == 0:
				a.printf("No runs yet. Start one with `hench run`.\n")
			default:
				p.records().Relink(records[0].ID)
				a.printf("%s", ui.RecordTable(records))
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&last, "last", 10, "how many to list")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the records as JSON")
	return cmd
}

// markIfDead shows an attempt whose hench has crashed as cut short. The next command in its checkout puts that on disk.
func (p *project) markIfDead(record *journal.Record) {
	if record.Worker != "" && fleet.Uncollected(p.fleetDir()) { // it goes on without the process that follows it
		return
	}
	if record.Status == journal.Running && !record.IsLegacy() && !proc.Alive(record.PID) {
		record.Status, record.Outcome = journal.Cancelled, core.Interrupted
	}
}
