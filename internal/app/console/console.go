// Package console holds a command's standard streams, and asks the user questions on them.
package console

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"hench/internal/ui"
)

// Console is a command's standard streams. Results go to Out, and progress and questions to Err.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
}

// Printf writes a result to standard output, with any control characters in it made harmless.
func (c *Console) Printf(format string, args ...any) {
	_, _ = fmt.Fprint(c.Out, ui.Safe(fmt.Sprintf(format, args...)))
}

// Notef writes a line of progress to standard error.
func (c *Console) Notef(format string, args ...any) {
	_, _ = fmt.Fprintln(c.Err, ui.Safe(fmt.Sprintf(format, args...)))
}

// Warn writes a warning to standard error.
func (c *Console) Warn(text string) { c.Notef("warning: %s", text) }

// Tell writes a line of progress that needs no formatting.
func (c *Console) Tell(text string) { c.Notef("%s", text) }

// PrintJSON writes a result to standard output as one JSON value.
func (c *Console) PrintJSON(value any) error {
	enc := json.NewEncoder(c.Out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(value)
}

// PrintTable writes rows of cells to standard output, in columns.
func (c *Console) PrintTable(rows [][]string) error {
	out := bufio.NewWriter(c.Out) // tabwriter makes a separate write for each cell and each gap
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		fmt.Fprintln(table, ui.Safe(strings.Join(cells, "\t")))
	}
	return cmp.Or(table.Flush(), out.Flush())
}
