package rex

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// frontMatter indexes the top-level fields of a Markdown file, so that each can be read or replaced alone.
type frontMatter struct {
	line  int // of the opening ---
	spans []span
	body  int // the offset after the closing ---
}

// span is the lines of one field, less the blank lines and comments that follow it.
type span struct {
	key        string
	line       int
	start      int
	valueStart int // just after the colon
	end        int // before its last line end
	next       int // after it
}

func (s span) value(text string) yamlValue { return yamlValue(text[s.valueStart:s.end]) }

// indexFrontMatter returns nil, and no fault, for a file with no front matter.
func indexFrontMatter(text string) (*frontMatter, *fault) {
	var fm *frontMatter
	var first *fault // reported only if the block closes, since a missing --- explains all else
	lineOf := map[string]int{}
	inBlock := false // within a | or > scalar, where # starts no comment
	number := 0
	for l := range lines(text, len(text)-len(strings.TrimPrefix(text, byteOrderMark))) {
		number++
		content := strings.TrimLeft(l.text, " \t")
		switch {
		case content == "":
		case isConflictMarker(l.text):
			return nil, &fault{number, conflictMessage}
		case fm == nil && content != "---":
			return nil, nil
		case fm == nil:
			fm = &frontMatter{line: number, spans: make([]span, 0, 16)}
		case l.text == "---":
			fm.body = l.next
			return fm, first
		case first != nil, content[0] == '#' && (!inBlock || content == l.text):
		case len(fm.spans) > 0 && (content != l.text || isListElement(content) || content[0] == ']' || content[0] == '}'):
			last := &fm.spans[len(fm.spans)-1]
			last.end, last.next = l.end, l.next
		default:
			key, value, ok := cutKey(l.text)
			if !ok {
				first = &fault{number, fmt.Sprintf("%.60q is not a field; "+
					"write `key: value` at the start of the line, or indent a line that continues a value", l.text)}
				continue
			}
			if earlier := lineOf[key]; earlier != 0 {
				first = repeatedKey(key, number, earlier)
			}
			lineOf[key] = number
			fm.spans = append(fm.spans, span{key, number, l.start, l.start + len(l.text) - len(value), l.end, l.next})
			inBlock = isBlockHeader(strings.TrimSpace(value))
		}
	}
	if fm == nil {
		return nil, nil
	}
	return nil, &fault{fm.line, "the front matter that opens here is never closed; add a line of --- after its last field"}
}

func cutKey(line string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(line, ":")
	ok = ok && indentOf(key) == "" && (value == "" || indentOf(value) != "")
	return strings.Trim(key, `"' `), value, ok
}

// parseMarkdown reads the items in one file of the tree.
func parseMarkdown(f *file) {
	fm, why := indexFrontMatter(f.text)
	if !utf8.ValidString(f.text) && (fm != nil || strings.Contains(f.text, "\x00")) {
		why = &fault{1, "the file is not UTF-8 text; save it as UTF-8"}
	}
	if why != nil {
		f.entries = brokenEntries(why)
		return
	}
	if fm == nil {
		return
	}
	f.own = fm.entry(f.text, "")
	f.own.fields.Body = handWritten(f.text, fm.body)
	f.own.nested = subtaskSections(f, fm.body)
	f.entries = []*entry{fm.withCarriedParents(f.text, f.own)}
}

// entry reads the item whose keys have the prefix.
func (fm *frontMatter) entry(text, prefix string) *entry {
	e := &entry{record: frontRecord{prefix}}
	line := fm.line
	for _, s := range fm.spans {
		key := unprefixed(s.key, prefix)
		e.read(key, s.value(text), s.line)
		switch key {
		case keyID:
			line = s.line
		case keyStatus:
			if v := s.value(text); !strings.Contains(string(v), "\n") {
				e.progress.spelling, _ = v.header()
			}
		}
	}
	e.finish(line)
	return e
}

// frontRecord is an item in front matter. The prefix is empty but for a parent that its child carries.
type frontRecord struct{ prefix string }

func (r frontRecord) set(text string, f field) (string, error) {
	fm, why := indexFrontMatter(text)
	if fm == nil || why != nil {
		return "", errors.New("its front matter cannot be read")
	}
	keys := make([]string, len(fm.spans))
	for i, s := range fm.spans {
		keys[i] = unprefixed(s.key, r.prefix)
	}
	at := slices.Index(keys, f.key)
	switch {
	case at < 0 && f.absent():
		return text, nil
	case at < 0:
		end := fm.spans[max(0, predecessor(keys, f.key))].end
		return splice(text, end, end, "\n"+prefixed(f.key, r.prefix)+":"+f.yaml("")), nil
	case f.absent():
		return text[:fm.spans[at].start] + text[fm.spans[at].next:], nil
	}

	s := fm.spans[at]
	old, trailer := s.value(text).header()
	if f.spelling == "" && (f.key == keyStatus || f.key == keyPriority) && old != "" && old[0] != '"' {
		f.spelling = f.text
		if old[0] == '\'' {
			f.spelling = "'" + f.text + "'"
		}
	}
	value := f.yaml(trailer)
	if gap := indentOf(string(s.value(text))); old != "" && len(f.list) == 0 {
		value = gap + value[1:] // values may be lined up
	}
	return splice(text, s.valueStart, s.end, value), nil
}

// yaml returns what follows the key's colon, with trailer at the end of the first line.
func (f field) yaml(trailer string) string {
	if f.spelling != "" {
		return " " + f.spelling + trailer
	}
	if len(f.list) == 0 {
		return " " + f.json() + trailer
	}
	var b strings.Builder
	b.WriteString(trailer)
	for _, s := range f.list {
		b.WriteString("\n  - " + quote(s))
	}
	return b.String()
}

// renderMarkdown returns a new item's file.
func renderMarkdown(fields []field, body string) string {
	var b strings.Builder
	b.WriteString("---\n")
	for _, f := range fields {
		b.WriteString(f.key + ":" + f.yaml("") + "\n")
	}
	b.WriteString("---\n")
	if body != "" {
		b.WriteString("\n" + strings.ToValidUTF8(strings.TrimRight(body, "\n"), "\uFFFD") + "\n")
	}
	return b.String()
}
