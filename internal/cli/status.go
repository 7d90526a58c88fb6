package cli

import (
	"strings"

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

func (a *app) showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show ID [folder]",
		Short:   "Show one attempt",
		Example: "  hench show 3f2a      # any start of an id that `hench status` lists",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := a.openRepoProject(cmd.Context(), args[1:])
			if err != nil {
				return err
			}
			ids, err := p.records().Match(strings.ToLower(args[0]))
			switch {
			case err != nil:
				return err
			case len(ids) == 0:
				return refusef("no attempt's id starts with %q\n`hench status` lists them; for a task, use `hench task show`.", args[0])
			case len(ids) > 1:
				return refusef("%q starts %d ids, such as %s and %s; give more of it", args[0], len(ids), ids[0], ids[1])
			}
			record, err := p.records().Load(ids[0])
			if err != nil {
				return err
			}
			if p.markIfDead(record); asJSON {
				return a.printJSON(record)
			}
			p.records().Relink(record.ID)
			text := ui.Record(record, p.layout.Runs()+"/"+record.ID)
			if record.IsLegacy() { // it has no folder of files, which the last row lists
				text = text[:strings.LastIndex(text, "\n  files ")+1] + ui.Rows([]ui.Row{{Label: "written by", Lines: []string{"n-dx, in " + p.layout.Runs()}}})
			}
			a.printf("%s", text)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the record as JSON")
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
