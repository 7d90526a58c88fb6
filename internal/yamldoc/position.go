package yamldoc

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	// breaks are the characters at which the library starts a new line.
	breaks = "\r\n\u0085\u2028\u2029"
	spaces = " \t" + breaks
)

// positions turns the YAML library's lines and columns into offsets.
// It counts on from the last offset, since nodes come in the order of the text.
type positions struct {
	text                 string
	line, column, offset int
}

func newPositions(text string) positions {
	return positions{text: text, line: 1, column: 1, offset: afterByteOrderMark(text)}
}

func (p *positions) offsetOf(n *yaml.Node) int {
	for p.offset < len(p.text) && (p.line < n.Line || p.line == n.Line && p.column < n.Column) {
		r, size := utf8.DecodeRuneInString(p.text[p.offset:])
		p.offset += size
		p.column++
		startsCRLF := r == '\r' && strings.HasPrefix(p.text[p.offset:], "\n")
		if strings.ContainsRune(breaks, r) && !startsCRLF {
			p.line++
			p.column = 1
		}
	}
	return p.offset
}

// endOf returns where a value ends, which the YAML library does not say.
// The value's items and fields must have their spans already.
func (b *builder) endOf(v Value, n *yaml.Node, start int) int {
	if v.Style == Alias {
		return min(start+len("*")+len(n.Value), len(b.text))
	}
	end := start
	if v.Kind == Null || v.Kind == Scalar || v.Style == Flow {
		end = skipProperties(b.text, start, n)
	}
	first := skipSpace(b.text, end)
	switch {
	case v.Style == Quoted:
		return first + quotedLength(b.text[first:])
	case v.Style == Block:
		header := strings.TrimLeft(b.text[first:], "|>+-0123456789")
		if strings.Trim(v.Text, spaces) == "" {
			return len(b.text) - len(header)
		}
		return endOfWords(b.text, endOfLine(b.text, first), v.Text)
	case v.Kind == Null || v.Kind == Scalar:
		if v.Text == "" {
			return end
		}
		return endOfWords(b.text, first, v.Text)
	case len(v.Items) > 0:
		end = v.Items[len(v.Items)-1].End - b.shift
	case len(v.Fields) > 0:
		end = v.Fields[len(v.Fields)-1].Value.End - b.shift
	}
	if v.Style == Flow && !isBarePair(v, first+b.shift) {
		return endOfBrackets(b.text, end)
	}
	return end
}

// isBarePair reports whether a flow value is a map with no braces of its own, as in [key: value].
func isBarePair(v Value, first int) bool { return len(v.Fields) == 1 && v.Fields[0].Key.Start <= first }

// skipProperties returns the end of the anchor and the tag that a node starts with, or else its start.
func skipProperties(text string, at int, n *yaml.Node) int {
	for range 2 {
		next := skipSpace(text, at)
		switch rest := text[next:]; {
		case n.Anchor != "" && strings.HasPrefix(rest, "&"+n.Anchor):
			at = next + len("&") + len(n.Anchor)
		case n.Style&yaml.TaggedStyle != 0 && strings.HasPrefix(rest, "!"), next == at && strings.HasPrefix(rest, "!"):
			at = next + lengthBefore(rest, spaces)
		}
	}
	return at
}

// skipSpace passes over white space and comments.
func skipSpace(text string, at int) int {
	for {
		at = len(text) - len(strings.TrimLeft(text[at:], spaces))
		if !strings.HasPrefix(text[at:], "#") {
			return at
		}
		at = endOfLine(text, at)
	}
}

func endOfLine(text string, at int) int { return at + lengthBefore(text[at:], breaks) }

// endOfWords returns where an unquoted scalar ends. Its value differs from its spelling only in white space.
func endOfWords(text string, at int, value string) int {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(spaces, r) }) {
		if found := strings.Index(text[at:], word); found >= 0 {
			at += found + len(word)
		}
	}
	return at
}

// endOfBrackets returns the offset after the next closing bracket that is not in a comment.
func endOfBrackets(text string, at int) int {
	for at = skipSpace(text, at); at < len(text); at = skipSpace(text, at+1) {
		if text[at] == ']' || text[at] == '}' {
			return at + 1
		}
	}
	return len(text)
}

// quotedLength returns the length of the quoted scalar that text starts with, or of all the text if that never closes.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[0] == '"' && text[i] == '\\', text[0] == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return len(text)
}

// lengthBefore returns the offset of the first of chars in text, or else its length.
func lengthBefore(text, chars string) int {
	if at := strings.IndexAny(text, chars); at >= 0 {
		return at
	}
	return len(text)
}

func afterByteOrderMark(text string) int { return len(text) - len(strings.TrimPrefix(text, "\uFEFF")) }
