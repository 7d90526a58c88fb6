package taskfile

import (
	"encoding/json"
	"slices"
	"strings"

	"hench/internal/backlog"
)

// record is a JSON object or a YAML mapping, with the places of its values.
type record struct {
	file *file
	span
	fields []field
	keysAt int // where the first key starts

	// A new field goes at addAt, as lead, its key, colon, its value and trail.
	addAt              int
	lead, colon, trail string
	isJSON             bool
}

type field struct {
	key string
	place
	text string   // of a scalar
	list []string // of a list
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

// list takes a scalar for a list of one.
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
	if f := r.get(key); f != nil {
		return f.place
	}
	return place{span: span{r.addAt, r.addAt}, absent: true, before: r.lead + r.spell(key) + r.colon, after: r.trail}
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

// others returns the text of all fields but the known ones.
func (r *record) others(known ...string) string {
	var keys []string
	for _, f := range r.fields[:min(len(r.fields), 100)] {
		if !slices.Contains(known, f.key) {
			keys = append(keys, f.key)
		}
	}
	return r.sections(keys...)
}

// readFlag sets an item's status from a field that is true once it is done.
func (d *document) readFlag(it *item, key string) {
	switch strings.ToLower(it.record.text(key)) {
	case "true", "yes":
		it.Status = backlog.Completed
	case "false", "no", "":
	default:
		d.setAside(it, key, "true or false")
	}
	ticked := it.Status == backlog.Completed
	it.slots = func() []slot {
		return []slot{{name: key, place: it.record.place(key), ticked: ticked, done: "true", open: "false"}}
	}
}

// separatorBefore is what must stand between an item and the one before it.
func separatorBefore(it *item) string {
	before := it.file.text[:it.start]
	trimmed := strings.TrimRight(before, " \t\r\n")
	if it.record != nil && it.file.text[it.start] == '{' && (strings.HasSuffix(trimmed, ",") || strings.HasSuffix(trimmed, "[")) {
		return "," + before[len(trimmed):]
	}
	return it.file.lineEnding()
}

// literal spells a value as JSON, which YAML reads too.
func literal[T string | []string](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings always encode
	if text.String() == "null\n" {
		return "[]"
	}
	return strings.TrimSpace(text.String())
}
