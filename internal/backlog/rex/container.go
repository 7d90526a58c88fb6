package rex

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// container is an object or a list in a JSON text. Its methods return that text
// with one member changed, laid out like its neighbours.
type container struct {
	text       string
	start, end int
	keys       []string
	members    []member
}

type member struct{ start, valueStart, end int }

func openContainer(text, path string) container {
	found := gjson.Get(text, path)
	c := container{text: text, start: found.Index, end: found.Index + len(found.Raw)}
	found.ForEach(func(key, value gjson.Result) bool {
		m := member{value.Index, value.Index, value.Index + len(value.Raw)}
		if key.Type == gjson.String {
			m.start = key.Index
		}
		c.keys, c.members = append(c.keys, key.Str), append(c.members, m)
		return true
	})
	return c
}

// setKey gives a key of an object that has members a value, in compact JSON.
func (c container) setKey(key, value string) string {
	if at := slices.Index(c.keys, key); at >= 0 {
		m := c.members[at]
		return splice(c.text, m.valueStart, m.end, c.layOut(value))
	}
	first := c.text[c.members[0].start:c.members[0].valueStart]
	colon := first[strings.LastIndexByte(first, '"')+1:]
	return c.insert(predecessor(c.keys, key)+1, quote(key)+colon+c.layOut(value))
}

func (c container) removeKey(key string) string {
	if at := slices.Index(c.keys, key); at >= 0 {
		return c.remove(at)
	}
	return c.text
}

// insert puts a member before the one at an index, or last.
func (c container) insert(at int, member string) string {
	member = strings.ReplaceAll(member, "\r\n", "\n")
	gap := c.gap()
	switch {
	case len(c.members) == 0:
		return splice(c.text, c.start+1, c.end-1, gap+member+strings.TrimSuffix(gap, c.indentUnit()))
	case at == 0:
		return splice(c.text, c.members[0].start, c.members[0].start, member+","+gap)
	}
	end := c.members[min(at, len(c.members))-1].end
	return splice(c.text, end, end, ","+gap+member)
}

func (c container) remove(at int) string {
	switch {
	case len(c.members) == 1:
		return c.text[:c.start+1] + c.text[c.end-1:]
	case at == 0:
		return c.text[:c.members[0].start] + c.text[c.members[1].start:]
	}
	return c.text[:c.members[at-1].end] + c.text[c.members[at].end:]
}

// gap returns the white space that goes before a member.
func (c container) gap() string {
	if len(c.members) > 0 {
		before := c.text[:c.members[len(c.members)-1].start]
		return strings.ReplaceAll(before[len(strings.TrimRight(before, " \t\r\n")):], "\r", "")
	}
	unit := c.indentUnit()
	if unit == "" {
		return ""
	}
	return "\n" + indentOf(c.text[strings.LastIndexByte(c.text[:c.start], '\n')+1:]) + unit
}

// indentUnit returns one level of the text's indentation, if it has any.
func (c container) indentUnit() string {
	for l := range lines(c.text, 0) {
		if indent := indentOf(l.text); indent != "" {
			return indent
		}
	}
	return ""
}

// layOut spreads compact JSON over lines if the container's members have a line each.
func (c container) layOut(value string) string {
	gap := c.gap()
	newline := strings.LastIndexByte(gap, '\n')
	var b bytes.Buffer
	if newline < 0 || json.Indent(&b, []byte(value), gap[newline+1:], c.indentUnit()) != nil {
		return value
	}
	return b.String()
}
