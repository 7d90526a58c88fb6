package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"hench/internal/ui"
)

// printf writes a result to standard output, with any control characters in it made harmless.
func (a *app) printf(format string, args ...any) {
	_, _ = fmt.Fprint(a.stdout, ui.Safe(fmt.Sprintf(format, args...)))
}

// notef writes a line of progress to standard error.
func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, ui.Safe(fmt.Sprintf(format, args...)))
}

// warn writes a warning to standard error.
func (a *app) warn(text string) { a.notef("warning: %s", text) }

// printJSON writes a result to standard output as one JSON value.
func (a *app) printJSON(value any) error {
	enc := json.NewEncoder(a.stdout)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(value)
}

// neverNull makes an empty list print as [].
func neverNull[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// printTable writes rows of cells to standard output, in columns.
func (a *app) printTable(rows [][]string) error {
	out := bufio.NewWriter(a.stdout) // a table writes each cell and each gap by itself
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		fmt.Fprintln(table, ui.Safe(strings.Join(cells, "\t")))
	}
	return cmp.Or(table.Flush(), out.Flush())
}

// tell writes a line of progress that needs no formatting.
func (a *app) tell(text string) { a.notef("%s", text) }

// tellNothingReady says why the open tasks wait.
func (a *app) tellNothingReady(waiting []string) {
	a.tell("No task is ready.")
	for _, reason := range waiting {
		a.tell("  " + reason)
	}
}
