package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// LoadUser lays the user's own settings file, which is YAML, over s.
func (s *Settings) LoadUser(path string, warn func(string)) error {
	// As in gnhf, a key that is not known does no harm here.
	f := file{Settings: s, name: path, warn: warn, lenient: true}
	err := f.load(path, parseYAML, true)
	s.resolvePaths(path)
	return err
}

// Load lays the project's settings files over s. It asks tracked about a file only if that holds a private setting.
func (s *Settings) Load(layout Layout, tracked func(name string) bool, warn func(string)) error {
	for _, name := range layout.Files() {
		f := file{Settings: s, name: name, warn: warn, tracked: sync.OnceValue(func() bool { return tracked(name) })}
		if err := f.load(layout.Abs(name), parseJSON, name == layout.Config()); err != nil {
			return err
		}
	}
	s.resolvePaths(layout.Abs(layout.Shared))
	// These are matched from the project's folder, so one that spells that folder out would guard nothing.
	for _, globs := range [][]string{s.Protect, s.Guard.Blocked} {
		for i, glob := range globs {
			globs[i] = strings.TrimPrefix(glob, filepath.ToSlash(layout.Root)+"/")
		}
	}
	return nil
}

// file applies one settings file.
type file struct {
	*Settings
	name    string
	table   []Setting
	warn    func(string)
	tracked func() bool // nil for a file outside the repo
	lenient bool
}

// load applies the file, which holds nothing if it is missing or empty. In a bare one, hench's keys are at the top.
func (f file) load(path string, parse func(string) (node, error), bare bool) error {
	text, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	root, err := parse(text)
	if err == nil {
		err = f.applyRoot(root, bare)
	}
	if err != nil {
		return fmt.Errorf("%s:%w", f.name, err)
	}
	return nil
}

func (f file) applyRoot(root node, bare bool) error {
	if root.kind != objectNode && root.kind != null {
		return root.errorf("expected keys with their values")
	}
	f.table = f.Table()
	own, oldClaude := root.child("hench"), root.child("claude")
	if bare {
		own, oldClaude = root, node{}
		own.children = slices.DeleteFunc(slices.Clone(root.children), func(n node) bool { return n.key == "llm" })
	}
	if capsReplies(own) {
		own.children = slices.Clone(own.children)
		for i := range own.children {
			if own.children[i].key == "maxTokens" {
				own.children[i].key = "maxReplyTokens"
			}
		}
	}
	// The order is that in which they win, where two keys mean one setting.
	return cmp.Or(f.apply("hench", own), f.apply("llm.claude", oldClaude), f.apply("llm", root.child("llm")))
}

// capsReplies reports whether hench's part of a file is as n-dx writes it, with maxTokens as the cap on one reply.
func capsReplies(own node) bool {
	return own.child("tokenBudget").kind != null || own.child("rexDir").kind != null
}

func isBelow(key, parent string) bool { return strings.HasPrefix(key, parent+".") }

func (f file) apply(key string, n node) error {
	name := strings.TrimPrefix(key, "hench.")
	if i := slices.IndexFunc(f.table, func(s Setting) bool { return s.Key == key || s.Alias == key }); i >= 0 {
		return f.set(f.table[i], key, n)
	}
	switch {
	case !slices.ContainsFunc(f.table, func(s Setting) bool { return isBelow(s.Key, key) }):
		return f.unknown(key, n)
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

func (f file) set(s Setting, key string, n node) error {
	if s.Private && n.kind != null && f.tracked != nil && f.tracked() {
		usual := []string{s.Value.String()}
		if key == "hench.apiKeyEnv" { // n-dx writes it into every project
			usual = append(usual, "ANTHROPIC_API_KEY")
		}
		if !slices.Contains(usual, n.text) {
			f.warn(fmt.Sprintf("%s:%d: %s is ignored, since git tracks this file and anyone who can commit could send your key elsewhere; move it to the local settings file", f.name, n.line, key))
		}
		return nil
	}
	if n.kind == literal && inMilliseconds(key) {
		n.text += "ms"
	}
	if n.kind != null {
		f.origins[s.Key] = Origin{File: f.name, Line: n.line, Key: key}
	}
	if n.kind == objectNode {
		for _, entry := range n.children {
			f.origins[s.Key+"."+entry.key] = Origin{File: f.name, Line: entry.line, Key: key + "." + entry.key}
		}
	}
	return s.Value.read(strings.TrimPrefix(key, "hench."), n)
}

// inMilliseconds reports whether a key is one at which n-dx keeps a duration as a bare number.
func inMilliseconds(key string) bool {
	return strings.HasSuffix(key, "Ms") || key == "hench.guard.commandTimeout"
}

func invalid(name string, n node, expected any) error {
	return n.errorf("Invalid config value for %s: %v", name, expected)
}

// unknown refuses a key that looks like a slip. Any other may be a later n-dx's, and must not stop the project.
func (f file) unknown(key string, n node) error {
	if isForeign(key) {
		return nil
	}
	name := strings.TrimPrefix(key, "hench.")
	var advice string
	if near := f.nearestKey(name); near != "" && near != name {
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

// nearestKey returns the key or group of keys that name is most likely a slip for. Both are without "hench.".
func (s *Settings) nearestKey(name string) string {
	var names []string
	for _, known := range append(s.Keys(), foreignKeys()...) {
		known = strings.TrimPrefix(known, "hench.")
		group, _, _ := strings.Cut(known, ".")
		names = append(names, known, group)
	}
	return Nearest(name, names)
}

// Keys lists every key that a file may set, aliases included.
func (s *Settings) Keys() []string {
	var keys []string
	for _, setting := range s.Table() {
		keys = append(keys, setting.Key, setting.Alias)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}
