package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"hench/internal/ui"
)

func (a *app) taskImportCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "import PATH [folder]",
		Short: "Copy the tasks of a task file into the Rex store",
		Long: `  hench task import TODO.md

Copy the tasks of a task file into the Rex store, under one epic, with their
criteria, priorities and statuses. Where the file's order says what must come
first, that becomes dependencies. The file stays as it is, and importing it
again adds only what is new.`,
		Args: cobra.RangeArgs(0, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && a.tasks == "" {
				a.tasks, args = args[0], args[1:]
			}
			if a.tasks == "" {
				return refusef("name the file to import\nUsage: %s", cmd.UseLine())
			}
			p, err := a.openProject(cmd.Context(), args)
			if err != nil {
				return err
			}
			_, from, err := a.viewBacklog(p, readBacklog)
			if err != nil {
				return err
			}
			file := from.File()
			if file == nil {
				return refusef("%s is the Rex store itself\nName a task file of another tool.", a.tasks)
			}
			p.tasks = p.layout.Rex
			store, err := p.openBacklog(createBacklog)
			if err != nil {
				return err
			}
			imported, err := store.Import(from)
			if err != nil {
				return fmt.Errorf("%w\nWhat was copied stays, and the same command goes on from there.", err)
			}
			if asJSON {
				return a.printJSON(imported)
			}
			a.printf("Imported %s (%d completed) from %s into %s.\n", ui.Plural(imported.Tasks, "task"), imported.Completed, file.Name, p.layout.Rex)
			if imported.Skipped > 0 {
				a.printf("Left %d from an earlier import as they are.\n", imported.Skipped)
			}
			a.printf("Commands now use the Rex store, unless --tasks names a file.\n")
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the counts as JSON")
	return cmd
}
