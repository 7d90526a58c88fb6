package rex

import (
	"iter"
	"strings"
)

const byteOrderMark = "\xef\xbb\xbf"

// line is one line of a text, by offsets.
type line struct {
	text  string // without its line end and trailing space
	start int
	end   int // before its line end
	next  int // after its line end
}

// lines yields the lines of text from an offset on.
func lines(text string, from int) iter.Seq[line] {
	return func(yield func(line) bool) {
		start := from
		for whole := range strings.Lines(text[from:]) {
			content := strings.TrimRight(whole, "\r\n")
			if !yield(line{strings.TrimRight(content, " \t"), start, start + len(content), start + len(whole)}) {
				return
			}
			start += len(whole)
		}
	}
}

// lineEnd returns the ending of the line at an offset. If that line has none, it returns the ending of the line before.
func lineEnd(text string, at int) string {
	n := strings.IndexByte(text[at:], '\n')
	if n >= 0 {
		n += at
	} else {
		n = strings.LastIndexByte(text, '\n')
	}
	if n > 0 && text[n-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func lineNumber(text string, at int) int { return 1 + strings.Count(text[:at], "\n") }

func indentOf(s string) string { return s[:len(s)-len(strings.TrimLeft(s, " \t"))] }

// splice replaces text[start:end] with insert, and gives insert the line ends that the text uses there.
func splice(text string, start, end int, insert string) string {
	return text[:start] + strings.ReplaceAll(insert, "\n", lineEnd(text, start)) + text[end:]
}

func isConflictMarker(line string) bool {
	return strings.HasPrefix(line, "<<<<<<<") || strings.HasPrefix(line, ">>>>>>>")
}

const conflictMessage = "the file has merge conflict markers; keep one side and remove the markers"
