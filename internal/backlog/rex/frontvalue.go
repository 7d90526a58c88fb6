package rex

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/yamldoc"
)

// frontValue is the value of a field or list item in front matter.
// Rex takes unquoted text on one line as it was typed, so `title: Fix: [a] #12` is all title.
type frontValue struct{ *yamldoc.Entry }

func bareValue(text string) frontValue { return frontValue{new(yamldoc.Bare(text))} }

func (v frontValue) text() (string, error) {
	if !v.Multiline() {
		return v.oneLine()
	}
	value, err := v.Value()
	if value.Kind == yamldoc.List || value.Kind == yamldoc.Map {
		return "", errNotText
	}
	return strings.TrimRight(value.Text, "\n"), err
}

func (v frontValue) oneLine() (string, error) {
	typed, _ := v.Typed()
	if isNull(typed) {
		return "", nil
	}
	if !strings.ContainsAny(typed[:1], `"'|>`) {
		return typed, nil
	}
	if value, err := v.Value(); err == nil && value.Kind == yamldoc.Scalar {
		return value.Text, nil
	}
	switch closing := strings.LastIndexByte(typed, typed[0]); {
	case typed[0] == '|' || typed[0] == '>':
		return typed, nil // such as >5 retries
	case closing == 0:
		return "", errors.New("its quote is never closed; add the closing quote")
	case closing == len(typed)-1:
		return typed[1:closing], nil // such as "C:\dir", with its stray backslash
	default:
		return typed, nil // such as "Save" does nothing
	}
}

func isNull(typed string) bool { return typed == "" || typed == "null" || typed == "~" }

func (v frontValue) list() ([]string, error) {
	if items := v.Items(); items != nil {
		return texts(items...)
	}
	if !strings.HasPrefix(strings.TrimSpace(v.Raw()), "[") {
		return texts(*v.Entry)
	}
	if typed, _ := v.Typed(); !v.Multiline() && json.Valid([]byte(typed)) {
		return jsonValue{gjson.Parse(typed)}.list()
	}
	var list []string
	if v.Decode(&list) != nil {
		return nil, errNotList
	}
	return list, nil
}

// texts reads the entries that are not null.
func texts(entries ...yamldoc.Entry) ([]string, error) {
	var list []string
	for _, e := range entries {
		if typed, _ := e.Typed(); isNull(typed) && !e.Multiline() {
			continue
		}
		text, err := frontValue{&e}.text()
		if err != nil {
			return nil, err
		}
		list = append(list, text)
	}
	return list, nil
}

func (v frontValue) json() (string, error) {
	if raw := strings.TrimSpace(v.Raw()); json.Valid([]byte(raw)) {
		return jsonValue{gjson.Parse(raw)}.json()
	}
	var value any
	if err := v.Decode(&value); err != nil {
		return "", err
	}
	data, err := json.Marshal(value)
	if err != nil {
		return "", errors.New("it has no JSON form; write it as JSON on one line")
	}
	return jsonValue{gjson.ParseBytes(data)}.json()
}
