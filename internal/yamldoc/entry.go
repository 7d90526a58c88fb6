package yamldoc

import "strings"

// Entry is the lines of one field or list item, without the last line end and the blank lines and comments that follow.
// Its value is parsed alone and on demand, so that a value which YAML rejects does not affect the other entries.
type Entry struct {
	Span
	Key        string // empty for a list item, and for lines that are no field
	Line       int    // the number of the entry's first line; 0 for a list item
	AfterColon int    // the offset after the key's colon, or after the dash of a list item

	text string // the whole text, which the offsets refer to
}

// Bare returns an entry with no key, whose whole text is the value.
func Bare(value string) Entry { return Entry{Span: Span{0, len(value)}, text: value} }

// Split cuts the map in a span of text into its fields, each of which starts at the margin.
func Split(text string, within Span) []Entry {
	entries := make([]Entry, 0, 16)
	var reach []int // for each entry, the end of the indented comments that follow it
	number := lineNumber(text, within.Start)
	quoteEnd := 0
	for l := range lines(text, within) {
		last := len(entries) - 1
		key, _, isField := strings.Cut(l.content, ":")
		switch {
		case l.content == "":
		case l.isComment():
			if last >= 0 && l.indent > 0 {
				reach[last] = l.End
			}
		case last >= 0 && (continuesValue(l) || !isField && l.Start < quoteEnd):
			entries[last].End = l.End
		default:
			e := Entry{Span: l.Span, Line: number, AfterColon: l.Start, text: text}
			if isField && l.indent == 0 {
				e.Key = strings.Trim(key, `"' `)
				e.AfterColon += len(key) + len(":")
			}
			quoteEnd = endOfQuote(text[:within.End], e.AfterColon)
			entries = append(entries, e)
			reach = append(reach, 0)
		}
		number++
	}
	for i := range entries {
		entries[i].takeHashLines(reach[i])
	}
	return entries
}

func continuesValue(l line) bool {
	return l.indent > 0 || l.isListItem() || l.content[0] == ']' || l.content[0] == '}'
}

// endOfQuote returns the end of the quoted scalar at an offset, or 0 if there is none.
func endOfQuote(text string, at int) int {
	value := strings.TrimLeft(text[at:], " \t")
	if value == "" || !isQuote(value[0]) {
		return 0
	}
	return len(text) - len(value) + quotedLength(value)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// takeHashLines extends the entry over those lines, up to end, that look like comments but are text of a block scalar.
func (e *Entry) takeHashLines(end int) {
	if end <= e.End {
		return
	}
	longer := *e
	longer.End = end
	if v, err := longer.Value(); err == nil && v.End > e.End {
		e.End = lineAt(e.text, v.End).End
	}
}

// HasColon reports whether the entry is a field or a list item, and not just a stray line at the margin.
func (e Entry) HasColon() bool { return e.AfterColon > e.Start }

// Next returns the offset after the entry's last line end.
func (e Entry) Next() int { return lineAt(e.text, e.End).next }

// Raw returns all that follows the colon.
func (e Entry) Raw() string { return e.text[e.AfterColon:e.End] }

// Multiline reports whether the entry has more than one line.
func (e Entry) Multiline() bool { return strings.ContainsAny(e.Raw(), "\r\n") }

// Items splits a list that has a dash before each item. It returns nil for any other value.
func (e Entry) Items() []Entry {
	if value, _ := e.Typed(); value != "" {
		return nil
	}
	var items []Entry
	indent := 0
	for l := range lines(e.text, Span{lineAt(e.text[:e.End], e.AfterColon).next, e.End}) {
		outside := items == nil || l.indent <= indent // the line is not nested in the last item
		switch {
		case l.content == "", l.isComment() && outside:
		case l.isListItem() && outside:
			indent = l.indent
			items = append(items, Entry{Span: l.Span, AfterColon: l.Start + l.indent + len("-"), text: e.text})
		case items == nil:
			return nil
		default:
			items[len(items)-1].End = l.End
		}
	}
	return items
}
