package settings

import (
	"bytes"
	"encoding/json"
	"strings"

	"hench/internal/jsonedit"
)

// schema is the part of JSON Schema that the settings need.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        string             `json:"type,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int64             `json:"minimum,omitempty"`
	Maximum     int64              `json:"maximum,omitempty"`
	Default     json.RawMessage    `json:"default,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Others      *schema            `json:"additionalProperties,omitempty"`
}

// Schema returns the JSON Schema of the settings files.
func Schema() string {
	root := &schema{
		Dialect: "http://json-schema.org/draft-07/schema#", Title: "hench settings", Type: "object",
		// n-dx's files hold the hench.* keys one level down.
		Properties: map[string]*schema{"hench": {Ref: "#"}},
	}
	s := Defaults()
	for _, setting := range s.Table() {
		for _, key := range []string{setting.Key, setting.Alias} {
			if key == "" {
				continue
			}
			leaf := setting.Value.schema()
			if inMilliseconds(key) {
				leaf = &schema{AnyOf: []*schema{{Type: "integer", Minimum: new(int64)}, leaf}}
			}
			leaf.Description = setting.Description()
			if value := s.valueOf(Key{base: key, setting: setting}); value != "null" {
				leaf.Default = json.RawMessage(value)
			}
			root.put(strings.Split(strings.TrimPrefix(key, "hench."), "."), leaf)
		}
	}
	return indented(root)
}

func indented(value any) string {
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(jsonedit.Encode(value)), "", "  ") // Encode returns valid JSON
	return text.String() + "\n"
}

// Description returns Help without the backquotes that mark the placeholder of a flag's value.
func (s Setting) Description() string { return strings.ReplaceAll(s.Help, "`", "") }

func (s *schema) put(path []string, leaf *schema) {
	if len(path) == 1 {
		s.Properties[path[0]] = leaf
		return
	}
	if s.Properties[path[0]] == nil {
		s.Properties[path[0]] = &schema{Type: "object", Properties: map[string]*schema{}}
	}
	s.Properties[path[0]].put(path[1:], leaf)
}

func textSchema() *schema { return &schema{Type: "string", Pattern: `\S`} }
func listSchema() *schema { return &schema{Type: "array", Items: textSchema()} }

func (f field[T]) schema() *schema {
	switch f.kind {
	case "string":
		return textSchema()
	case "list":
		return listSchema()
	case "bool":
		return &schema{Type: "boolean"}
	case "on|off":
		return &schema{AnyOf: []*schema{{Type: "boolean"}, {Enum: []string{"on", "off"}}}}
	case "number":
		return &schema{Type: "integer", Minimum: new(int64)}
	case "dollars":
		return &schema{AnyOf: []*schema{{Type: "number", Minimum: new(int64)}, {Type: "string", Pattern: `^\$?[0-9.]+$`}}}
	case "percent":
		return &schema{Type: "string", Pattern: `^[0-9.]+ ?%$`}
	case "duration":
		return &schema{Type: "string", Pattern: `^(0|[0-9]+d|([0-9.]+(ms|s|m|h))+)$`}
	default:
		return &schema{Enum: strings.Split(f.kind, "|")}
	}
}

func (b bounded) schema() *schema {
	return &schema{Type: "integer", Minimum: &b.least, Maximum: b.most}
}

func (a agents) schema() *schema { return &schema{AnyOf: []*schema{textSchema(), listSchema()}} }

func (m byName[T]) schema() *schema {
	entry := textSchema()
	switch any(m.to).(type) {
	case *map[string][]string:
		entry = listSchema()
	case *map[string]Price:
		dollars := &schema{Type: "number", Minimum: new(int64)}
		entry = &schema{Type: "object", Required: []string{"input", "output"},
			Properties: map[string]*schema{"input": dollars, "output": dollars, "cacheRead": dollars, "cacheWrite": dollars}}
	}
	return &schema{Type: "object", Others: entry}
}

func (p commitPreset) schema() *schema {
	return &schema{Type: "object", Required: []string{"preset"}, Properties: map[string]*schema{"preset": {Enum: []string{"conventional"}}}}
}
