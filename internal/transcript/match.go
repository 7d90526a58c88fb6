package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// node is an event, or a part of one.
// It caches the values that were looked up, since most rules ask for the same few.
type node struct {
	json   gjson.Result
	values map[string]gjson.Result
}

func newNode(json gjson.Result) node { return node{json, map[string]gjson.Result{}} }

func (n node) get(path string) gjson.Result {
	value, known := n.values[path]
	if !known {
		value = n.json.Get(path)
		n.values[path] = value
	}
	return value
}

func (n node) first(paths string) gjson.Result {
	for path := range strings.FieldsSeq(paths) {
		if value := n.get(path); !slices.Contains([]string{"", "{}", "[]"}, value.String()) {
			return value
		}
	}
	return gjson.Result{}
}

func (n node) meets(condition string) bool {
	path, values, compares := strings.Cut(condition, "=")
	if !compares {
		return n.get(path).Exists()
	}
	got := n.get(path).String()
	for value := range strings.SplitSeq(values, ",") {
		if value == got {
			return true
		}
	}
	return false
}

func (n node) meetsAll(conditions string) bool {
	for condition := range strings.FieldsSeq(conditions) {
		if !n.meets(condition) {
			return false
		}
	}
	return true
}

// match is what a rule has found.
type match struct {
	Entry
	id    string
	piece bool
}

func (r rule) matches(event node) (found []match) {
	if !event.meetsAll(r.when) {
		return nil
	}
	parts := []node{event}
	if r.each != "" {
		parts = nil
		for _, element := range event.first(r.each).Array() { // an object is a list of itself
			parts = append(parts, newNode(element))
		}
	}
	for _, part := range parts {
		if part.meetsAll(r.where) {
			found = append(found, r.read(event, part))
		}
	}
	return found
}

func (r rule) read(event, part node) match {
	m := match{piece: r.piece, id: cmp.Or(part.first(r.id).String(), event.first(r.id).String())}
	m.Kind = r.kind
	m.Tool = cmp.Or(strings.TrimSuffix(part.first(r.tool).Str, "ToolCall"), r.named)
	m.Failed = slices.ContainsFunc(strings.Fields(r.failed), part.meets)
	if value := part.first(r.text); r.kind == Call {
		m.Text = MainArgument(value.String())
	} else {
		m.Text = textOf(value)
	}
	return m
}

// MainArgument returns the part of a tool's input that is worth showing,
// or the whole input if it has none of the usual fields.
func MainArgument(input string) string {
	if !gjson.Valid(input) {
		return input
	}
	main := newNode(gjson.Parse(input)).first("command pattern file_path filePath path notebook_path dir_path url query description")
	return cmp.Or(main.String(), input)
}

// textOf reads a text, or a list of texts and blocks. A block with no text, such as a picture, is only named.
func textOf(value gjson.Result) string {
	if !value.IsArray() {
		return value.String()
	}
	var texts []string
	for _, block := range value.Array() {
		switch text := block.Get("text"); {
		case !block.IsObject():
			texts = append(texts, block.String())
		case text.Exists():
			texts = append(texts, text.String())
		default:
			texts = append(texts, "["+cmp.Or(block.Get("type").Str, "data")+"]")
		}
	}
	return strings.Join(texts, "\n")
}
