package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// byName is the value of a setting that maps names to values. A later file adds to the map of an earlier one.
type byName[T any] struct {
	to        *map[string]T
	checkName func(setting string, n node) error
	parse     func(setting string, n node) (T, error)
}

func (m byName[T]) Set(string) error { return errors.New("expected an object") }
func (m byName[T]) String() string   { return fmt.Sprint(*m.to) }
func (m byName[T]) Type() string     { return "object" }
func (m byName[T]) data() any        { return *m.to }

func (m byName[T]) read(name string, n node) error {
	if n.kind != objectNode && n.kind != null {
		return invalid(name, n, "expected an object")
	}
	for _, child := range n.children {
		if err := m.checkName(name, child); err != nil {
			return err
		}
		value, err := m.parse(name+"."+child.key, child)
		if err != nil {
			return err
		}
		if *m.to == nil {
			*m.to = map[string]T{}
		}
		(*m.to)[child.key] = value
	}
	return nil
}

func anyName(string, node) error { return nil }

func someText(setting string, n node) (string, error) {
	if n.kind != stringNode || strings.TrimSpace(n.text) == "" {
		return "", invalid(setting, n, "expected some text")
	}
	return strings.TrimSpace(n.text), nil
}

// commitPreset is the value of commitMessage. As in gnhf, it can only be {"preset": "conventional"}.
type commitPreset struct{ conventional *bool }

func (p commitPreset) Set(string) error { return errors.New("expected an object") }

func (p commitPreset) Type() string { return "object" }

func (p commitPreset) String() string {
	if *p.conventional {
		return `{"preset":"conventional"}`
	}
	return ""
}

func (p commitPreset) data() any {
	if *p.conventional {
		return json.RawMessage(p.String())
	}
	return nil
}

func (p commitPreset) read(name string, n node) error {
	if n.kind != objectNode {
		return invalid(name, n, "expected an object")
	}
	for _, child := range n.children {
		if child.key != "preset" {
			return child.errorf("Unsupported config key for %s.%s: only preset is", name, child.key)
		}
	}
	if n.child("preset").text != "conventional" {
		return invalid(name+".preset", n, `expected "conventional"`)
	}
	*p.conventional = true
	return nil
}
