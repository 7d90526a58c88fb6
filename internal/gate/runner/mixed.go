package runner

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hench/internal/gate/outline"
)

// Mixed is a file that holds tests or their settings beside other things.
type Mixed struct {
	name string
	// Code and Tests are the file's two parts, in a form for comparing versions.
	Code, Tests string
	// Nested lists the tests that cannot be taken out of Code.
	Nested []outline.Unit
}

// IsMixed reports whether Split may find a part for tests in a file.
func IsMixed(file string) bool {
	name := path.Base(file)
	return path.Ext(name) == ".rs" || isOneOf(name, "package.json pyproject.toml setup.cfg Cargo.toml .npmrc") || strings.HasPrefix(name, "vite.config.")
}

var (
	testSection = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\[(?:tool[.:]pytest|\[test\]|profile\.test)`)
	})
	scriptSection = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[tool[.:](?:tox|hatch\.envs\.[\w-]*test)`) })
	// testKey matches a setting outside the sections for tests that can keep tests from running.
	testKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\s*(?:(?:test|doctest|autotests|harness|default-members|script-shell|ignore-scripts)\s*=.*)|\btest["']?:\s*\{(?s:.*)`)
	})
)

func packageKeys() []string { return []string{"jest", "mocha", "vitest", "ava"} }

// Split takes a mixed file apart. With withScripts, the scripts of a package.json, tox or hatch go with the tests.
func Split(file, text string, withScripts bool) Mixed {
	m := Mixed{name: path.Base(file), Code: text}
	switch {
	case path.Ext(file) == ".rs":
		source := outline.SplitRust(text)
		m.Code = source.Code
		m.Tests = source.Tests
		m.Nested = source.Nested
	case m.name == "package.json":
		keys := packageKeys()
		if withScripts {
			keys = append(keys, "scripts")
		}
		for _, key := range keys {
			if value := gjson.Get(text, key); value.Exists() {
				m.Tests, _ = sjson.SetRaw(m.Tests, key, value.Get("@ugly").Raw) // these fail only on a malformed key
				m.Code, _ = sjson.Delete(m.Code, key)
			}
		}
	default:
		var code, tests strings.Builder
		part := &code
		for line := range strings.Lines(text) {
			if testSection().MatchString(line) || withScripts && scriptSection().MatchString(line) {
				part = &tests
			} else if strings.HasPrefix(line, "[") {
				part = &code
			}
			if trimmed := strings.TrimSpace(line); part == &code || trimmed != "" && trimmed[0] != '#' {
				part.WriteString(strings.TrimRight(line, "\r\n") + "\n")
			}
		}
		m.Code = code.String()
		m.Tests = tests.String()
	}
	return m
}

// HasCodeOf reports whether two versions have the same code, apart from comments and their parts for tests.
func (m Mixed) HasCodeOf(other Mixed) bool {
	strip := func(m Mixed) string {
		if path.Ext(m.name) == ".rs" {
			return m.Code
		}
		return testKey().ReplaceAllString(m.Code, "")
	}
	if m.name == "package.json" {
		return gjson.Get(m.Code, "@ugly").Raw == gjson.Get(other.Code, "@ugly").Raw
	}
	return outline.SameCode(m.name, strip(m), strip(other))
}

// CanSwap reports whether two versions can exchange their parts for tests.
// They cannot if a setting for tests outside those parts differs.
func (m Mixed) CanSwap(other Mixed) bool {
	keys := func(m Mixed) string { return strings.Join(testKey().FindAllString(m.Code, -1), "\n") }
	return path.Ext(m.name) == ".rs" || keys(m) == keys(other)
}

// WithTestsOf returns the text of a file with this version's code, and another's part for tests.
func (m Mixed) WithTestsOf(other Mixed) string {
	if m.name != "package.json" {
		return m.Code + other.Tests
	}
	text := m.Code
	for key, value := range gjson.Parse(other.Tests).ForEach {
		text, _ = sjson.SetRaw(text, key.Str, value.Raw)
	}
	return text
}

// CompiledFiles returns what a tsconfig.json says of which files are compiled.
func CompiledFiles(text string) string {
	return gjson.Get(text, "[files,include,exclude]|@ugly").Raw
}

// TestScripts returns the scripts of a package.json that a workspace's tool would run as its tests.
func TestScripts(text string) string {
	return gjson.Get(text, "scripts.[pretest,test,posttest]").Raw
}
