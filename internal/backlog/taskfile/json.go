package taskfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// startsAsJSON reports whether text starts as JSON does, and not as a template's tag or a Markdown link.
func startsAsJSON(text string) bool {
	text = strings.TrimLeft(strings.TrimPrefix(text, "["), " \t\r\n")
	return strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "{{") && !strings.HasPrefix(text, "{%")
}

func (d *document) readJSON(f *file, h hint) error {
	if err := checkJSONLimits(f); err != nil {
		return err
	}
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
	value := jsonAt(f, span{f.start(), len(f.text)})
	root := jsonRecord(f, value)
	root.elements = jsonRecords(f, value)
	return d.readTagged(root, h.tag)
}

// jsonAt parses the valid JSON in a span. The offsets in the result are offsets in the file.
func jsonAt(f *file, s span) gjson.Result {
	text := strings.TrimLeft(f.at(s), " \t\r\n")
	value := gjson.Parse(strings.TrimRight(text, " \t\r\n"))
	value.Index = s.end - len(text)
	return value
}

func spanOf(value gjson.Result) span { return span{value.Index, value.Index + len(value.Raw)} }

// jsonRecord reads an object. Any other value has no fields.
func jsonRecord(f *file, object gjson.Result) *record {
	r := &record{file: f, span: spanOf(object), isJSON: true, inBraces: true, addAt: object.Index + 1}
	if !object.IsObject() {
		return r
	}
	r.fields = make([]field, 0, min(8, len(object.Raw)/8))
	object.ForEach(func(key, value gjson.Result) bool {
		added := field{key: key.Str, keyAt: key.Index, place: place{span: spanOf(value)}, isMap: value.IsObject()}
		r.lead = f.text[r.addAt:key.Index]
		if len(r.fields) > 0 {
			added.entry = span{r.addAt, added.end}
		} else {
			r.lead = "," + r.lead
			r.keysAt = key.Index
		}
		r.addAt = added.end
		r.colon = f.text[spanOf(key).end:added.start]
		if !value.IsArray() {
			added.text = jsonText(value)
		} else {
			value.ForEach(func(_, element gjson.Result) bool {
				added.holdsRecords = added.holdsRecords || element.IsObject()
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

// jsonRecords reads the elements of a list as records. It returns nil for any other value.
func jsonRecords(f *file, list gjson.Result) (records []*record) {
	if list.IsArray() {
		list.ForEach(func(_, element gjson.Result) bool {
			records = append(records, jsonRecord(f, element))
			return true
		})
	}
	return records
}
