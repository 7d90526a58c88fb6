package yamldoc

// FrontMatter is the block between the two lines of --- that open a Markdown file. Its span leaves those out.
type FrontMatter struct {
	Span
	Line   int  // the line of the opening ---, which may follow blank lines
	Closed bool // if false, the span is the rest of the text
	Body   int  // the offset after the closing ---
}

// FindFrontMatter returns a text's front matter, if it has any.
func FindFrontMatter(text string) (matter FrontMatter, found bool) {
	for l := range lines(text, Span{afterByteOrderMark(text), len(text)}) {
		switch {
		case found && l.content == "---" && l.indent == 0:
			matter.End = l.Start
			matter.Closed = true
			matter.Body = l.next
			return matter, true
		case found, l.content == "":
		case l.content == "---":
			matter = FrontMatter{Span: Span{l.next, len(text)}, Line: lineNumber(text, l.Start), Body: len(text)}
			found = true
		default:
			return FrontMatter{}, false
		}
	}
	return matter, found
}
