package taskfile

import (
	"slices"
	"strings"

	"hench/internal/jsonedit"
	"hench/internal/yamldoc"
)

// record is a JSON object or a YAML mapping, with the places of its values.
type record struct {
	file *file
	span
	fields []field
	keysAt int // where the first key starts

	key      string    // the record's key, in a map of records
	elements []*record // the elements, if the record is a file's root and that is a list

	// A new field is inserted at addAt. Its text is lead, the key, colon and the value.
	addAt            int
	lead, colon      string
	isJSON, inBraces bool
}

type field struct {
	key   string
	keyAt int
	place
	text string   // of a scalar
	list []string // of a list

	isMap        bool
	holdsRecords bool           // the value is a list with a record in it
	inherited    bool           // the field comes from YAML's merge key, so a new value needs a new field
	yaml         *yamldoc.Value // nil in JSON
	records      []*record      // made on first use
}

// get returns the last field with the key, as the tools' own readers do.
func (r *record) get(key string) *field {
	for i := len(r.fields) - 1; i >= 0 && key != ""; i-- {
		if r.fields[i].key == key {
			return &r.fields[i]
		}
	}
	return nil
}

func (r *record) has(key string) bool { return r.get(key) != nil }

// first returns the first of some keys that the record has.
func (r *record) first(keys []string) string {
	if at := slices.IndexFunc(keys, r.has); at >= 0 {
		return keys[at]
	}
	return ""
}

// object returns a field's value as a record. A value that is not a map gives a record with no fields.
func (r *record) object(key string) *record {
	if f := r.get(key); f != nil {
		return f.object(r.file)
	}
	return &record{file: r.file}
}

func (f *field) object(in *file) *record {
	if f.yaml != nil {
		return yamlRecord(in, f.yaml)
	}
	return jsonRecord(in, jsonAt(in, f.span))
}

// objects returns the elements of a field that is a list.
func (r *record) objects(key string) []*record {
	if f := r.get(key); f != nil {
		return f.objects(r.file)
	}
	return nil
}

func (f *field) objects(in *file) []*record {
	switch {
	case f.records != nil:
	case f.yaml != nil:
		f.records = yamlRecords(in, f.yaml)
	default:
		f.records = jsonRecords(in, jsonAt(in, f.span))
	}
	return f.records
}

func (r *record) text(key string) string {
	switch f := r.get(key); {
	case f == nil:
		return ""
	case len(f.list) > 0:
		return "- " + strings.Join(f.list, "\n- ")
	default:
		return strings.TrimSpace(f.text)
	}
}

// list returns the texts of a field that is a list. A scalar counts as a list of one.
func (r *record) list(key string) []string {
	if f := r.get(key); f != nil && f.list != nil {
		return f.list
	}
	if text := r.text(key); text != "" {
		return []string{text}
	}
	return nil
}

func (r *record) place(key string) place {
	if f := r.get(key); f != nil && !f.inherited {
		return f.place
	}
	return place{span: span{r.addAt, r.addAt}, absent: true, before: r.lead + r.spell(key) + r.colon}
}

func (r *record) spell(key string) string {
	if r.isJSON {
		return literal(key)
	}
	return key
}

// sections returns the text of some fields, each under its key.
func (r *record) sections(keys ...string) string {
	var texts []string
	for _, key := range keys {
		if text := r.text(key); text != "" {
			texts = append(texts, key+":\n"+text)
		}
	}
	return paragraphs(texts...)
}

// maxFields bounds the loops that look up a field for each field of a record, whose cost is quadratic.
const maxFields = 100

// others returns the text of all fields but the known ones.
func (r *record) others(known ...string) string {
	var keys []string
	for _, f := range r.fields[:min(len(r.fields), maxFields)] {
		if !slices.Contains(known, f.key) {
			keys = append(keys, f.key)
		}
	}
	return r.sections(keys...)
}

// literal returns a value as JSON, which is valid YAML too.
func literal[T string | []string](value T) string {
	if text := jsonedit.Encode(value); text != "null" {
		return text
	}
	return "[]"
}
