package screen

import (
	"slices"
	"strings"
	"time"

	"hench/internal/journal"
)

const (
	maxWidth   = 100 // longer lines are hard to read
	roomyWidth = 56  // below it, margins and labels shrink
)

// rank orders lines for a terminal that is too short. The highest rank is
// dropped first.
type rank int

const (
	vital rank = iota
	major
	useful
	spacing
	detail
	extra
)

type line struct {
	text string
	rank rank
	// wrapped says that the line continues the text of the line above.
	wrapped bool
}

// frame draws the parts of one picture of a run, each as lines no wider than width.
type frame struct {
	*run
	now   time.Time
	width int
	// pane is the height of the part under the phase. It is fixed, so that what follows stays still.
	pane   int
	height int
}

// render draws a run in a column, with the foot on the last row.
func render(r *run, now time.Time, width, height int) string {
	if width <= 0 || height <= 0 {
		return ""
	}
	margin := 2
	if width < roomyWidth {
		margin = 1
	}
	f := frame{run: r, now: now, width: max(min(width-2*margin, maxWidth), 1), pane: min(max(height/6, 3), journal.MaxActions), height: height}
	gap := []line{{rank: spacing}}
	lines := fit(slices.Concat(
		[]line{{rank: extra}}, f.head(), f.subject(), gap,
		f.status(), gap,
		f.figures(), gap,
		f.needs(), f.messages(), f.commits(),
		[]line{{rank: detail}, {text: f.foot(), rank: vital}},
	), height)

	rows, indent := make([]string, height), strings.Repeat(" ", (width-f.width)/2)
	for i, l := range lines {
		if i > 0 && i == len(lines)-1 {
			i = height - 1
		}
		if l.text != "" {
			rows[i] = indent + cut(l.text, f.width)
		}
	}
	return strings.Join(rows, "\n")
}

// fit drops lines by rank, from the bottom up, until they fit the height.
func fit(lines []line, height int) []line {
	for r := extra; r >= vital; r-- {
		for i := len(lines) - 1; i >= 0 && len(lines) > height; i-- {
			if lines[i].rank == r {
				if lines[i].wrapped {
					lines[i-1].text += "…"
				}
				lines = slices.Delete(lines, i, i+1)
			}
		}
	}
	return lines
}

// block turns the wrapped lines of one text into screen lines. All but the
// first have the rank detail.
func block(texts []string, s style, first rank) []line {
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i] = line{text: s.paint(text), rank: first, wrapped: i > 0}
		first = detail
	}
	return lines
}

func (f frame) labelWidth() int {
	if f.width < roomyWidth {
		return 9
	}
	return 11
}

// valueWidth is the room beside a label.
func (f frame) valueWidth() int { return f.width - f.labelWidth() }

// labelled sets lines beside a label.
func (f frame) labelled(label string, s style, lines ...line) []line {
	for i := range lines {
		lines[i].text = s.paint(label) + strings.Repeat(" ", f.labelWidth()-len(label)) + lines[i].text
		label = ""
	}
	return lines
}
