package cli

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"hench/internal/app/exit"
	"hench/internal/app/project"
	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/ui"

	"github.com/spf13/cobra"
)

func (a *App) taskLogCommand() *cobra.Command {
	var (
		entry  backlog.LogEntry
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "log [ID] [folder]",
		Short: "Show the backlog's log, or add to it",
		Long: "The log has an entry for each edit, failure and completion, oldest first. With an ID, only that item's entries are shown. " +
			"With --event, an entry is added instead. If the id is also the name of a folder, put a dot after it as the project's folder.",
		Example: `  hench task log 7c1e0a52 --event decision --detail "Kept the old endpoint"`,
		Args:    cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			use := project.ReadBacklog
			if cmd.Flags().Changed("event") || cmd.Flags().Changed("detail") {
				use = project.WriteBacklog
			}
			ref, rest := splitLogArgs(args)
			b, v, err := a.openTasks(cmd.Context(), rest, use)
			if err != nil {
				return err
			}
			if use == project.ReadBacklog {
				return a.showTaskLog(b, v, ref, asJSON)
			}

			if entry, err = b.Note(ref, entry, inRun()); err != nil {
				return refuseRequest(err)
			}
			if asJSON {
				return a.PrintJSON(entry)
			}
			a.Printf("%s", logLine(entry))
			return nil
		},
	}
	cmd.Flags().StringVar(&entry.Event, "event", "", "add an entry with this name")
	cmd.Flags().StringVar(&entry.Detail, "detail", "", "the text of the new entry")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// splitLogArgs separates the id from the project's folder. A lone argument is the folder if such a folder exists, and the id otherwise.
func splitLogArgs(args []string) (ref string, rest []string) {
	if len(args) == 0 {
		return "", nil
	}
	if info, err := os.Stat(args[0]); len(args) == 1 && err == nil && info.IsDir() {
		return "", args
	}
	return args[0], args[1:]
}

func (a *App) showTaskLog(b *backlog.Backlog, v *backlog.View, ref string, asJSON bool) error {
	entries, err := b.Store.ReadLog()
	if err != nil {
		return err
	}
	if ref != "" {
		id := core.ItemID(ref) // a deleted item's entries are found by its whole id
		t, err := v.Find(ref)
		if err == nil {
			id = t.ID
		}
		entries = slices.DeleteFunc(entries, func(e backlog.LogEntry) bool { return e.ItemID != id })
		if err != nil && (len(entries) == 0 || !errors.Is(err, backlog.ErrNoTask)) {
			return exit.Refuse(err)
		}
	}
	if asJSON {
		return a.PrintJSON(neverNull(entries))
	}
	if len(entries) == 0 {
		a.Notef("No entries.")
	}
	var lines strings.Builder
	for _, entry := range entries {
		lines.WriteString(logLine(entry))
	}
	a.Printf("%s", &lines)
	return nil
}

func logLine(e backlog.LogEntry) string {
	columns := nonBlank[string]([]string{
		e.Time.Local().Format(time.DateTime), ui.OneLine(e.Event), ui.OneLine(string(e.ItemID)), ui.OneLine(e.Detail),
	})
	return strings.Join(columns, "  ") + "\n"
}
