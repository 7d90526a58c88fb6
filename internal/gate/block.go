package gate

import (
	"slices"
	"strings"
)

// extent says which of the lines after a block's first belong to it.
type extent int

const (
	noBlock      extent = iota
	indented            // those indented deeper
	traceback           // the same, and the line that ends them
	pytestErrors        // those marked "E", and the location that ends them
	following           // the next few, unless they say something else
)

// A block keeps its end as well as its start, since a test's log comes before its assertion.
const blockHead, blockTail = 900, 500

// block is a line that reports a problem, with the lines that explain it.
type block struct {
	excerpt
	list   *blocks // where it goes when it ends
	class  class
	indent int
	taken  int // lines after the first, blank ones aside
	ended  bool
}

func openBlock(list *blocks, before []line, first line, c class) *block {
	b := &block{list: list, class: c, indent: indentOf(first.text)}
	for _, l := range before {
		// The line that matters must still fit.
		if l.size() < blockHead/6 {
			b.keep(l)
		}
	}
	b.keep(first)
	return b
}

// take reports whether a line belongs to the block, and keeps it if so.
func (b *block) take(l line, c class) bool {
	if b.ended || !b.reaches(l.text, c) {
		return false
	}
	if l.text != "" {
		b.taken++
	}
	b.keep(l)
	return true
}

func (b *block) reaches(text string, c class) bool {
	if text == "" {
		return true
	}
	switch b.class.extent {
	case indented:
		return indentOf(text) > b.indent
	case traceback:
		b.ended = indentOf(text) <= b.indent
		return true
	case pytestErrors:
		b.ended = text != "E" && !strings.HasPrefix(text, "E ")
		return !b.ended || c.role == noise || c.role == suspect || strings.HasSuffix(text, "Error")
	default:
		return b.taken < b.class.after && (c.role == noise || c.role == suspect)
	}
}

func (b *block) keep(l line) {
	runtimeFrame := strings.Contains(l.text, "node:internal/") || strings.Contains(l.text, "node:async_hooks") ||
		strings.Contains(l.text, " at /rustc/")
	if !runtimeFrame {
		b.add(l, blockHead, blockTail)
	}
}

// blocks holds the first blocks of one rank.
type blocks struct {
	lines  []line
	size   int
	shapes map[string]int
}

// admits reports whether a block that starts with this line is wanted.
// Only a few may start alike, so that one message in a loop leaves room for others.
func (b *blocks) admits(first string) bool {
	const alike, maxShapes = 3, 1000
	if b.size >= causesLimit {
		return false
	}
	shape := shapeOf(first)
	if b.shapes[shape] >= alike {
		return false
	}
	if b.shapes == nil || len(b.shapes) >= maxShapes {
		b.shapes = map[string]int{}
	}
	b.shapes[shape]++
	return true
}

func (b *blocks) add(ended *block) {
	// A failure's name with nothing under it is in the list of failures.
	if ended.taken > 0 || ended.class.role != failure || ended.class.before > 0 {
		b.addLines(ended.lines())
	}
}

func (b *blocks) addLines(lines []line) {
	if b.size >= causesLimit {
		return
	}
	for _, l := range lines {
		b.lines, b.size = append(b.lines, l), b.size+l.size()
	}
}

// with returns the lines, and those of the open block if it is bound for this list.
func (b *blocks) with(open *block) []line {
	if open == nil || open.list != b {
		return b.lines
	}
	return slices.Concat(b.lines, open.lines())
}

// shapeOf drops what varies between repeats of a message: digits, and the letters of hexadecimal ids.
func shapeOf(text string) string {
	shape := make([]byte, 0, len(text))
	for i := range len(text) {
		if c := text[i]; (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			shape = append(shape, c)
		}
	}
	return string(shape)
}
