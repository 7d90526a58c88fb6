// Package yamldoc reads YAML with the place of each value, so that an edit can change only the bytes that must change.
// Parse reads a document whole. Split reads one field at a time, for front matter, which is often not quite YAML.
package yamldoc

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Span is a range of a text's bytes.
type Span struct{ Start, End int }

// Kind is what a Value holds.
type Kind int

// The kinds of Value.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Style is how a Value is spelt.
type Style int

// The styles of Value.
const (
	Plain  Style = iota // a bare scalar, or a list or map that is laid out by indentation
	Quoted              // a scalar in quotes
	Block               // a scalar under | or >
	Flow                // a list or map in brackets
	Alias               // *name: its items and fields have their places at the anchor
)

// Value is a YAML value. Its span includes any anchor or tag, but not a comment that follows it.
// A value that is left out has an empty span.
type Value struct {
	Span
	Kind   Kind
	Style  Style
	Text   string  // of a Scalar, or as a Null is spelt
	Items  []Value // of a List
	Fields []Field // of a Map, with any repeated keys
}

// Field is a key of a map, with its value.
type Field struct {
	Key        Value
	AfterColon int
	Value      Value
}

// Parse reads the first document of a text, whose top level must repeat no key.
// Its error names the line, where the library knows it.
func Parse(text string) (Value, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return Value{}, err
	}
	root, lines := document.Content[0], map[string]int{}
	for i := 0; i < len(root.Content) && root.Kind == yaml.MappingNode; i += 2 {
		key := root.Content[i]
		if first := lines[key.Value]; first != 0 {
			return Value{}, fmt.Errorf("line %d: the key %q is at line %d too", key.Line, key.Value, first)
		}
		lines[key.Value] = key.Line
	}
	return newBuilder(text, 0).value(root), nil
}

// Get returns the value of the last field with the key, or a Null.
func (v Value) Get(key string) Value {
	var found Value
	for _, field := range v.Fields {
		if field.Key.Text == key {
			found = field.Value
		}
	}
	return found
}

// builder makes Values of the library's nodes.
type builder struct {
	positions
	shift   int // added to each offset, for a text that stands for a part of a larger one
	anchors map[*yaml.Node]Value
}

func newBuilder(text string, shift int) *builder {
	return &builder{positions: newPositions(text), shift: shift, anchors: map[*yaml.Node]Value{}}
}

func (b *builder) value(n *yaml.Node) Value {
	start := b.offsetOf(n)
	v := b.content(n)
	v.Span = Span{start + b.shift, b.endOf(v, n, start) + b.shift}
	if n.Anchor != "" {
		b.anchors[n] = v
	}
	return v
}

// content returns a value that lacks only its own span.
func (b *builder) content(n *yaml.Node) Value {
	v := Value{Style: styleOf(n)}
	switch n.Kind {
	case yaml.AliasNode:
		v = b.anchors[n.Alias] // an alias within its own anchor gives a Null
		v.Style = Alias
	case yaml.SequenceNode:
		v.Kind = List
		v.Items = make([]Value, len(n.Content))
		for i, item := range n.Content {
			v.Items[i] = b.value(item)
		}
	case yaml.MappingNode:
		v.Kind = Map
		v.Fields = make([]Field, len(n.Content)/2)
		for i := range v.Fields {
			v.Fields[i] = b.field(n.Content[2*i], n.Content[2*i+1])
		}
	default:
		v.Text = n.Value
		if n.Tag != "!!null" {
			v.Kind = Scalar
		}
	}
	return v
}

func (b *builder) field(key, value *yaml.Node) Field {
	f := Field{Key: b.value(key), Value: b.value(value)}
	f.AfterColon = f.Key.End
	if colon := skipSpace(b.text, f.Key.End-b.shift); strings.HasPrefix(b.text[colon:], ":") {
		f.AfterColon = colon + 1 + b.shift
	}
	if f.Value.Start == f.Value.End { // the library may place an empty value at the next token
		f.Value.Span = Span{f.AfterColon, f.AfterColon}
	}
	return f
}

func styleOf(n *yaml.Node) Style {
	switch {
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return Quoted
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return Block
	case n.Style&yaml.FlowStyle != 0:
		return Flow
	default:
		return Plain
	}
}
