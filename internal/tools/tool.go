package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// tool is one tool of the model's. Its params give both its schema and the checks on its input.
type tool struct {
	name, description string
	readOnly          bool
	params            []param
	run               func(ctx context.Context, input json.RawMessage) (string, error)
}

type param struct {
	Kind  kind     `json:"type"`
	About string   `json:"description"`
	Enum  []string `json:"enum,omitempty"`

	name  string
	alias string // another name that models use for it
	need  need
}

type kind string

const (
	text    kind = "string"
	integer kind = "integer"
	boolean kind = "boolean"
)

type need int

const (
	optional need = iota
	required      // and not empty
	present       // but may be empty
)

// typed adapts a function that takes a struct to one that takes JSON.
func typed[In any](run func(context.Context, In) (string, error)) func(context.Context, json.RawMessage) (string, error) {
	return func(ctx context.Context, input json.RawMessage) (string, error) {
		var in In
		if err := json.Unmarshal(input, &in); err != nil {
			return "", err
		}
		return run(ctx, in)
	}
}

func (t tool) schema() json.RawMessage {
	schema := struct {
		Type       string           `json:"type"`
		Properties map[string]param `json:"properties"`
		Required   []string         `json:"required,omitempty"`
	}{Type: "object", Properties: map[string]param{}}
	for _, p := range t.params {
		schema.Properties[p.name] = p
		if p.need != optional {
			schema.Required = append(schema.Required, p.name)
		}
	}
	data, _ := json.Marshal(schema) // strings always marshal
	return data
}

// validate checks the input against the tool's parameters, and returns it with aliases replaced by their names.
func (t tool) validate(input json.RawMessage) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	if len(bytes.TrimSpace(input)) > 0 && json.Unmarshal(input, &given) != nil {
		return nil, t.misuse("The input is not a JSON object.")
	}
	// Some models send null for each parameter that they leave out.
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })

	valid := map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(t.params, func(p param) bool { return name == p.name || name != "" && name == p.alias })
		if i < 0 {
			return nil, t.misuse("There is no parameter %q.", name)
		}
		if want := t.params[i].wants(given[name]); want != "" {
			return nil, t.misuse("%q must be %s, not %s.", name, want, clip(string(given[name]), maxQuote))
		}
		valid[t.params[i].name] = given[name]
	}
	for _, p := range t.params {
		if p.need != optional && valid[p.name] == nil {
			return nil, t.misuse("The parameter %q is missing.", p.name)
		}
	}
	return json.Marshal(valid)
}

// wants describes the value that the parameter needs, or returns "" if value is acceptable.
func (p param) wants(value json.RawMessage) string {
	var s string
	switch {
	case p.Kind == integer && json.Unmarshal(value, new(uint32)) != nil:
		return "a whole number from 0 to 4294967295"
	case p.Kind == boolean && json.Unmarshal(value, new(bool)) != nil:
		return "true or false"
	case p.Kind == text && json.Unmarshal(value, &s) != nil:
		return "a string"
	case p.need == required && s == "":
		return "a string with something in it"
	case p.Enum != nil && s != "" && !slices.Contains(p.Enum, s):
		return "one of " + strings.Join(p.Enum, ", ")
	}
	return ""
}

func (t tool) misuse(format string, args ...any) error {
	var names []string
	for _, p := range t.params {
		if p.need == optional {
			p.name += " (optional)"
		}
		names = append(names, p.name)
	}
	return fmt.Errorf("%s %s takes: %s.", fmt.Sprintf(format, args...), t.name, strings.Join(names, ", "))
}
