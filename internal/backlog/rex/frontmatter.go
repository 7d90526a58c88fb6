package rex

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"hench/internal/yamldoc"
)

// frontMatter is the top-level fields of a Markdown file, each of which can be read or replaced alone.
type frontMatter struct {
	yamldoc.FrontMatter
	fields []yamldoc.Entry
}

// readFrontMatter returns nil, and no fault, for a file with no front matter.
func readFrontMatter(text string) (*frontMatter, *fault) {
	block, found := yamldoc.FindFrontMatter(text)
	if why := findConflict(text, block.End); why != nil {
		return nil, why
	}
	if !found {
		return nil, nil
	}
	if !block.Closed {
		return nil, &fault{block.Line, "the front matter that opens here is never closed; add a line of --- after its last field"}
	}
	fm := &frontMatter{block, yamldoc.Split(text, block.Span)}
	lineOf := make(map[string]int, len(fm.fields))
	for _, f := range fm.fields {
		spaced := f.Raw() == "" || strings.ContainsAny(f.Raw()[:1], " \t\r\n")
		if !f.HasColon() || !spaced {
			first, _, _ := strings.Cut(text[f.Start:f.End], "\n")
			return fm, &fault{f.Line, fmt.Sprintf("%.60q is not a field; "+
				"write `key: value` at the start of the line, or indent a line that continues a value", strings.TrimRight(first, " \t\r"))}
		}
		if earlier := lineOf[f.Key]; earlier != 0 {
			return fm, repeatedKey(f.Key, f.Line, earlier)
		}
		lineOf[f.Key] = f.Line
	}
	return fm, nil
}

// findConflict looks for a merge's markers on the lines before end, and on the first that is not blank.
func findConflict(text string, end int) *fault {
	for l := range lines(text, len(text)-len(strings.TrimPrefix(text, byteOrderMark))) {
		if isConflictMarker(l.text) {
			return &fault{lineNumber(text, l.start), conflictMessage}
		}
		if l.text != "" && l.next >= end {
			break
		}
	}
	return nil
}

// parseMarkdown reads the items in one file of the tree.
func parseMarkdown(f *file) {
	fm, why := readFrontMatter(f.text)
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
	f.own = fm.entry("")
	f.own.fields.Body = handWritten(f.text, fm.Body)
	f.own.nested = subtaskSections(f, fm.Body)
	f.entries = []*entry{fm.withCarriedParents(f.own)}
}

// entry reads the item whose keys have the prefix.
func (fm *frontMatter) entry(prefix string) *entry {
	e := &entry{record: frontRecord{prefix}}
	line := fm.Line
	for i, f := range fm.fields {
		key := unprefixed(f.Key, prefix)
		e.read(key, frontValue{&fm.fields[i]}, f.Line)
		switch {
		case key == keyID:
			line = f.Line
		case key == keyStatus && !f.Multiline():
			e.progress.spelling, _ = f.Typed()
		}
	}
	e.finish(line)
	return e
}

// frontRecord is an item in front matter.
// The prefix of its keys is empty, except for a parent that is stored in its child's file.
type frontRecord struct{ prefix string }

func (r frontRecord) set(text string, f field) (string, error) {
	fm, why := readFrontMatter(text)
	if fm == nil || why != nil {
		return "", errors.New("its front matter cannot be read")
	}
	keys := make([]string, len(fm.fields))
	for i, s := range fm.fields {
		keys[i] = unprefixed(s.Key, r.prefix)
	}
	at := slices.Index(keys, f.key)
	switch {
	case at < 0 && f.absent():
		return text, nil
	case at < 0:
		end := fm.fields[max(0, predecessor(keys, f.key))].End
		return splice(text, end, end, "\n"+prefixed(f.key, r.prefix)+":"+f.yaml("")), nil
	case f.absent():
		return text[:fm.fields[at].Start] + text[fm.fields[at].Next():], nil
	}

	s := fm.fields[at]
	old, trailer := s.Typed()
	if f.spelling == "" && (f.key == keyStatus || f.key == keyPriority) && old != "" && old[0] != '"' {
		f.spelling = f.text
		if old[0] == '\'' {
			f.spelling = "'" + f.text + "'"
		}
	}
	value := f.yaml(trailer)
	if gap := indentOf(s.Raw()); old != "" && len(f.list) == 0 {
		value = gap + value[1:] // keep the gap, since values may be lined up
	}
	return splice(text, s.AfterColon, s.End, value), nil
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
