package taskfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hench/internal/yamldoc"
)

func (d *document) readYAML(f *file) error {
	if err := checkYAMLText(f); err != nil {
		return err
	}
	root, err := yamldoc.Parse(f.text)
	if err != nil {
		return fmt.Errorf("%s: %w\nCorrect it there.", f.name, err)
	}
	// YAML counts these characters as line breaks and hench does not, so an added line could end up inside a value.
	if at := strings.IndexAny(f.text, "\u0085\u2028\u2029"); at >= 0 {
		return fmt.Errorf("%s holds a Unicode line separator\nReplace it with a space or a new line.", f.place(at))
	}
	if err := checkYAMLValue(f, root); err != nil {
		return err
	}
	d.reportSecondDocument(f, root.End)
	top := yamlRecord(f, &root)
	top.elements = yamlRecords(f, &root)
	return d.readLists(top)
}

func (d *document) reportSecondDocument(f *file, end int) {
	for at := end; at < len(f.text); {
		var line span
		line, at = f.line(at)
		text := strings.TrimSpace(strings.TrimLeft(f.at(line), "-."))
		if line.start > end && text != "" && text[0] != '#' {
			d.reportSkipped(f, line.start, "this is a second YAML document, which is not read; move its tasks into the first")
			return
		}
	}
}

// yamlRecords reads the items of a list as records.
// It returns nil for an alias, since a write there would change its anchor too.
func yamlRecords(f *file, list *yamldoc.Value) (records []*record) {
	for i := 0; i < len(list.Items) && list.Style != yamldoc.Alias; i++ {
		records = append(records, yamlRecord(f, &list.Items[i]))
	}
	return records
}

// yamlRecord reads a map. Any other value has no fields.
func yamlRecord(f *file, task *yamldoc.Value) *record {
	r := &record{file: f, span: span{task.Start, task.Start}, colon: ": ", inBraces: task.Style == yamldoc.Flow}
	if len(task.Fields) == 0 || task.Style == yamldoc.Alias {
		return r
	}
	r.keysAt = task.Fields[0].Key.Start
	r.fields = make([]field, 0, len(task.Fields))
	indent := r.keysAt - len(strings.TrimRight(f.text[:r.keysAt], " -"))
	for i := range task.Fields {
		added := yamlField(f, &task.Fields[i])
		if !r.inBraces {
			r.addBlockField(added, added.keyAt, indent)
			continue
		}
		if i > 0 {
			added.entry = span{r.addAt, added.end}
		}
		r.fields = append(r.fields, added)
		r.addAt = added.end
	}
	if r.inBraces {
		r.lead = ", "
		r.end = task.End
	} else {
		r.lead = f.lineEnding() + strings.Repeat(" ", indent)
	}
	if merged := r.get("<<"); merged != nil {
		r.fields = append(inheritedFields(f, merged.yaml), r.fields...)
		r.fields = slices.DeleteFunc(r.fields, func(f field) bool { return f.key == "<<" })
	}
	if before, ok := strings.CutSuffix(strings.TrimRight(f.text[:task.Start], " \r\n"), "-"); ok {
		r.start = len(strings.TrimRight(before, " "))
	}
	return r
}

func yamlField(f *file, found *yamldoc.Field) field {
	v := &found.Value
	added := field{
		key: found.Key.Text, keyAt: found.Key.Start, place: valuePlace(f, found.AfterColon, v.Span), yaml: v, isMap: v.Kind == yamldoc.Map,
		holdsRecords: v.Style != yamldoc.Alias && slices.ContainsFunc(v.Items, func(item yamldoc.Value) bool { return item.Kind == yamldoc.Map }),
	}
	added.text, added.list = yamlTexts(*v)
	return added
}

// inheritedFields returns what a merge key brings from a map or a list of maps. A later field wins.
func inheritedFields(f *file, from *yamldoc.Value) (fields []field) {
	for i := range slices.Backward(from.Items) {
		fields = append(fields, inheritedFields(f, &from.Items[i])...)
	}
	for i := range from.Fields {
		added := yamlField(f, &from.Fields[i])
		added.inherited = true
		added.isMap = false
		added.holdsRecords = false
		if added.key == "<<" {
			fields = append(inheritedFields(f, added.yaml), fields...)
		} else {
			fields = append(fields, added)
		}
	}
	return fields
}

// yamlTexts returns the text of a scalar, or a line for each part of a list or a map.
func yamlTexts(v yamldoc.Value) (text string, list []string) {
	for _, f := range v.Fields {
		list = append(list, f.Key.Text+": "+yamlLine(f.Value))
	}
	for _, item := range v.Items {
		list = append(list, yamlLine(item))
	}
	if v.Kind == yamldoc.Null {
		return "", nil
	}
	return v.Text, list
}

func yamlLine(v yamldoc.Value) string {
	_, parts := yamlTexts(v)
	return cmp.Or(v.Text, strings.Join(parts, "; "))
}

// valuePlace returns the place of a field's value. A new value always goes on the line of its key.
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
