package rex

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hench/internal/jsonedit"

	"github.com/tidwall/gjson"
)

const keyItems = "items"

// maxObjects bounds the memory that a file of tiny items takes.
const maxObjects = 500_000

// parseDocument reads the items in prd.json or a per-branch file.
func parseDocument(f *file) {
	f.schema = schemaOf(f.text)
	if why := checkJSON(f.text); why != nil {
		f.entries = brokenEntries(why)
		return
	}
	items := gjson.Get(f.text, keyItems)
	if !items.IsArray() {
		f.entries = brokenEntries(&fault{1, `the file has no list of "items"; add one, even if it is empty`})
		return
	}
	if strings.Count(items.Raw, "{") > maxObjects {
		f.entries = brokenEntries(&fault{1, fmt.Sprintf("the file is over the limit of %d objects; move what is finished out of it", maxObjects)})
		return
	}
	p := documentParser{text: f.text, line: 1}
	f.entries = p.entries(items, keyItems, 1)
}

// checkJSON returns the fault in a text that is not valid JSON.
// Nesting so deep that it would exhaust the stack is a fault too.
func checkJSON(text string) *fault {
	data := []byte(strings.TrimPrefix(text, byteOrderMark))
	if json.Valid(data) {
		return nil
	}
	for l := range lines(text, 0) {
		if isConflictMarker(l.text) {
			return &fault{lineNumber(text, l.start), conflictMessage}
		}
	}
	err := json.Unmarshal(data, &struct{}{})
	line := 1
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line = lineNumber(string(data), max(0, int(syntax.Offset)-1))
	}
	return &fault{line, fmt.Sprintf("the file is not valid JSON (%v); correct it, or restore it from git", err)}
}

type documentParser struct {
	text         string
	offset, line int
}

// lineAt returns the number of the line at an offset. It counts on from the last call, so offsets must not decrease.
func (p *documentParser) lineAt(offset int) int {
	p.line += strings.Count(p.text[p.offset:offset], "\n")
	p.offset = offset
	return p.line
}

func (p *documentParser) entries(list gjson.Result, path string, depth int) []*entry {
	var entries []*entry
	list.ForEach(func(_, object gjson.Result) bool {
		entries = append(entries, p.entry(object, jsonRecord{list: path, index: len(entries)}, depth))
		return true
	})
	return entries
}

func (p *documentParser) entry(object gjson.Result, at jsonRecord, depth int) *entry {
	e := &entry{record: at}
	line := p.lineAt(object.Index)
	if !object.IsObject() {
		e.fail(&fault{line, "an item must be an object; remove this value"})
		return e
	}
	lineOf := map[string]int{}
	object.ForEach(func(name, value gjson.Result) bool {
		key, here := name.Str, p.lineAt(name.Index)
		if earlier := lineOf[key]; earlier != 0 {
			e.fail(repeatedKey(key, here, earlier))
		}
		lineOf[key] = here
		if key == keyStatus {
			at.status = extent{value.Index, value.Index + len(value.Raw)}
			e.record = at
		}
		switch {
		case key != keyChildren:
			e.read(key, jsonValue{value}, here)
		case value.Type == gjson.Null:
		case !value.IsArray():
			e.fail(&fault{here, `field "children" must be a list of items; put them in [ ]`})
		case depth > maxDepth:
			e.fail(&fault{here, errTooDeep.Error()})
		default:
			e.nested = p.entries(value, at.path()+"."+keyChildren, depth+1)
		}
		return true
	})
	e.finish(max(line, lineOf[keyID]))
	return e
}

// jsonValue is the value of a field in JSON.
type jsonValue struct{ gjson.Result }

func (v jsonValue) text() (string, error) {
	if v.Type == gjson.JSON {
		return "", errNotText
	}
	return v.String(), nil
}

func (v jsonValue) list() ([]string, error) {
	var list []string
	for _, element := range v.Array() { // a lone value is a list of one
		if element.Type == gjson.JSON {
			return nil, errNotList
		}
		if element.Type != gjson.Null {
			list = append(list, element.String())
		}
	}
	return list, nil
}

func (v jsonValue) json() (string, error) {
	if v.Type == gjson.Null {
		return "", nil
	}
	return v.Raw, nil
}

// jsonRecord is an item in a JSON file: an element of the list at a gjson path.
type jsonRecord struct {
	list   string
	index  int
	status extent // where the status's value is, in the text that was read
}

func (r jsonRecord) path() string { return r.list + "." + strconv.Itoa(r.index) }

func (r jsonRecord) set(text string, f field) (string, error) {
	if !f.absent() {
		return setKey(text, r.path(), f.key, f.json()), nil
	}
	object := jsonedit.Open(text, r.path())
	if at := slices.Index(object.Keys, f.key); at >= 0 {
		return object.Remove(at), nil
	}
	return text, nil
}

// setKey gives a key of the object at path a value, in compact JSON. A new key goes in Rex's order.
func setKey(text, path, key, value string) string {
	object := jsonedit.Open(text, path)
	if at := slices.Index(object.Keys, key); at >= 0 {
		return object.Set(at, value)
	}
	return object.InsertKey(predecessor(object.Keys, key)+1, key, value)
}

func (r jsonRecord) remove(text string) string { return jsonedit.Open(text, r.list).Remove(r.index) }

// childList returns the path of the list that holds the children of parent, or the roots if parent is nil.
// It also returns the text, with that list added if it was missing.
func childList(text string, parent *item) (path, withList string) {
	if parent == nil {
		return keyItems, text
	}
	at := parent.record.(jsonRecord).path()
	path = at + "." + keyChildren
	if gjson.Get(text, path).IsArray() {
		return path, text
	}
	return path, setKey(text, at, keyChildren, "[]")
}

// renderObject returns a new item as compact JSON.
func renderObject(fields []field) string {
	members := make([]string, len(fields))
	for i, f := range fields {
		members[i] = quote(f.key) + ":" + f.json()
	}
	return "{" + strings.Join(members, ",") + "}"
}
