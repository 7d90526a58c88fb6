package taskfile

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// block is a line of a Markdown file that bears on tasks: a heading or a box.
type block struct {
	span         // the line, with a heading's underline
	title span   // what follows the hashes or the box
	level int    // of a heading; 0 for a box
	mark  span   // between a box's brackets
	above *block // the box that it is nested under

	optional  bool // a star follows the box
	hasDetail bool // it has a bullet of its own that is more than a list of requirements
}

// scanner finds the headings and boxes of a Markdown file, in one pass over its lines.
type scanner struct {
	*document
	file   *file
	blocks []*block

	open      []listItem // the items that the line lies in, outermost first
	paragraph *span      // the line before, if it began a paragraph outside any list
	inText    bool       // the line before was text, which this one may continue
}

type listItem struct {
	indent, content int    // the columns of its marker and its text
	box             *block // its own, or else the nearest around it
}

func (d *document) scan(f *file) []*block {
	s := &scanner{document: d, file: f}
	at := f.start()
	if matter, next := frontMatter(f); next > 0 && !strings.Contains(f.at(matter), "- [") {
		at = next
	}
	for at < len(f.text) {
		at = s.step(at)
	}
	return s.blocks
}

// step reads the line at an offset, and returns where the next one to read starts.
func (s *scanner) step(at int) int {
	line, next := s.file.line(at)
	indent, text := indentOf(s.file.at(line))
	paragraph, inText := s.paragraph, s.inText
	s.paragraph, s.inText = nil, false
	if text == "" {
		return next
	}

	marker := listMarker(text)
	if marker > 0 || !inText {
		for len(s.open) > 0 && indent < s.open[len(s.open)-1].indent+2 {
			s.open = s.open[:len(s.open)-1]
		}
	}
	margin := 0
	if len(s.open) > 0 {
		margin = s.open[len(s.open)-1].content
	}
	if _, content := indentOf(text[marker:]); isFence(content) && (indent < margin+4 || inText || len(s.open) > 0) {
		return s.skipFence(line, next, content)
	}
	start := line.end - len(text)
	switch level := len(text) - len(strings.TrimLeft(text, "#")); {
	case indent >= margin+4 && !inText:
		return next // indented code
	case level > 0 && level <= 6 && indent < 4 && (level == len(text) || trimSpace(text[level:]) != text[level:]):
		s.addHeading(line, span{start + level, line.end}, level)
	case paragraph != nil && strings.Trim(text, "= \t") == "":
		s.addHeading(span{paragraph.start, line.end}, *paragraph, 1)
	case paragraph != nil && len(text) > 1 && strings.TrimRight(strings.TrimLeft(text, "-"), " \t") == "":
		s.addHeading(span{paragraph.start, line.end}, *paragraph, 2)
	case marker > 0:
		s.addItem(line, start+marker, listItem{indent: indent, content: indent + marker + 1})
		s.inText = true
	default:
		s.checkNearMiss(start, text)
		s.inText = strings.Trim(text, "-*_ \t") != "" && !strings.HasPrefix(text, "<!--")
		if s.inText && !inText && len(s.open) == 0 {
			s.paragraph = &line
		}
	}
	return s.skipComments(span{start, line.end}, next)
}

func (s *scanner) addHeading(line, title span, level int) {
	title = s.titleIn(title)
	if text := s.file.at(title); strings.HasSuffix(strings.TrimRight(text, "#"), " ") {
		title.end = title.start + len(strings.TrimRight(text, "# "))
	}
	s.blocks, s.open = append(s.blocks, &block{span: line, title: title, level: level}), nil
}

func (s *scanner) addItem(line span, afterMarker int, entry listItem) {
	if len(s.open) > 0 {
		entry.box = s.open[len(s.open)-1].box
	}
	_, text := indentOf(s.file.text[afterMarker:line.end])
	start := line.end - len(text)
	if mark, length, optional := boxAt(text); length > 0 {
		box := &block{span: line, mark: span{start + 1, start + 1 + mark}, above: entry.box, optional: optional}
		box.title = s.titleIn(span{start + length, line.end})
		if box.title.start < box.title.end {
			s.blocks, entry.box = append(s.blocks, box), box
		}
	} else if entry.box != nil {
		entry.box.hasDetail = entry.box.hasDetail || !strings.HasPrefix(strings.TrimLeft(text, "_*"), "Requirements")
	} else {
		s.checkNearMiss(start, "- "+text)
	}
	s.open = append(s.open, entry)
}

