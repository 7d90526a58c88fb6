package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Value is a setting's field, seen as text. It is a pflag.Value.
type Value interface {
	Set(text string) error
	String() string
	Type() string
	// read takes the value from a file, in which the setting has the given name.
	read(name string, n node) error
	// data is the value for encoding as JSON, and nil where there is none.
	data() any
	// schema describes what read takes.
	schema() *schema
}

type field[T any] struct {
	to     *T
	kind   string
	parse  func(string) (T, error)
	format func(T) string
}

func (f field[T]) String() string { return f.format(*f.to) }
func (f field[T]) Type() string   { return f.kind }

func (f field[T]) data() any {
	switch text := f.String(); {
	case f.kind == "list":
		return *f.to
	case text == "":
		return nil
	case f.kind == "number" || f.kind == "bool":
		return json.RawMessage(text)
	default:
		return text
	}
}

func (f field[T]) Set(text string) error {
	value, err := f.parse(text)
	if err == nil {
		*f.to = value
	}
	return err
}

func (f field[T]) read(name string, n node) error {
	switch list, isList := any(f.to).(*[]string); {
	case n.kind == null:
		return nil
	case n.kind == listNode && f.kind == "list" && isList:
		*list = []string{}
		for i, item := range n.children {
			text, err := someText(fmt.Sprintf("%s[%d]", name, i), item)
			if err != nil {
				return err
			}
			*list = append(*list, text)
		}
		return nil
	case n.kind == listNode, n.kind == objectNode, n.kind == literal && (f.kind == "string" || f.kind == "list"):
		return invalid(name, n, "expected a "+f.kind)
	}
	if err := f.Set(n.text); err != nil {
		return invalid(name, n, err)
	}
	return nil
}

func text(to *string) Value {
	return field[string]{to, "string", func(s string) (string, error) {
		if strings.TrimSpace(s) == "" {
			return "", errors.New("expected some text")
		}
		return s, nil
	}, func(s string) string { return s }}
}

func list(to *[]string) Value {
	return field[[]string]{to, "list", func(s string) ([]string, error) {
		items := strings.FieldsFunc(s, func(r rune) bool { return r == ',' })
		for i := range items {
			items[i] = strings.TrimSpace(items[i])
		}
		return items, nil
	}, func(items []string) string { return strings.Join(items, ",") }}
}

func boolean(to *bool) Value { return truth(to, "bool", "true", "false") }

// onOff is a boolean whose flag needs a value.
func onOff(to *bool) Value { return truth(to, "on|off", "on", "off") }

func truth(to *bool, kind, yes, no string) Value {
	return field[bool]{to, kind, func(s string) (bool, error) {
		switch strings.ToLower(s) {
		case "true", "on":
			return true, nil
		case "false", "off":
			return false, nil
		}
		return false, fmt.Errorf("expected %s or %s", yes, no)
	}, func(value bool) string {
		if value {
			return yes
		}
		return no
	}}
}

// maxExact is the largest number that every reader of JSON holds exactly.
const maxExact = 1<<53 - 1

func number[N int | int64](to *N, least, most int64) Value {
	return bounded{least: least, most: most, Value: field[N]{to, "number", func(s string) (N, error) {
		n, err := strconv.ParseInt(s, 10, 64)
		switch {
		case err == nil && n >= least && n <= most:
			return N(n), nil
		case most == maxExact:
			return 0, fmt.Errorf("expected a whole number, %d or more", least)
		default:
			return 0, fmt.Errorf("expected a whole number from %d to %d", least, most)
		}
	}, func(n N) string { return strconv.FormatInt(int64(n), 10) }}}
}

// bounded is a number that knows its range.
type bounded struct {
	Value
	least, most int64
}

// choice is a value that is one of a list of words. Its type is those words, joined by bars.
func choice(to *string, values ...string) Value {
	return field[string]{to, strings.Join(values, "|"), func(s string) (string, error) {
		i := slices.IndexFunc(values, func(value string) bool { return strings.EqualFold(value, s) })
		if i < 0 {
			return "", errors.New("expected one of " + strings.Join(values, ", "))
		}
		return values[i], nil
	}, func(s string) string { return s }}
}

// globList is a list whose items must be well-formed globs.
type globList struct {
	Value
	to *[]string
}

func globs(to *[]string) Value { return globList{list(to), to} }

func (g globList) read(name string, n node) error {
	if err := g.Value.read(name, n); err != nil {
		return err
	}
	if i := slices.IndexFunc(*g.to, func(glob string) bool { return !doublestar.ValidatePattern(glob) }); i >= 0 {
		return invalid(name, n, fmt.Sprintf("%q is not a glob", (*g.to)[i]))
	}
	return nil
}

// optional is a value that may be left unset, for a setting whose zero value has a meaning of its own.
func optional[T any](to **T, kind string, parse func(string) (T, error), format func(T) string) Value {
	return field[*T]{to, kind, func(s string) (*T, error) {
		value, err := parse(s)
		return &value, err
	}, func(value *T) string {
		if value == nil {
			return ""
		}
		return format(*value)
	}}
}

func limit[N int | int64](to **N) Value {
	return optional(to, "number", func(s string) (N, error) {
		n, err := strconv.ParseUint(s, 10, 53)
		if err != nil {
			return 0, errors.New("expected a whole number, 0 or more")
		}
		return N(n), nil
	}, func(n N) string { return strconv.FormatInt(int64(n), 10) })
}

func duration(to *time.Duration) Value {
	return field[time.Duration]{to, "duration", ParseDuration, FormatDuration}
}

func asIs(s string) (string, error) { return s, nil }
