package yamldoc

import (
	"iter"
	"strings"
)

// line is one line of a text. Its span leaves out its line end.
type line struct {
	Span
	next    int    // after its line end
	indent  int    // in bytes
	content string // without the white space around it
}

// lines yields the lines in a span. A line ends with LF, CRLF or CR.
func lines(text string, within Span) iter.Seq[line] {
	return func(yield func(line) bool) {
		for start := within.Start; start < within.End; {
			l := lineAt(text[:within.End], start)
			if !yield(l) {
				return
			}
			start = l.next
		}
	}
}

// lineAt returns the rest of the line at an offset.
func lineAt(text string, start int) line {
	end := start
	for end < len(text) && text[end] != '\n' && text[end] != '\r' {
		end++
	}
	indented := strings.TrimLeft(text[start:end], " \t")
	l := line{
		Span:    Span{start, end},
		next:    min(end+1, len(text)),
		indent:  end - start - len(indented),
		content: strings.TrimRight(indented, " \t"),
	}
	if strings.HasPrefix(text[end:], "\r\n") {
		l.next++
	}
	return l
}

func (l line) isComment() bool { return strings.HasPrefix(l.content, "#") }

func (l line) isListItem() bool { return l.content == "-" || strings.HasPrefix(l.content, "- ") }

// lineNumber returns the number, from 1, of the line at an offset.
func lineNumber(text string, at int) int {
	before := text[:at]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}
