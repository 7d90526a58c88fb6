package gate

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// line is a line of clean output. Numbers start at 1.
type line struct {
	number int
	text   string
}

func (l line) size() int { return len(l.text) + 1 }

// partialLine collects a line from its pieces. Of a very long one it keeps both ends.
type partialLine struct {
	head, tail []byte
	size       int
}

const partialHead, partialTail = 2 * digestLimit, 1024

func (p *partialLine) add(piece []byte) {
	p.size += len(piece)
	n := min(len(piece), partialHead-len(p.head))
	p.head = append(p.head, piece[:n]...)
	piece = piece[n:]
	p.tail = append(p.tail, piece[max(0, len(piece)-partialTail):]...)
	p.tail = slices.Delete(p.tail, 0, max(0, len(p.tail)-partialTail))
}

func (p *partialLine) reset() { *p = partialLine{head: p.head[:0], tail: p.tail[:0]} }

func (p *partialLine) text() string {
	if p.size > len(p.head)+len(p.tail) {
		// The terminator ends any escape sequence that the cut left open.
		return clean(string(p.head) + "\x1b\\" + ellipsis + string(p.tail))
	}
	return clean(string(p.head) + string(p.tail))
}

const ellipsis = "…"

// clean returns what a terminal would be left showing of a line, as valid UTF-8.
func clean(raw string) string {
	if isPlain(raw) {
		return strings.TrimRight(raw, " \t")
	}
	for raw != "" {
		start := strings.LastIndexByte(raw, '\r')
		text := ansi.Strip(strings.ToValidUTF8(raw[start+1:], "\ufffd"))
		text = strings.TrimRight(strings.Map(dropControl, text), " \t")
		if text != "" {
			return text
		}
		raw = raw[:max(start, 0)]
	}
	return ""
}

func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; (c < ' ' || c > '~') && c != '\t' {
			return false
		}
	}
	return true
}

func dropControl(r rune) rune {
	if r != '\t' && unicode.IsControl(r) {
		return -1
	}
	return r
}

// clip shortens a long line from its middle.
func clip(text string) string {
	const head, tail = 280, 120
	if len(text) <= head+tail+len(ellipsis) {
		return text
	}
	end, start := head, len(text)-tail
	for !utf8.RuneStart(text[end]) {
		end--
	}
	for !utf8.RuneStart(text[start]) {
		start++
	}
	return text[:end] + ellipsis + text[start:]
}

func indentOf(text string) int {
	n := 0
	for n < len(text) && (text[n] == ' ' || text[n] == '\t') {
		n++
	}
	return n
}

// excerpt keeps the first and the last lines that it is given, within a size for each.
type excerpt struct {
	head, tail         []line
	headSize, tailSize int
	headFull           bool
}

func (e *excerpt) add(l line, headLimit, tailLimit int) {
	e.headFull = e.headFull || e.headSize+l.size() > headLimit
	if !e.headFull {
		e.head = append(e.head, l)
		e.headSize += l.size()
		return
	}
	e.tail = append(e.tail, l)
	e.tailSize += l.size()
	for e.tailSize > tailLimit {
		e.tail, e.tailSize = e.tail[1:], e.tailSize-e.tail[0].size()
	}
}

func (e *excerpt) lines() []line { return slices.Concat(e.head, e.tail) }

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
