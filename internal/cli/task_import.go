package cli

import (
	"fmt"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) taskImportCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "import PATH [folder]",
		Short: "Copy the tasks of a task file into hench's own store",
		Long: "The tasks go under one epic in .rex/, with their criteria, priorities and statuses. " +
			"Where the file's order says what must come first, the tasks get those dependencies. " +
			"The file stays as it is, and a second import adds only what is new.",
		Example: `  hench task import TODO.md`,
		Args:    cobra.RangeArgs(0, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && a.tasks == "" {
				a.tasks, args = args[0], args[1:]
			}
			if a.tasks == "" {
				return exit.Refusef("name the file to import\nUsage: %s", cmd.UseLine())
			}
			p, err := a.openProject(cmd.Context(), args)
			if err != nil {
				return err
			}
			_, from, err := p.ViewBacklog(project.ReadBacklog, a.Warn)
			if err != nil {
				return err
			}
			file := from.File()
			if file == nil {
				return exit.Refusef("%s is the Rex store itself\nName a task file of another tool.", a.tasks)
			}
			p.Tasks = p.Layout.Rex
			store, err := p.OpenBacklog(project.CreateBacklog)
			if err != nil {
				return err
			}
			imported, err := store.Import(from)
			if err != nil {
				return fmt.Errorf("%w\nWhat was copied stays, and the same command goes on from there.", err)
			}
			if asJSON {
				return a.PrintJSON(imported)
			}
			a.Printf("Imported %s (%d completed) from %s into %s.\n", ui.Plural(imported.Tasks, "task"), imported.Completed, file.Name, p.Layout.Rex)
			if imported.Skipped > 0 {
				a.Printf("Left %d from an earlier import as they are.\n", imported.Skipped)
			}
			a.Printf("Commands now use the Rex store, unless --tasks names a file.\n")
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the counts as JSON")
	return cmd
}
