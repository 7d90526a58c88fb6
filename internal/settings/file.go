package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Files lists the project's settings files, the one that wins last.
func (l Layout) Files() []string { return []string{l.Config(), l.Shared, l.Local} }

// LoadUser lays the user's own settings file, which is YAML, over s.
func (s *Settings) LoadUser(path string, warn func(string)) error {
	// As in gnhf, a key that is not known does no harm here.
	f := file{name: path, table: s.Table(), warn: warn, lenient: true}
	root, err := f.read(path, parseYAML)
	if err != nil {
		return err
	}
	if err := f.applyRoot(root); err != nil {
		return err
	}
	s.resolvePaths(path)
	return nil
}

// Load lays the project's settings files over s.
func (s *Settings) Load(layout Layout, warn func(string)) error {
	for _, name := range layout.Files() {
		f := file{name: name, table: s.Table(), warn: warn}
		root, err := f.read(layout.Abs(name), parseJSON)
		if err != nil {
			return err
		}
		if name != layout.Config() {
			root = root.child("hench")
		}
		if err := f.applyRoot(root); err != nil {
			return err
		}
	}
	s.resolvePaths(layout.Abs(layout.Shared))
	return nil
}

// ReadText reads a file that a person may have saved with a byte-order mark.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	return DecodeText(data), err
}

// DecodeText turns bytes that may start with a byte-order mark into text.
func DecodeText(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // it replaces what it cannot decode
	return text
}

// file applies one settings file.
type file struct {
	name    string
	table   []Setting
	warn    func(string)
	lenient bool
}

// read parses the file. One that is missing or empty holds nothing.
func (f file) read(path string, parse func(string) (node, error)) (node, error) {
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return node{}, nil
	}
	if err != nil {
		return node{}, err
	}
	root, err := parse(text)
	if err == nil && root.kind != objectNode && root.kind != null {
		err = root.errorf("expected keys with their values")
	}
	if err != nil {
		return root, fmt.Errorf("%s:%w", f.name, err)
	}
	return root, nil
}

func (f file) applyRoot(root node) error {
	if err := f.apply("hench", root); err != nil {
		return fmt.Errorf("%s:%w", f.name, err)
	}
	return nil
}

func (f file) apply(key string, n node) error {
	name := strings.TrimPrefix(key, "hench.")
	if i := slices.IndexFunc(f.table, func(s Setting) bool { return s.Key == key || s.Alias == key }); i >= 0 {
		if strings.HasSuffix(key, "Ms") && n.kind == literal {
			n.text += "ms"
		}
		return f.table[i].Value.read(name, n)
	}
	switch {
	case !slices.ContainsFunc(f.table, func(s Setting) bool { return strings.HasPrefix(s.Key, key+".") }):
		return f.unknown(name, n)
	case n.kind != objectNode && n.kind != null:
		return invalid(name, n, "expected an object")
	}
	for _, child := range n.children {
		if err := f.apply(key+"."+child.key, child); err != nil {
			return err
		}
	}
	return nil
}

func invalid(name string, n node, expected any) error {
	return n.errorf("Invalid config value for %s: %v", name, expected)
}

// unknown refuses a key that looks like a slip. Any other may be a later n-dx's, and must not stop the project.
func (f file) unknown(name string, n node) error {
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
	var advice string
	if near := Nearest(name, names); near != "" {
		advice = fmt.Sprintf("Did you mean %q?", near)
	} else if name == "hench" {
		advice = "Keys in this file go without that prefix; move them up a level."
	}
	if advice != "" && !f.lenient {
		return n.errorf("unknown key %q\n%s", name, advice)
	}
	f.warn(strings.TrimSpace(fmt.Sprintf("%s:%d: %q is not a setting, and is ignored. %s", f.name, n.line, name, advice)))
	return nil
}
