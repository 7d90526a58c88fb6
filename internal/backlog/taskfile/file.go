package taskfile

import (
	"cmp"
	"slices"
	"strings"

	"hench/internal/backlog"
)

const byteOrderMark = "\uFEFF"

// file is the text of one file at one moment.
type file struct {
	path string
	name string // the path that messages show
	text string

	lineStarts []int // made on first use
}

// span is a range of a file's bytes.
type span struct{ start, end int }

// splice replaces a span.
type splice struct {
	span
	text string
}

func insert(at int, text string) splice { return splice{span{at, at}, text} }

func (f *file) at(s span) string { return f.text[s.start:s.end] }

// start returns the offset at which the text begins, after any byte-order mark.
func (f *file) start() int { return len(f.text) - len(strings.TrimPrefix(f.text, byteOrderMark)) }

func (f *file) with(text string) *file { return &file{path: f.path, name: f.name, text: text} }

// spliced returns a copy of the file with the splices made. Splices at the same offset keep their order.
func (f *file) spliced(splices []splice) *file {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var text strings.Builder
	done := 0
	for _, s := range splices {
		text.WriteString(f.text[done:max(done, s.start)])
		text.WriteString(s.text)
		done = max(done, s.end)
	}
	text.WriteString(f.text[done:])
	return f.with(text.String())
}

// line returns the rest of the line at an offset, without its ending, and the offset of the next line.
func (f *file) line(at int) (line span, next int) {
	length := strings.IndexAny(f.text[at:], "\r\n")
	if length < 0 {
		return span{at, len(f.text)}, len(f.text)
	}
	end := at + length
	if strings.HasPrefix(f.text[end:], "\r\n") {
		return span{at, end}, end + 2
	}
	return span{at, end}, end + 1
}

func (f *file) lines() []int {
	if f.lineStarts == nil {
		for at := f.start(); at < len(f.text); _, at = f.line(at) {
			f.lineStarts = append(f.lineStarts, at)
		}
	}
	return f.lineStarts
}

func (f *file) place(offset int) backlog.Place {
	if offset <= f.start() {
		return backlog.Place{File: f.name, Line: 1}
	}
	line, _ := slices.BinarySearch(f.lines(), offset+1)
	return backlog.Place{File: f.name, Line: max(line, 1)}
}

// lineEnding returns the ending of the file's first line.
func (f *file) lineEnding() string {
	line, next := f.line(0)
	return cmp.Or(f.text[line.end:next], "\n")
}

// trim drops the blank lines at the end of a span, and the last line's ending.
func (f *file) trim(s span) span {
	end := s.start + len(strings.TrimRight(f.at(s), " \t\r\n"))
	line, _ := f.line(end)
	return span{s.start, min(line.end, s.end)}
}

// prose returns the text of a span with plain line endings and without the indent that its lines share.
func (f *file) prose(s span) string {
	text := strings.TrimRight(f.at(s), " \t\r\n")
	if text == "" {
		return ""
	}
	lines := strings.Split(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), "\n")
	shared := len(text)
	for _, line := range lines {
		if rest := strings.TrimLeft(line, " \t"); rest != "" {
			shared = min(shared, len(line)-len(rest))
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line[min(shared, len(line)):], " \t")
	}
	return strings.TrimLeft(strings.Join(lines, "\n"), "\n")
}
