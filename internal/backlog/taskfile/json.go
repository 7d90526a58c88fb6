package taskfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func (d *document) readJSON(f *file, h hint) error {
	if isBeads(f) {
		d.readBeads(f)
		return nil
	}
	if text := f.text[f.start():]; !gjson.Valid(text) {
		place, err := f.place(0), json.Unmarshal([]byte(text), new(struct{}))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			place = f.place(f.start() + int(syntax.Offset) - 1)
		}
		return fmt.Errorf("%s: this is not JSON: %w\nCorrect it there.", place, err)
	}
	top := jsonRecord(f, jsonAt(f, span{f.start(), len(f.text)}))
	switch {
	case top.has("userStories"):
		d.readRalph(top)
	case top.has("tasks") && strings.HasPrefix(f.at(top.place("tasks").span), "["):
		tasks := top.objects("tasks")
		if anyHas(tasks, "status") && !anyHas(tasks, "completed") || anyHas(tasks, "id") && !anyHas(tasks, "completed", "parallel_group") {
			return d.readTaskMaster(f, tasks)
		}
		return d.readRalphy(f, tasks)
	default:
		return d.readTaskMasterTag(top, h.tag)
	}
	return nil
}

func anyHas(records []*record, keys ...string) bool {
	return slices.ContainsFunc(records, func(r *record) bool { return slices.ContainsFunc(keys, r.has) })
}

// jsonAt returns the valid JSON in a span, whose parts then know their offsets in the file.
func jsonAt(f *file, s span) gjson.Result {
	text := strings.TrimLeft(f.at(s), " \t\r\n")
	value := gjson.Parse(strings.TrimRight(text, " \t\r\n"))
	value.Index = s.end - len(text)
	return value
}

func spanOf(value gjson.Result) span { return span{value.Index, value.Index + len(value.Raw)} }

// jsonRecord reads an object. Any other value has no fields.
func jsonRecord(f *file, object gjson.Result) *record {
	r := &record{file: f, span: spanOf(object), isJSON: true, addAt: object.Index + 1}
	if !object.IsObject() {
		return r
	}
	r.fields = make([]field, 0, 8)
	object.ForEach(func(key, value gjson.Result) bool {
		added := field{key: key.Str, place: place{span: spanOf(value)}}
		r.lead = f.text[r.addAt:key.Index]
		if len(r.fields) > 0 {
			added.entry = span{r.addAt, added.end}
		} else {
			r.lead, r.keysAt = ","+r.lead, key.Index
		}
		r.addAt, r.colon = added.end, f.text[spanOf(key).end:added.start]
		if !value.IsArray() {
			added.text = jsonText(value)
		} else {
			value.ForEach(func(_, element gjson.Result) bool {
				if text := jsonText(element); text != "" {
					added.list = append(added.list, text)
				}
				return true
			})
		}
		r.fields = append(r.fields, added)
		return true
	})
	return r
}

func jsonText(value gjson.Result) string {
	if value.Type == gjson.Null || value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// objects returns the elements of a field that is a list.
func (r *record) objects(key string) []*record {
	var records []*record
	if list := jsonAt(r.file, r.place(key).span); list.IsArray() {
		list.ForEach(func(_, element gjson.Result) bool {
			records = append(records, jsonRecord(r.file, element))
			return true
		})
	}
	return records
}
