package cli

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hench/internal/backlog"
	"hench/internal/core"
	"hench/internal/ui"
)

func (a *app) taskLogCommand() *cobra.Command {
	var (
		entry  backlog.LogEntry
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "log [ID] [folder]",
		Short: "Show the execution log, or add to it",
		Long: `  hench task log 7c1e0a52 --event decision --detail "Kept the old endpoint"

Show the backlog's execution log, oldest first, for one item or for all.
With --event, add an entry instead.`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			use := readBacklog
			if cmd.Flags().Changed("event") || cmd.Flags().Changed("detail") {
				use = writeBacklog
			}
			ref, rest := splitLogArgs(args)
			b, v, err := a.openTasks(cmd.Context(), rest, use)
			if err != nil {
				return err
			}
			if use == readBacklog {
				return a.showTaskLog(b, v, ref, asJSON)
			}

			if entry, err = b.Note(ref, entry, inRun()); err != nil {
				return refuseRequest(err)
			}
			if asJSON {
				return a.printJSON(entry)
			}
			a.printf("%s", logLine(entry))
			return nil
		},
	}
	cmd.Flags().StringVar(&entry.Event, "event", "", "add an entry with this name")
	cmd.Flags().StringVar(&entry.Detail, "detail", "", "the text of the new entry")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// splitLogArgs takes a lone argument for the project's folder if it is one, and for an id otherwise.
func splitLogArgs(args []string) (ref string, rest []string) {
	if len(args) == 0 {
		return "", nil
	}
	if info, err := os.Stat(args[0]); len(args) == 1 && err == nil && info.IsDir() {
		return "", args
	}
	return args[0], args[1:]
}

func (a *app) showTaskLog(b *backlog.Backlog, v *backlog.View, ref string, asJSON bool) error {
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
			return refuse(err)
		}
	}
	if asJSON {
		return a.printJSON(neverNull(entries))
	}
	if len(entries) == 0 {
		a.notef("No entries.")
	}
	var lines strings.Builder
	for _, entry := range entries {
		lines.WriteString(logLine(entry))
	}
	a.printf("%s", &lines)
	return nil
}

func logLine(e backlog.LogEntry) string {
	columns := nonBlank[string]([]string{
		e.Time.Local().Format(time.DateTime), ui.OneLine(e.Event), ui.OneLine(string(e.ItemID)), ui.OneLine(e.Detail),
	})
	return strings.Join(columns, "  ") + "\n"
}
