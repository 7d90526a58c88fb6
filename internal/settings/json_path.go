package settings

import (
	"slices"
	"strings"

	"hench/internal/jsonedit"
)

// object edits a JSON object of a settings file by the paths of its keys. A key in the file may have dots in it.
// If a key is given twice, the last one counts.
type object struct{ jsonedit.Container }

func rootObject(text string) object { return object{jsonedit.Root(text)} }

// get returns the JSON at a path, or "".
func (o object) get(path []string) string {
	for i, key := range slices.Backward(o.Keys) {
		rest, ok := pathAfter(key, path)
		if !ok {
			continue
		}
		if len(rest) == 0 {
			return o.Value(i)
		}
		if inner, ok := o.inner(i); ok {
			if value := inner.get(rest); value != "" {
				return value
			}
		}
	}
	return ""
}

// set returns the text with compact JSON at a path.
func (o object) set(path []string, value string) string {
	for i, key := range slices.Backward(o.Keys) {
		rest, ok := pathAfter(key, path)
		if !ok {
			continue
		}
		if inner, ok := o.inner(i); ok && len(rest) > 0 {
			return inner.set(rest, value)
		}
		return o.Set(i, nest(rest, value))
	}
	return o.InsertKey(len(o.Keys), path[0], nest(path[1:], value))
}

// remove returns the text without what is at a path, and without the objects that this leaves empty.
func (o object) remove(path []string) string {
	for i, key := range slices.Backward(o.Keys) {
		rest, ok := pathAfter(key, path)
		if !ok {
			continue
		}
		if len(rest) > 0 {
			inner, ok := o.inner(i)
			if !ok || inner.get(rest) == "" {
				continue
			}
			o = object{o.Reopen(inner.remove(rest))}
			if left, _ := o.inner(i); len(left.Keys) > 0 {
				continue
			}
		}
		o = object{o.Reopen(o.Remove(i))}
	}
	return o.Text()
}

func (o object) inner(i int) (object, bool) {
	inner, ok := o.Object(i)
	return object{inner}, ok
}

// pathAfter reports whether key, which may have dots in it, is the start of path, and returns the rest of the path.
func pathAfter(key string, path []string) (rest []string, ok bool) {
	for i := range path {
		if strings.Join(path[:i+1], ".") == key {
			return path[i+1:], true
		}
	}
	return nil, false
}

// nest wraps a value in an object for each key of a path.
func nest(path []string, value string) string {
	for _, key := range slices.Backward(path) {
		value = "{" + jsonedit.Encode(key) + ":" + value + "}"
	}
	return value
}
