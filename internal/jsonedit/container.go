// Package jsonedit changes one member of a JSON text, and leaves every other byte as it was.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

const whiteSpace = " \t\r\n"

// Container is an object or a list within a valid JSON text whose root is an object.
// Each edit returns the whole new text, in which a new member is laid out like its neighbours.
type Container struct {
	Keys []string // the key of each member; those of a list are empty

	text       string
	start, end int
	members    []member
}

type member struct{ start, valueStart, end int }

// Root opens the object that is the whole text.
func Root(text string) Container {
	return open(text, strings.IndexByte(text, '{'), strings.LastIndexByte(text, '}')+1)
}

// Open opens the container at a gjson path.
func Open(text, path string) Container {
	found := gjson.Get(text, path)
	return open(text, found.Index, found.Index+len(found.Raw))
}

func open(text string, start, end int) Container {
	c := Container{text: text, start: start, end: end}
	gjson.Parse(text[start:end]).ForEach(func(key, value gjson.Result) bool {
		at := start + value.Index
		m := member{at, at, at + len(value.Raw)}
		if key.Type == gjson.String {
			m.start = start + key.Index
		}
		c.Keys = append(c.Keys, key.Str)
		c.members = append(c.members, m)
		return true
	})
	return c
}

// Text returns the whole text.
func (c Container) Text() string { return c.text }

// Reopen returns the same container in the text that one of its edits has returned.
func (c Container) Reopen(edited string) Container {
	return open(edited, c.start, c.end+len(edited)-len(c.text))
}

// Value returns the JSON of a member's value.
func (c Container) Value(i int) string { return c.text[c.members[i].valueStart:c.members[i].end] }

// Object opens a member's value, if that is an object.
func (c Container) Object(i int) (Container, bool) {
	if c.Value(i)[0] != '{' {
		return Container{}, false
	}
	return open(c.text, c.members[i].valueStart, c.members[i].end), true
}

// Set gives a member a new value, in compact JSON.
func (c Container) Set(i int, value string) string {
	return c.splice(c.members[i].valueStart, c.members[i].end, c.layOut(value))
}

// Append adds one or more values, in compact JSON, to the end of a list.
func (c Container) Append(values ...string) string {
	members := make([]string, len(values))
	for i, value := range values {
		members[i] = c.layOut(value)
	}
	return c.Insert(len(c.members), strings.Join(members, ","+c.gap()))
}

// InsertKey adds a key to an object, before the member at i or else last. The value is in compact JSON.
func (c Container) InsertKey(i int, key, value string) string {
	return c.Insert(i, Encode(key)+c.colon()+c.layOut(value))
}

// Insert puts a member that is already laid out before the one at i, or last if there is none.
func (c Container) Insert(i int, member string) string {
	gap := c.gap()
	switch {
	case len(c.members) == 0:
		return c.splice(c.start+1, c.end-1, gap+member+strings.TrimSuffix(gap, c.indentUnit()))
	case i == 0:
		return c.splice(c.members[0].start, c.members[0].start, member+","+gap)
	default:
		end := c.members[min(i, len(c.members))-1].end
		return c.splice(end, end, ","+gap+member)
	}
}

// Remove takes a member out.
func (c Container) Remove(i int) string {
	switch {
	case len(c.members) == 1:
		return c.text[:c.start+1] + c.text[c.end-1:]
	case i == 0:
		return c.text[:c.members[0].start] + c.text[c.members[1].start:]
	default:
		return c.text[:c.members[i-1].end] + c.text[c.members[i].end:]
	}
}

// splice replaces a range of the text, and gives insert the line ends that the text uses there.
func (c Container) splice(start, end int, insert string) string {
	insert = strings.ReplaceAll(insert, "\r\n", "\n")
	lineEnd := strings.LastIndexByte(c.text, '\n')
	if next := strings.IndexByte(c.text[start:], '\n'); next >= 0 {
		lineEnd = start + next
	}
	if lineEnd > 0 && c.text[lineEnd-1] == '\r' {
		insert = strings.ReplaceAll(insert, "\n", "\r\n")
	}
	return c.text[:start] + insert + c.text[end:]
}

// colon returns what goes between a key and its value.
func (c Container) colon() string {
	if len(c.members) == 0 {
		c = Root(c.text)
	}
	if len(c.members) == 0 {
		return ": "
	}
	key := c.text[c.members[0].start:c.members[0].valueStart]
	return key[strings.LastIndexByte(key, '"')+1:]
}

// gap returns the white space that goes before a member.
func (c Container) gap() string {
	if len(c.members) > 0 {
		before := c.text[:c.members[len(c.members)-1].start]
		return before[len(strings.TrimRight(before, whiteSpace)):]
	}
	unit := c.indentUnit()
	if unit == "" {
		return ""
	}
	return "\n" + indentOf(c.text[strings.LastIndexByte(c.text[:c.start], '\n')+1:]) + unit
}

// indentUnit returns one level of the text's indentation, which is "" in a text of one line.
func (c Container) indentUnit() string {
	_, inside, _ := strings.Cut(c.text, "{")
	if strings.HasPrefix(strings.TrimLeft(inside, whiteSpace), "}") {
		return "  " // an empty object has no indentation to copy
	}
	_, below, _ := strings.Cut(inside, "\n")
	for line := range strings.Lines(below) {
		if indent := indentOf(line); indent != "" && strings.TrimSpace(line) != "" {
			return indent
		}
	}
	return ""
}

// layOut indents compact JSON over several lines, if the container has each member on its own line.
func (c Container) layOut(value string) string {
	gap := c.gap()
	newline := strings.LastIndexByte(gap, '\n')
	var spread bytes.Buffer
	if newline < 0 || json.Indent(&spread, []byte(value), gap[newline+1:], c.indentUnit()) != nil {
		return value
	}
	return spread.String()
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// Encode returns compact JSON, with <, > and & as they are. The value must have a JSON form.
func Encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
