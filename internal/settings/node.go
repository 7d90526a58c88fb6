package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// maxDepth is the deepest level of a file that is read. No setting lies anywhere near that deep.
const maxDepth = 8

// node is a value in a settings file, JSON or YAML.
type node struct {
	kind     nodeKind
	key      string // the node's key in its parent, if that is an object
	line     int
	text     string // the value of a string or a literal
	children []node
}

type nodeKind int

const (
	null nodeKind = iota
	stringNode
	literal // a number or a boolean
	listNode
	objectNode
)

func (n node) child(key string) node {
	for _, c := range n.children {
		if c.key == key {
			return c
		}
	}
	return node{}
}

// lineError is a fault at a line of a file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %v", e.line, e.err) }

func (n node) errorf(format string, args ...any) error {
	return &lineError{n.line, fmt.Errorf(format, args...)}
}

func parseJSON(text string) (node, error) {
	if strings.TrimSpace(text) == "" {
		return node{}, nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		at := node{line: 1 + strings.Count(text[:max(syntax.Offset-1, 0)], "\n")}
		return at, at.errorf("%w\nCorrect the file; JSON allows no comments and no trailing commas.", syntax)
	}
	counted, line := 0, 1 // values come in the order of the text
	var convert func(gjson.Result, int) node
	convert = func(value gjson.Result, depth int) node {
		if value.Index > counted {
			line, counted = line+strings.Count(text[counted:value.Index], "\n"), value.Index
		}
		n := node{kind: literal, line: line}
		switch {
		case value.Type == gjson.Null:
			n.kind = null
		case value.Type == gjson.String:
			n.kind, n.text = stringNode, value.Str
		case value.Type != gjson.JSON:
			n.text = value.Raw
		default:
			n.kind = objectNode
			if value.IsArray() {
				n.kind = listNode
			}
			value.ForEach(func(key, item gjson.Result) bool {
				if depth < maxDepth {
					child := convert(item, depth+1)
					child.key = key.Str
					n.children = append(n.children, child)
				}
				return true
			})
		}
		return n
	}
	return convert(gjson.Parse(text), 0), nil
}

func parseYAML(text string) (node, error) {
	var document yaml.Node
	// Decoding refuses a key that is given twice, and aliases that multiply.
	err := yaml.Unmarshal([]byte(text), &document)
	if err == nil && len(document.Content) > 0 {
		err = document.Decode(new(any))
	}
	if err != nil {
		at := node{line: 1}
		if _, rest, found := strings.Cut(err.Error(), "line "); found {
			_, _ = fmt.Sscanf(rest, "%d", &at.line) // the library gives the line only in its message
		}
		return at, at.errorf("%s\nCorrect the file, or delete it to go back to the defaults.", strings.Join(strings.Fields(err.Error()), " "))
	}
	if len(document.Content) == 0 {
		return node{}, nil
	}
	return convertYAML(document.Content[0], 0), nil
}

func convertYAML(y *yaml.Node, depth int) node {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	n := node{kind: literal, line: y.Line, text: y.Value}
	switch {
	case depth > maxDepth || y.Tag == "!!null":
		n.kind = null
	case y.Tag == "!!str":
		n.kind = stringNode
	case y.Kind == yaml.SequenceNode:
		n.kind = listNode
		for _, item := range y.Content {
			n.children = append(n.children, convertYAML(item, depth+1))
		}
	case y.Kind == yaml.MappingNode:
		n.kind = objectNode
		for i := 0; i+1 < len(y.Content); i += 2 {
			child := convertYAML(y.Content[i+1], depth+1)
			child.key, child.line = y.Content[i].Value, y.Content[i].Line
			n.children = append(n.children, child)
		}
	}
	return n
}
