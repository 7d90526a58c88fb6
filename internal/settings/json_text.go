package settings

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// encode returns one of this package's values as compact JSON, with <, > and & as they are.
func encode(value any) string {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // they all have a JSON form
	return strings.TrimSpace(text.String())
}

// nest wraps a value in an object for each key of a path.
func nest(path []string, value string) string {
	for _, key := range slices.Backward(path) {
		value = "{" + encode(key) + ":" + value + "}"
	}
	return value
}

// object is an object in a valid JSON text. Its edits return that text, changed only where it must be.
type object struct {
	text                string
	start, closingBrace int
	members             []member
}

type member struct {
	key                    string
	start, valueStart, end int
}

func rootObject(text string) object { return objectAt(text, strings.IndexByte(text, '{')) }

func objectAt(text string, start int) object {
	// Given the rest of the text, gjson would read on past the object's end.
	var own json.RawMessage
	_ = json.NewDecoder(strings.NewReader(text[start:])).Decode(&own) // the text is valid
	o := object{text: text, start: start, closingBrace: start + len(own) - 1}
	gjson.ParseBytes(own).ForEach(func(key, value gjson.Result) bool {
		o.members = append(o.members, member{key.Str, start + key.Index, start + value.Index, start + value.Index + len(value.Raw)})
		return true
	})
	return o
}

// leadsTo reports whether m is on the way to a path, and returns the rest of the way. Its key may be a dotted one.
func (m member) leadsTo(path []string) (rest []string, ok bool) {
	for i := range path {
		if strings.Join(path[:i+1], ".") == m.key {
			return path[i+1:], true
		}
	}
	return nil, false
}

func (o object) holdsObject(m member) bool { return o.text[m.valueStart] == '{' }

// get returns the JSON at a path, or "". Of a key that is given twice, the last counts.
func (o object) get(path []string) string {
	for _, m := range slices.Backward(o.members) {
		switch rest, ok := m.leadsTo(path); {
		case ok && len(rest) == 0:
			return o.text[m.valueStart:m.end]
		case ok && o.holdsObject(m):
			if value := objectAt(o.text, m.valueStart).get(rest); value != "" {
				return value
			}
		}
	}
	return ""
}

// set puts compact JSON at a path, laid out like its neighbours.
func (o object) set(path []string, value string) string {
	for _, m := range slices.Backward(o.members) {
		switch rest, ok := m.leadsTo(path); {
		case ok && len(rest) > 0 && o.holdsObject(m):
			return objectAt(o.text, m.valueStart).set(rest, value)
		case ok:
			return o.text[:m.valueStart] + o.layOut(nest(rest, value)) + o.text[m.end:]
		}
	}

	colon := ": "
	if root := rootObject(o.text); len(root.members) > 0 {
		first := o.text[root.members[0].start:root.members[0].valueStart]
		colon = first[strings.LastIndexByte(first, '"')+1:]
	}
	added := o.gap() + encode(path[0]) + colon + o.layOut(nest(path[1:], value))
	if len(o.members) == 0 {
		return o.text[:o.start+1] + added + strings.TrimSuffix(o.gap(), o.indentUnit()) + o.text[o.closingBrace:]
	}
	end := o.members[len(o.members)-1].end
	return o.text[:end] + "," + added + o.text[end:]
}

// remove takes out what is at a path, and the objects that this leaves empty.
func (o object) remove(path []string) string {
	for i, m := range slices.Backward(o.members) {
		rest, ok := m.leadsTo(path)
		if ok && len(rest) > 0 {
			if !o.holdsObject(m) || objectAt(o.text, m.valueStart).get(rest) == "" {
				continue
			}
			o = objectAt(objectAt(o.text, m.valueStart).remove(rest), o.start)
			ok = len(objectAt(o.text, m.valueStart).members) == 0
		}
		if ok {
			o = objectAt(o.without(i), o.start)
		}
	}
	return o.text
}

func (o object) without(i int) string {
	switch {
	case len(o.members) == 1:
		return o.text[:o.start+1] + o.text[o.closingBrace:]
	case i == 0:
		return o.text[:o.members[0].start] + o.text[o.members[1].start:]
	default:
		return o.text[:o.members[i-1].end] + o.text[o.members[i].end:]
	}
}

// gap returns the white space that goes before a member.
func (o object) gap() string {
	if len(o.members) > 0 {
		before := o.text[:o.members[len(o.members)-1].start]
		return before[len(strings.TrimRight(before, " \t\r\n")):]
	}
	if o.indentUnit() == "" {
		return ""
	}
	line := o.text[strings.LastIndexByte(o.text[:o.start], '\n')+1:]
	return o.lineEnd() + line[:len(line)-len(strings.TrimLeft(line, " \t"))] + o.indentUnit()
}

func (o object) lineEnd() string {
	if strings.Contains(o.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// indentUnit returns one level of the text's indentation, which is "" in a text of one line.
func (o object) indentUnit() string {
	root := rootObject(o.text)
	if len(root.members) == 0 {
		return "  "
	}
	return root.indent()
}

func (o object) indent() string {
	if gap := o.gap(); strings.Contains(gap, "\n") {
		return gap[strings.LastIndexByte(gap, '\n')+1:]
	}
	return ""
}

// layOut spreads a value over lines if the object's members have a line each.
func (o object) layOut(value string) string {
	var spread bytes.Buffer
	if o.indent() == "" || json.Indent(&spread, []byte(value), o.indent(), o.indentUnit()) != nil {
		return value
	}
	return strings.ReplaceAll(spread.String(), "\n", o.lineEnd())
}
