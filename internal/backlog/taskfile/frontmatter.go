package taskfile

import (
	"slices"
	"strings"

	"hench/internal/yamldoc"
)

// frontMatter returns the lines between a file's opening pair of ---, and the offset of the text after them.
// The offset is 0 if there is no front matter.
func frontMatter(f *file) (matter span, next int) {
	found, _ := yamldoc.FindFrontMatter(f.text)
	if !found.Closed || found.Line != 1 { // after a blank line, --- is a rule
		return span{}, 0
	}
	return span{found.Start, found.End}, found.Body
}

// looseRecord reads the fields in a span. A value that YAML rejects, such as a bare @name, is taken as it was typed.
func looseRecord(f *file, s span) *record {
	entries := yamldoc.Split(f.text, yamldoc.Span{Start: s.start, End: s.end})
	r := &record{file: f, span: s, addAt: s.start, lead: f.lineEnding(), colon: ": ", fields: make([]field, 0, len(entries))}
	for _, e := range entries {
		if !e.HasColon() {
			continue
		}
		value := looseValue(e)
		added := field{key: e.Key, place: valuePlace(f, e.AfterColon, value.Span)}
		added.text, added.list = yamlTexts(value)
		added.list = slices.DeleteFunc(added.list, func(text string) bool { return text == "" })
		r.addBlockField(added, e.Start, 0)
	}
	return r
}

func looseValue(e yamldoc.Entry) yamldoc.Value {
	if items := e.Items(); items != nil {
		return looseList(yamldoc.Span{Start: items[0].Start, End: e.End}, items)
	}
	if value, err := e.Value(); err == nil {
		for i, item := range value.Items {
			value.Items[i] = keepNullWord(item)
		}
		return keepNullWord(value)
	}

	typed, _, _ := strings.Cut(e.Raw(), " #")
	typed = strings.TrimRight(typed, " \t\r\n")
	end := e.AfterColon + len(typed)
	typed = strings.TrimLeft(typed, " \t\r\n")
	at := yamldoc.Span{Start: end - len(typed), End: end}
	inner, isList := bracketed(typed)
	if !isList {
		return yamldoc.Value{Span: at, Kind: yamldoc.Scalar, Text: oneLine(typed)}
	}
	var items []yamldoc.Entry
	for item := range strings.SplitSeq(inner, ",") {
		items = append(items, yamldoc.Bare(strings.TrimSpace(item)))
	}
	return looseList(at, items)
}

// looseList reads each item of a list by itself. An unquoted item, such as `issue #12`, is taken as it was typed.
func looseList(at yamldoc.Span, items []yamldoc.Entry) yamldoc.Value {
	list := yamldoc.Value{Span: at, Kind: yamldoc.List}
	for _, item := range items {
		value, err := item.Value()
		if item.Multiline() && err != nil {
			value.Text = oneLine(item.Raw())
		} else if !item.Multiline() && value.Style != yamldoc.Quoted {
			value = yamldoc.Value{}
			value.Text, _ = item.Typed()
		}
		list.Items = append(list.Items, keepNullWord(value))
	}
	return list
}

// keepNullWord makes a title or label such as NULL a word, though YAML reads it as null. Only null and ~ stay empty.
func keepNullWord(v yamldoc.Value) yamldoc.Value {
	switch {
	case v.Kind != yamldoc.Null:
	case v.Text == "null" || v.Text == "~":
		v.Text = ""
	default:
		v.Kind = yamldoc.Scalar
	}
	return v
}

// bracketed returns the inside of a list such as [@ann, @bo], whose ] may be missing. `[WIP] Fix it` is no list.
func bracketed(typed string) (inner string, ok bool) {
	inner, ok = strings.CutPrefix(typed, "[")
	inner = strings.TrimSuffix(inner, "]")
	return inner, ok && !strings.Contains(inner, "]")
}
