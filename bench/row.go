package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// row is one measurement. Lower is better, unless it has a floor.
type row struct {
	name    string
	value   float64
	limit   float64 // the most that meets the target; 0 for no target
	floor   float64 // the least that meets the target
	unit    unit
	note    string // shown beside the value
	skipped string // why there is no value
}

func (r row) missed() bool {
	return r.skipped == "" && (r.limit > 0 && r.value > r.limit || r.value < r.floor)
}

func (r row) cells() []string {
	measured, target, result := r.unit.format(r.value), "none", ""
	if r.note != "" {
		measured += " (" + r.note + ")"
	}
	if r.limit > 0 {
		target = fmt.Sprintf("≤ %g%s", r.limit, r.unit.suffix)
		result = "met"
	} else if r.floor > 0 {
		target = fmt.Sprintf("≥ %g%s", r.floor, r.unit.suffix)
		result = "met"
	}
	switch {
	case r.skipped != "":
		measured, result = r.skipped, "not measured"
	case r.missed():
		result = "**missed**"
	}
	return []string{r.name, measured, target, result}
}

// table renders rows as Markdown.
func table(rows []row) string {
	var s strings.Builder
	s.WriteString("| Row | Measured | Target | Result |\n|---|---|---|---|\n")
	for _, r := range rows {
		fmt.Fprintf(&s, "| %s |\n", strings.Join(r.cells(), " | "))
	}
	return s.String()
}

type unit struct {
	suffix   string
	decimals int
}

var (
	ms        = unit{" ms", 1}
	seconds   = unit{" s", 1}
	whole     = unit{"", 0}
	megabytes = unit{" MB", 1}
	kilobytes = unit{" KB", 1}
	percent   = unit{"%", 2}
	count     = unit{"", 1}
	factor    = unit{"×", 2}
)

func (u unit) format(value float64) string {
	return fmt.Sprintf("%.*f%s", u.decimals, value, u.suffix)
}

// median needs at least one sample.
func median[N time.Duration | float64](samples []N) N {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
