package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Files lists the project's settings files, the one that wins last.
func (l Layout) Files() []string { return []string{l.Config(), l.Shared, l.Local} }

// Load lays the project's settings files over s.
func (s *Settings) Load(layout Layout, warn func(string)) error {
	for _, name := range layout.Files() {
		root, err := readJSON(layout.Abs(name), name)
		if err != nil {
			return err
		}
		if name != layout.Config() {
			root = root.Get("hench")
		}
		f := file{name: name, table: s.Table(), warn: warn}
		if err := f.apply("hench", root); err != nil {
			return err
		}
	}
	return nil
}

// ReadText reads a file that a person may have saved with a byte-order mark.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data), err
}

// readJSON reads a file that holds an object. One that is missing or empty holds nothing.
func readJSON(path, name string) (gjson.Result, error) {
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return gjson.Result{}, nil
	}
	if err != nil {
		return gjson.Result{}, err
	}
	data := []byte(text)
	err = json.Unmarshal(data, new(map[string]json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return gjson.Result{}, fmt.Errorf("%s:%d: %w\nCorrect the file; JSON allows no comments and no trailing commas.", name, line, err)
	}
	if err != nil {
		return gjson.Result{}, fmt.Errorf("%s:1: settings must be one JSON object, in braces", name)
	}
	return gjson.Parse(text), nil
}

// file applies one settings file.
type file struct {
	name  string
	table []Setting
	warn  func(string)
}

func (f file) apply(key string, value gjson.Result) error {
	if value.Type == gjson.Null {
		return nil
	}
	if i := slices.IndexFunc(f.table, func(s Setting) bool { return s.Key == key || s.Alias == key }); i >= 0 {
		if strings.HasSuffix(key, "Ms") && value.Type == gjson.Number {
			value = gjson.Result{Type: gjson.String, Str: value.Raw + "ms"}
		}
		if err := f.table[i].Value.setJSON(value); err != nil {
			return fmt.Errorf("%s: %s is %s: %w", f.name, key, value.String(), err)
		}
		return nil
	}
	if !slices.ContainsFunc(f.table, func(s Setting) bool { return strings.HasPrefix(s.Key, key+".") }) {
		return f.unknown(key)
	}
	if !value.IsObject() {
		return fmt.Errorf("%s: %s must be an object, in braces", f.name, key)
	}
	var err error
	value.ForEach(func(name, value gjson.Result) bool {
		err = f.apply(key+"."+name.Str, value)
		return err == nil
	})
	return err
}

// unknown refuses a key that looks like a slip. Any other may be a later n-dx's, and must not stop the project.
func (f file) unknown(key string) error {
	name := strings.TrimPrefix(key, "hench.")
	foreign := foreignKeys()
	if name == "$schema" || slices.ContainsFunc(foreign, func(k string) bool { return name == k || strings.HasPrefix(name, k+".") }) {
		return nil
	}
	names := foreign
	for _, s := range f.table {
		if known, ok := strings.CutPrefix(s.Key, "hench."); ok {
			group, _, _ := strings.Cut(known, ".")
			names = append(names, known, group)
		}
	}
	if name == "hench" {
		return fmt.Errorf("%s: unknown key %q\nKeys in this file go without that prefix; move them up a level.", f.name, name)
	}
	if near := Nearest(name, names); near != "" {
		return fmt.Errorf("%s: unknown key %q\nDid you mean %q?", f.name, name, near)
	}
	f.warn(fmt.Sprintf("%s: hench has no setting %q, and ignores it", f.name, name))
	return nil
}
