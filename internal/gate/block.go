package gate

import (
	"slices"
	"strings"

	"hench/internal/gate/runner"
)

// blockHead and blockTail are the bytes that a block keeps of its start and its end.
// The end matters, since a test's log comes before its assertion.
const blockHead, blockTail = 900, 500

// block is a line that reports a problem, with the lines that explain it.
type block struct {
	excerpt
	list   *blocks // where it goes when it ends
	class  runner.Class
	shape  string // of the line that tells it from other blocks
	indent int
	taken  int // lines after the first, blank ones aside
	ended  bool
}

func openBlock(list *blocks, before []line, first line, c runner.Class) *block {
	b := &block{list: list, class: c, shape: shapeOf(first.text), indent: indentOf(first.text)}
	for _, l := range before {
		// Long lines of context are skipped, so that the line which reports the problem still fits.
		if l.size() < blockHead/6 {
			b.keep(l)
		}
	}
	b.keep(first)
	return b
}

// take reports whether a line belongs to the block, and keeps it if so.
func (b *block) take(l line, c runner.Class) bool {
	if b.ended || !b.reaches(l.text, c) {
		return false
	}
	if l.text != "" {
		b.taken++
	}
	b.keep(l)
	return true
}

func (b *block) reaches(text string, c runner.Class) bool {
	if text == "" {
		return true
	}
	switch b.class.Extent {
	case runner.Indented:
		return indentOf(text) > b.indent
	case runner.Traceback:
		// All tracebacks start with the same line, so the last line gives the block's shape.
		b.ended = indentOf(text) <= b.indent
		if b.ended {
			b.shape = shapeOf(text)
		}
		return true
	case runner.PytestErrors:
		b.ended = text != "E" && !strings.HasPrefix(text, "E ")
		return !b.ended || c.Role == runner.Noise || c.Role == runner.Suspect || c.Role == runner.Assertion
	default:
		if b.taken >= b.class.After {
			return false
		}
		explains := c.Role == runner.Assertion && (b.class.Role == runner.Failure || b.class.Role == runner.Cause)
		if explains && c.Extent == runner.Traceback {
			b.class.Extent = runner.Traceback
			b.indent = indentOf(text)
		}
		return explains || c.Role == runner.Noise || c.Role == runner.Suspect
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
	lines []line
	size  int
	spent map[string]int // bytes, by shape
}

// wants reports whether there is room for a block of a shape.
// Each shape has its own limit, so that a message which repeats cannot crowd out the others.
func (b *blocks) wants(shape string) bool {
	const share = 600
	return b.size < causesLimit && b.spent[shape] < share
}

func (b *blocks) add(ended *block) {
	// A block that only names a failure is dropped, since the list of failures has that name.
	bare := ended.class.Role == runner.Failure && ended.taken == 0 && ended.class.Before == 0
	if bare || !b.wants(ended.shape) {
		return
	}
	if b.spent == nil {
		b.spent = map[string]int{}
	}
	b.spent[ended.shape] += ended.headSize + ended.tailSize
	b.addLines(ended.lines())
}

func (b *blocks) addLines(lines []line) {
	if b.size >= causesLimit {
		return
	}
	for _, l := range lines {
		b.lines = append(b.lines, l)
		b.size += l.size()
	}
}

// with returns the list's lines, followed by those of the open block if that will join this list.
func (b *blocks) with(open *block) []line {
	if open == nil || open.list != b {
		return b.lines
	}
	return slices.Concat(b.lines, open.lines())
}

// shapeOf returns a line without the characters that vary between repeats of a message: digits and hexadecimal letters.
func shapeOf(text string) string {
	shape := make([]byte, 0, len(text))
	for i := range len(text) {
		if c := text[i]; (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			shape = append(shape, c)
		}
	}
	return string(shape)
}