// checkNearMiss reports a line that was surely meant for an open box.
func (s *scanner) checkNearMiss(offset int, text string) {
	for _, miss := range [...]string{"- [] ", "- [  ] ", "-[ ] ", "-[] ", "*[ ] "} {
		if strings.HasPrefix(text, miss) {
			s.report(s.file, offset, "this is not quite a box, so it is not a task; start it with `- [ ] `")
		}
	}
}

// titleIn trims a span of its spaces and of a comment at its end.
func (s *scanner) titleIn(title span) span {
	text := s.file.at(title)
	if at := commentAt(text); at >= 0 && (strings.HasSuffix(strings.TrimSpace(text), "-->") || at == 0) {
		text = text[:at]
	}
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	end := title.start + len(text)
	return span{end - len(strings.TrimLeftFunc(text, unicode.IsSpace)), end}
}

func (s *scanner) skipFence(line span, at int, opening string) int {
	fence := opening[:len(opening)-len(strings.TrimLeft(opening, opening[:1]))]
	column, _ := indentOf(s.file.at(line))
	for at < len(s.file.text) {
		var inner span
		inner, at = s.file.line(at)
		if indent, text := indentOf(s.file.at(inner)); indent < column+4 && strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]+" \t") == "" {
			return at
		}
	}
	s.report(s.file, line.start, "this code fence is never closed, and hides any task below it; close it")
	return at
}

// skipComments returns the start of the first line that does not begin inside a comment.
func (s *scanner) skipComments(line span, next int) int {
	for first := true; ; first = false {
		at := commentAt(s.file.at(line))
		if at < 0 {
			return next
		}
		inside := line.start + at + len("<!--")
		rest, opensLine := s.file.text[inside:], first && at == 0
		if !opensLine { // it may be a mere mention, whose end would be that of the next comment
			rest, _, _ = strings.Cut(rest, "<!--")
		}
		length := strings.Index(rest, "-->")
		switch {
		case length < 0 && opensLine:
			s.report(s.file, line.start, "this comment is never closed, and hides any task below it; close it with -->")
			return len(s.file.text)
		case length < 0:
			line.start = inside
		case inside+length < line.end:
			line.start = inside + length
		default:
			line, next = s.file.line(inside + length)
		}
	}
}

// commentAt returns where a line's first comment opens outside inline code, or -1.
func commentAt(text string) int {
	for from := 0; ; {
		at := strings.Index(text[from:], "<!--")
		if at < 0 {
			return -1
		}
		at += from
		if strings.Count(text[from:at], "`")%2 == 0 {
			return at
		}
		closing := strings.IndexByte(text[at:], '`')
		if closing < 0 {
			return at
		}
		from = at + closing + 1
	}
}

func isFence(text string) bool {
	return strings.HasPrefix(text, "~~~") || strings.HasPrefix(text, "```") && !strings.Contains(strings.TrimLeft(text, "`"), "`")
}

// indentOf returns the column at which a line's text starts, and that text.
func indentOf(line string) (column int, text string) {
	for i, r := range line {
		switch r {
		case ' ', '\u00A0':
			column++
		case '\t':
			column += 4 - column%4
		default:
			return column, line[i:]
		}
	}
	return column, ""
}

// listMarker returns the length of the marker that starts a list item, or 0.
func listMarker(text string) int {
	length := len(text) - len(strings.TrimLeft(text, "0123456789"))
	marks := "-*+"
	if length > 0 {
		marks = ".)"
	}
	if length == len(text) || !strings.Contains(marks, text[length:length+1]) {
		return 0
	}
	if gap, _ := indentOf(text[length+1:]); gap == 0 {
		return 0
	}
	return length + 1
}

// boxAt returns the length of the box that starts a text and that of its mark, or zeros.
func boxAt(text string) (mark, length int, optional bool) {
	rest, ok := strings.CutPrefix(text, "[")
	r, mark := utf8.DecodeRuneInString(rest)
	if !ok || !strings.HasPrefix(rest[mark:], "]") || r != 'x' && r != 'X' && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return 0, 0, false
	}
	rest = rest[mark+1:]
	for _, star := range [...]string{"* ", `\* `} {
		if strings.HasPrefix(rest, star) {
			return mark, len(text) - len(rest) + len(star), true
		}
	}
	if strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, ":") { // a link
		return 0, 0, false
	}
	return mark, len(text) - len(rest), false
}
