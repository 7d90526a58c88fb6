package taskfile

import (
	"fmt"
	"strings"

	"hench/internal/yamldoc"
)

func (d *document) readYAML(f *file) error {
	root, err := yamldoc.Parse(f.text)
	if err != nil {
		return fmt.Errorf("%s: %w\nCorrect it there.", f.name, err)
	}
	// YAML counts these as line breaks and an editor does not, so an added line could land inside a value.
	if at := strings.IndexAny(f.text, "\u0085\u2028\u2029"); at >= 0 {
		return fmt.Errorf("%s holds a Unicode line separator\nReplace it with a space or a new line.", f.place(at))
	}
	var records []*record
	if tasks := root.Get("tasks"); tasks.Style != yamldoc.Alias {
		for _, task := range tasks.Items {
			records = append(records, yamlRecord(f, task))
		}
	}
	return d.readRalphy(f, records)
}

// yamlRecord reads a map. Any other value has no fields.
func yamlRecord(f *file, task yamldoc.Value) *record {
	r := &record{file: f, span: span{task.Start, task.Start}, colon: ": "}
	if len(task.Fields) == 0 || task.Style == yamldoc.Alias {
		return r
	}
	r.keysAt = task.Fields[0].Key.Start
	indent := r.keysAt - len(strings.TrimRight(f.text[:r.keysAt], " -"))
	for _, found := range task.Fields {
		added := field{key: found.Key.Text, place: valuePlace(f, found.AfterColon, found.Value.Span)}
		added.text, added.list = yamlTexts(found.Value)
		if task.Style == yamldoc.Flow {
			r.fields = append(r.fields, added)
		} else {
			r.addBlockField(added, found.Key.Start, indent)
		}
	}
	if task.Style == yamldoc.Flow {
		r.addAt = r.keysAt
		r.trail = ", "
		r.end = task.End
	} else {
		r.lead = f.lineEnding() + strings.Repeat(" ", indent)
	}
	if before, ok := strings.CutSuffix(strings.TrimRight(f.text[:task.Start], " \r\n"), "-"); ok {
		r.start = len(strings.TrimRight(before, " "))
	}
	return r
}

// yamlTexts returns the text of a scalar, or a line for each part of a list or a map.
func yamlTexts(v yamldoc.Value) (text string, list []string) {
	pair := func(f yamldoc.Field) string { return f.Key.Text + ": " + f.Value.Text }
	for _, f := range v.Fields {
		list = append(list, pair(f))
	}
	for _, item := range v.Items {
		if len(item.Fields) == 1 { // as in "- Note: text"
			list = append(list, pair(item.Fields[0]))
		} else {
			list = append(list, item.Text)
		}
	}
	if v.Kind == yamldoc.Null {
		return "", nil
	}
	return v.Text, list
}

// valuePlace returns where a new value goes, which is on the line of its key.
func valuePlace(f *file, afterColon int, value yamldoc.Span) place {
	below := strings.ContainsAny(f.text[afterColon:max(afterColon, value.Start)], "\r\n")
	if below || value.Start == value.End {
		return place{span: span{afterColon, value.End}, before: " "}
	}
	return place{span: span{value.Start, value.End}}
}

// addBlockField adds a field that has lines of its own, and moves the record's end past them.
func (r *record) addBlockField(added field, keyAt, indent int) {
	lastLine, next := r.file.line(added.end)
	if len(r.fields) > 0 && r.addAt < keyAt {
		before := strings.TrimRight(r.file.text[:keyAt], " ")
		added.entry = span{len(strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r")), lastLine.end}
	}
	r.fields = append(r.fields, added)
	r.end = lastLine.end
	for next < len(r.file.text) { // a comment that is indented under a field stays with it
		var below span
		below, next = r.file.line(next)
		column, text := indentOf(r.file.at(below))
		if strings.HasPrefix(text, "#") && column > indent {
			r.end = below.end
		} else if text != "" {
			break
		}
	}
	r.addAt = r.end
}
