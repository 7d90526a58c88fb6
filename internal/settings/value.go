package settings

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Value is a setting's field, seen as text. It is a pflag.Value.
type Value interface {
	Set(text string) error
	String() string
	Type() string
	setJSON(value gjson.Result) error
}

type field[T any] struct {
	to     *T
	kind   string
	parse  func(string) (T, error)
	format func(T) string
}

func (f field[T]) String() string { return f.format(*f.to) }
func (f field[T]) Type() string   { return f.kind }

func (f field[T]) Set(text string) error {
	value, err := f.parse(text)
	if err == nil {
		*f.to = value
	}
	return err
}

func (f field[T]) setJSON(value gjson.Result) error {
	switch {
	case f.kind == "list" && value.IsArray():
		var items []string
		for _, item := range value.Array() {
			if item.Type != gjson.String {
				return errors.New("expected a list of strings")
			}
			items = append(items, item.Str)
		}
		*any(f.to).(*[]string) = items //nolint:forcetypeassert // the kind says so
		return nil
	case value.Type == gjson.JSON, value.Type != gjson.String && (f.kind == "string" || f.kind == "list"):
		return errors.New("expected a " + f.kind)
	}
	return f.Set(value.String())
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

func boolean(to *bool) Value {
	return field[bool]{to, "bool", func(s string) (bool, error) {
		switch strings.ToLower(s) {
		case "true", "on":
			return true, nil
		case "false", "off":
			return false, nil
		}
		return false, errors.New("expected true or false")
	}, strconv.FormatBool}
}

func positive(to *int) Value {
	return field[int]{to, "number", func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < 1 {
			return 0, errors.New("expected a whole number, 1 or more")
		}
		return n, nil
	}, strconv.Itoa}
}

func duration(to *time.Duration) Value {
	return field[time.Duration]{to, "duration", parseDuration, FormatDuration}
}

func parseDuration(s string) (time.Duration, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	unit := time.Duration(1)
	if days, ok := strings.CutSuffix(s, "d"); ok && len(days) <= 5 && strings.Trim(days, "0123456789") == "" {
		s, unit = days+"h", 24
	}
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 {
		return 0, errors.New("expected a duration with its unit, such as 90s, 30m, 2h or 1d")
	}
	return d * unit, nil
}

// FormatDuration writes a duration as a user would: 2h, not 2h0m0s.
func FormatDuration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = s[:len(s)-2]
	}
	if strings.HasSuffix(s, "h0m") {
		s = s[:len(s)-2]
	}
	return s
}
