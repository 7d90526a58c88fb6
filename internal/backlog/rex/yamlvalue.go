package rex

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// yamlValue is all that follows a key's colon, or a list element's dash, in front matter.
//
// Rex is laxer than YAML about values on one line (`title: Fix: [a] #12` is all title),
// and the YAML library alone takes 28 µs an item. So it gets only what Rex does not write.
type yamlValue string

// header splits the first line into the value and its trailing space and comment.
func (v yamlValue) header() (value, trailer string) {
	first, _, _ := strings.Cut(string(v), "\n")
	first = strings.TrimRight(first, "\r")
	value = strings.Trim(first, " \t")
	if value == "" || value[0] == '#' {
		return "", first
	}
	value = strings.TrimRight(value[:commentStart(value)], " \t")
	return value, first[len(indentOf(first))+len(value):]
}

// commentStart returns the offset of the comment after a value, or else the value's length.
func commentStart(value string) int {
	enclosed := strings.ContainsAny(value[:1], `"'[{`)
	var open byte // the quote that is open
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case open == '"' && c == '\\':
			i++
		case open != 0:
			if c == open {
				open = 0
			}
		case enclosed && (c == '"' || c == '\'') && (i == 0 || strings.IndexByte(" [{,:'", value[i-1]) >= 0):
			open = c
		case c == '#' && indentOf(value[i-1:i]) != "":
			closed := enclosed && strings.ContainsAny(lastByte(strings.TrimSpace(value[:i])), `"']}`)
			if closed || i+1 == len(value) || indentOf(value[i+1:]) != "" {
				return i
			}
		}
	}
	return len(value)
}

func lastByte(s string) string { return s[max(0, len(s)-1):] }

func isNull(value string) bool { return value == "" || value == "null" || value == "~" }

func isListElement(line string) bool { return line == "-" || strings.HasPrefix(line, "- ") }

func isBlockHeader(value string) bool {
	value, _, _ = strings.Cut(value, " #")
	return value != "" && (value[0] == '|' || value[0] == '>') && strings.Trim(value[1:], "+-123456789 ") == ""
}

func (v yamlValue) multiline() bool { return strings.Contains(string(v), "\n") }

func (v yamlValue) text() (string, error) {
	value, _ := v.header()
	if v.multiline() || isBlockHeader(value) {
		node, err := v.node()
		if err != nil {
			return "", err
		}
		if node.Kind != yaml.ScalarNode {
			return "", errNotText
		}
		return strings.TrimRight(node.Value, "\n"), nil
	}
	switch {
	case isNull(value):
		return "", nil
	case value[0] != '"' && value[0] != '\'':
		return value, nil
	case gjson.Valid(value):
		return gjson.Parse(value).Str, nil
	}
	if node, err := v.node(); err == nil && node.Kind == yaml.ScalarNode {
		return node.Value, nil
	}
	switch end := strings.LastIndexByte(value, value[0]); end {
	case 0:
		return "", errors.New("its quote is never closed; add the closing quote")
	case len(value) - 1:
		return value[1:end], nil // such as "C:\dir", with its stray backslash
	default:
		return value, nil // such as "Save" does nothing
	}
}

func (v yamlValue) list() ([]string, error) {
	value, _ := v.header()
	if elements := v.elements(); value == "" && elements != nil {
		return texts(elements)
	}
	if !strings.HasPrefix(strings.TrimSpace(string(v)), "[") {
		return texts([]yamlValue{v})
	}
	if !v.multiline() && json.Valid([]byte(value)) {
		return jsonValue{gjson.Parse(value)}.list()
	}
	var list []string
	if node, err := v.node(); err != nil || node.Decode(&list) != nil {
		return nil, errNotList
	}
	return list, nil
}

// elements splits a list that has a dash before each element. It returns nil for anything else.
func (v yamlValue) elements() []yamlValue {
	var elements []yamlValue
	var indent string
	start := 0
	for l := range lines(string(v), 0) {
		content := strings.TrimLeft(l.text, " \t")
		switch {
		case l.start == 0 || content == "":
		case isListElement(content) && (elements == nil || len(indentOf(l.text)) <= len(indent)):
			indent = indentOf(l.text)
			start = l.start + len(indent) + 1
			elements = append(elements, v[start:l.end])
		case content[0] == '#' && (elements == nil || len(indentOf(l.text)) <= len(indent)):
		case elements == nil:
			return nil
		default:
			elements[len(elements)-1] = v[start:l.end]
		}
	}
	return elements
}

// texts reads the values that are not null.
func texts(values []yamlValue) ([]string, error) {
	var list []string
	for _, v := range values {
		if value, _ := v.header(); isNull(value) && !v.multiline() {
			continue
		}
		text, err := v.text()
		if err != nil {
			return nil, err
		}
		list = append(list, text)
	}
	return list, nil
}

func (v yamlValue) json() (string, error) {
	if value := strings.TrimSpace(string(v)); json.Valid([]byte(value)) {
		return jsonValue{gjson.Parse(value)}.json()
	}
	node, err := v.node()
	if err != nil {
		return "", err
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return "", notYAML(err)
	}
	data, err := json.Marshal(value)
	if err != nil {
		return "", errors.New("it has no JSON form; write it as JSON on one line")
	}
	return jsonValue{gjson.ParseBytes(data)}.json()
}

func (v yamlValue) node() (*yaml.Node, error) {
	var doc struct{ Key yaml.Node }
	if err := yaml.Unmarshal([]byte("key:"+v+"\n"), &doc); err != nil {
		return nil, notYAML(err)
	}
	return &doc.Key, nil
}

func notYAML(err error) error {
	// The library's line numbers count from the field, not from the top of the file.
	cause := err.Error()
	cause = cause[strings.LastIndex(cause, ": ")+1:]
	return fmt.Errorf("it is not valid YAML (%.100s); fix its quotes, brackets or indentation", strings.TrimSpace(cause))
}
