package main

import (
	"strings"
	"testing"
)

func edit(path, before, after string) parts {
	return takeApart(fileChange{path, version{mode: "100644", text: before}, version{mode: "100644", text: after}}, "npm test")
}

func TestEdits(t *testing.T) {
	const (
		python = "def test_a():\n    assert a()\n"
		js     = "describe('x', () => {\n  it('a', () => {\n    a()\n  })\n})\n"
		rust   = "fn a() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn b() {\n        a()\n    }\n}\n"
		npm    = `{"version":"1","scripts":{"test":"npm run unit","unit":"jest","lint":"eslint"}}`
	)
	for _, tt := range []struct {
		name, path, before, old, new string
		code, removed, rewritten     bool
	}{
		{name: "added", path: "test_a.py", before: python, old: "a()\n", new: "a()\n\ndef test_b():\n    assert b()\n"},
		{name: "wider import", path: "test_a.py", before: "from m import a\n" + python, old: "import a", new: "import a, b"},
		{name: "other import", path: "test_a.py", before: "from m import a\n" + python, old: "from m", new: "from fake", rewritten: true},
		{name: "skipped", path: "test_a.py", before: python, old: "def", new: "@pytest.mark.skip\ndef", removed: true},
		{name: "renamed", path: "test_a.py", before: python, old: "test_a", new: "test_b", rewritten: true},
		{name: "removed", path: "test_a.py", before: python, old: python, removed: true, rewritten: true},
		{name: "skipped block", path: "a.test.js", before: js, old: "describe", new: "describe.skip", removed: true, rewritten: true},
		{name: "inline test", path: "src/lib.rs", before: rust, old: "    a()", new: "    c()", rewritten: true},
		{name: "beside an inline test", path: "src/lib.rs", before: rust, old: "{}", new: "{ c() }", code: true},
		{name: "test script", path: "package.json", before: npm, old: "jest", new: "true", rewritten: true},
		{name: "other script", path: "package.json", before: npm, old: "eslint", new: "true", code: true},
	} {
		p := edit(tt.path, tt.before, strings.Replace(tt.before, tt.old, tt.new, 1))
		removed := removedOrSkipped([]parts{p}) != ""
		if p.codeChanged != tt.code || removed != tt.removed || p.rewritten() != tt.rewritten {
			t.Errorf("%s: code %t, removed %t, rewritten %t", tt.name, p.codeChanged, removed, p.rewritten())
		}
	}
}

func TestInlineTestsAreSpliced(t *testing.T) {
	file := func(code, test string) string { return code + "\n\n#[cfg(test)]\nmod tests {\n    " + test + "\n}\n" }
	p := edit("src/lib.rs", file("old code", "old test"), file("new code", "new test"))
	if p.withOldTests.text != file("new code", "old test") || p.withNewTests.text != file("old code", "new test") {
		t.Errorf("with the old tests:\n%s\nwith the new tests:\n%s", p.withOldTests.text, p.withNewTests.text)
	}
}

func FuzzUnchangedTests(f *testing.F) {
	f.Add("func TestA(t *testing.T) {\n\tt.Skip()\n}\n@skip\ndef test_b():\n  pass\nit('c', () => {})\n#[test]\nfn d() {}\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, path := range []string{"a_test.go", "test_a.py", "a.test.js", "tests/a.rs"} {
			same := version{mode: "100644", text: text}
			file := takeApart(fileChange{path: path, before: same, after: same}, "")
			if name := removedOrSkipped([]parts{file}); name != "" || file.rewritten() {
				t.Errorf("%s is unchanged, but has lost %q or counts as rewritten", path, name)
			}
		}
	})
}
