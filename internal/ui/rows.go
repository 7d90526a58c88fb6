package ui

import (
	"fmt"
	"strings"
)

// maxRows bounds each list in a summary.
const maxRows = 20

// Row is a labelled line, or several, of a summary.
type Row struct {
	Label string
	Lines []string
}

// Line is a row of one formatted text.
func Line(label, format string, args ...any) Row {
	return Row{label, []string{fmt.Sprintf(format, args...)}}
}

// Rows lays out rows in two columns, leaving out those with no lines.
func Rows(rows []Row) string {
	var text strings.Builder
	for _, row := range rows {
		for _, line := range row.Lines {
			for part := range strings.SplitSeq(Safe(line), "\n") {
				text.WriteString(strings.TrimRight(fmt.Sprintf("  %-12s %s", row.Label, part), " ") + "\n")
				row.Label = ""
			}
		}
	}
	return text.String()
}

func bounded[T any](items []T, line func(T) string) []string {
	var lines []string
	for _, item := range items[:min(len(items), maxRows)] {
		lines = append(lines, line(item))
	}
	if len(items) > maxRows {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-maxRows))
	}
	return lines
}
