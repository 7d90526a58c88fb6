package yamldoc

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// standInKey goes before an entry's value, to make a document of it.
const standInKey = "key: "

// Value parses the entry's value.
func (e Entry) Value() (Value, error) {
	if v, ok := e.literal(); ok {
		return v, nil
	}
	return e.parsed()
}

// literal reads the values that need no parser: a JSON string, bare words, and the empty list.
// The YAML library rejects some JSON strings, such as one with a surrogate pair.
// Starting it for every field would also make a backlog several times slower to read.
func (e Entry) literal() (v Value, ok bool) {
	typed, trailer := e.Typed()
	switch {
	case typed == "" || e.Multiline():
		return v, false
	case typed[0] == '"' && gjson.Valid(typed):
		v = Value{Kind: Scalar, Style: Quoted, Text: gjson.Parse(typed).Str}
	case isBareWords(typed):
		v = Value{Kind: Scalar, Text: typed}
	case typed == "[]":
		v = Value{Kind: List, Style: Flow}
	default:
		return v, false
	}
	v.End = e.End - len(trailer)
	v.Start = v.End - len(typed)
	return v, true
}

func isBareWords(text string) bool {
	const lettersAndDigits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return strings.ContainsAny(text[:1], lettersAndDigits) &&
		strings.Trim(text, lettersAndDigits+" -_.,/()") == "" && !strings.EqualFold(text, "null")
}

func (e Entry) parsed() (Value, error) {
	text, n, err := e.node()
	if err != nil {
		return Value{}, err
	}
	v := newBuilder(text, e.AfterColon-len(standInKey)).value(n)
	if v.Start == v.End {
		v.Span = Span{e.AfterColon, e.AfterColon}
	}
	return v, nil
}

// Decode stores the entry's value in out, as yaml.Unmarshal would.
func (e Entry) Decode(out any) error {
	_, n, err := e.node()
	if err != nil {
		return err
	}
	if err := n.Decode(out); err != nil {
		return withoutLine(err)
	}
	return nil
}

// node returns the YAML library's node for the value, and the text that the node's position refers to.
func (e Entry) node() (text string, n *yaml.Node, err error) {
	text = standInKey + e.Raw() + "\n"
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", nil, withoutLine(err)
	}
	keyAndValue := document.Content[0].Content
	if len(keyAndValue) != 2 { // a Unicode line separator can start another field
		return "", nil, errors.New("it holds more than one field; put it in double quotes")
	}
	return text, keyAndValue[1], nil
}

// withoutLine drops the library's line number, which counts from the entry and not from the top of the file.
func withoutLine(err error) error {
	cause := err.Error()
	cause = cause[strings.LastIndex(cause, ": ")+1:]
	return fmt.Errorf("it is not valid YAML (%.100s); fix its quotes, brackets or indentation", strings.TrimSpace(cause))
}

// Typed splits the first line after the colon into the value as it was typed, which need not be YAML,
// and the space and comment after it. In unquoted text, as in `Fix #12`, a # starts a comment only before a space.
func (e Entry) Typed() (value, trailer string) {
	l := lineAt(e.text[:e.End], e.AfterColon)
	if l.content == "" || l.isComment() {
		return "", e.text[l.Start:l.End]
	}
	value = strings.TrimRight(l.content[:commentStart(l.content)], " \t")
	return value, e.text[l.Start+l.indent+len(value) : l.End]
}

// commentStart returns the offset of the comment after a value, or else the value's length.
func commentStart(value string) int {
	enclosed := strings.ContainsAny(value[:1], `"'[{`)
	for i := 0; i < len(value); i++ {
		switch {
		case enclosed && isQuote(value[i]) && (i == 0 || strings.ContainsAny(value[i-1:i], " [{,:'")):
			i += quotedLength(value[i:]) - 1
		case value[i] == '#' && isBlank(value[i-1]):
			before := strings.TrimRight(value[:i], " \t")
			closed := enclosed && strings.ContainsAny(before[len(before)-1:], `"']}`)
			if closed || i+1 == len(value) || isBlank(value[i+1]) {
				return i
			}
		}
	}
	return len(value)
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
