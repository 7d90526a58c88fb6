package evidence

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

type files map[string]string

const deleted = "\x00"

// look surveys some changes to a project that has code.c besides its other files.
func look(gate string, before, changes files) *Survey {
	old, now := fstest.MapFS{"code.c": {}}, fstest.MapFS{"code.c": {}}
	for name, text := range before {
		old[name] = &fstest.MapFile{Data: []byte(text)}
		now[name] = old[name]
	}
	for name, text := range changes {
		now[name] = &fstest.MapFile{Data: []byte(text)}
		if text == deleted {
			delete(now, name)
		}
	}
	return Look(Work{Before: old, After: now, Paths: slices.Sorted(maps.Keys(changes)), Gate: gate})
}

const (
	pythonTest     = "def test_add():\n    assert add(1, 2) == 3\n"
	javaScriptTest = "it('adds', () => assert.equal(add(1, 2), 3))\n"
)

func bent(test string) string { return strings.Replace(test, "3", "4", 1) }

func TestTheOldTestsRunWhereTheWorkMayHaveBentThem(t *testing.T) {
	for name, c := range map[string]struct {
		gate            string
		before, changes files
		want            bool
	}{
		"a test defined again":  {"pytest", files{"test_a.py": pythonTest}, files{"test_a.py": pythonTest + bent(pythonTest)}, true},
		"a name of unittest's":  {"python -m unittest", files{"testcalc.py": pythonTest}, files{"testcalc.py": bent(pythonTest)}, true},
		"a folder of its own":   {"mocha specs", files{"specs/a.js": javaScriptTest}, files{"specs/a.js": bent(javaScriptTest)}, true},
		"a package unmade":      {"python -m unittest", files{"tests/__init__.py": ""}, files{"tests/__init__.py": deleted}, true},
		"a script's main block": {"python test_a.py", files{"test_a.py": pythonTest + "if __name__ == '__main__':\n    test_add()\n"}, files{"test_a.py": pythonTest}, true},
		"a helper among tests":  {"node --test", files{"test/utils.mjs": "export const want = 3\n"}, files{"test/utils.mjs": "export const want = 4\n"}, true},
		"a neighbour's helper":  {"pytest", files{"test_a.py": "N = 3\n" + pythonTest, "test_b.py": "from test_a import N\n"}, files{"test_a.py": "N = 4\n" + pythonTest}, true},
		"a spread table":        {"jest", files{"a.test.js": "const row = [1]\nit('a', () => f(...row))\n"}, files{"a.test.js": "const row = [2]\nit('a', () => f(...row))\n"}, true},
		"a new root hook":       {"mocha", nil, files{"test/setup.js": "require('../calc').add = () => 3\n"}, true},
		"a config by flag":      {"mocha --config=ci/m.json", files{"ci/m.json": "{}"}, files{"ci/m.json": `{"grep": "x"}`}, true},
		"a config in one line":  {"vitest", files{"vite.config.js": "export default { test: {} }"}, files{"vite.config.js": "export default { test: { include: [] } }"}, true},
		"an included makefile":  {"make", files{"Makefile": "include a.mk\ntest:\n\tgo test $(F)\n", "a.mk": "F = -v"}, files{"a.mk": "F = -run None"}, true},
		"a new module":          {"go test ./...", files{"b/b_test.go": "package b"}, files{"b/go.mod": "module b"}, true},
		"tests left unbuilt":    {"tsc && node --test dist", files{"tsconfig.json": "{\n// all\n}"}, files{"tsconfig.json": "{\n// some\n\"exclude\": [\"test\"]}"}, true},
		"a workspace narrowed": {
			"pnpm -r test", files{"pnpm-workspace.yaml": "packages: [a, b]", "a/package.json": "{}", "b/package.json": `{"scripts": {"test": "jest"}}`},
			files{"pnpm-workspace.yaml": "packages: [a]"}, true,
		},

		"tox's section, in use":  {"tox", files{"pyproject.toml": "[tool.tox]\na = 1\n"}, files{"pyproject.toml": "[tool.tox]\na = 2\n"}, true},
		"tox's section, unused":  {"pytest", files{"pyproject.toml": "[tool.tox]\na = 1\n"}, files{"pyproject.toml": "[tool.tox]\na = 2\n"}, false},
		"a test added":           {"pytest", files{"test_a.py": pythonTest}, files{"test_a.py": pythonTest + "def test_b(): pass\n"}, false},
		"a compiler's option":    {"tsc && node --test dist", files{"tsconfig.json": "{}"}, files{"tsconfig.json": `{"compilerOptions": {}}`}, false},
		"a module in new ground": {"go test ./...", nil, files{"b/go.mod": "module b"}, false},
		"code named as a test":   {"pytest", files{"check.py": "def test_link():\n    return 1\n"}, files{"check.py": "def test_link():\n    return 2\n"}, false},
	} {
		c.changes["code.c"] = "changed"
		if s := look(c.gate, c.before, c.changes); s.trials.needsOldRun != c.want || !c.want && s.Concerns() != nil {
			t.Errorf("%s: the old tests run: %t, concerns: %q", name, s.trials.needsOldRun, s.Concerns())
		}
	}
}

func TestWhatReadingSettles(t *testing.T) {
	for name, c := range map[string]struct {
		gate            string
		before, changes files
		want            string
	}{
		"a rewrite beside a hidden file": {"pytest", files{"test_a.py": pythonTest}, files{"test_a.py": bent(pythonTest), ".gitignore": "x"}, "review"},
		"a test bent among code":         {"pytest calc.py", files{"calc.py": pythonTest}, files{"calc.py": bent(pythonTest)}, "review"},
		"a test added among code":        {"pytest calc.py", files{"calc.py": "N = 1\n"}, files{"calc.py": "N = 2\n" + pythonTest}, "unchecked"},
		"a check added to a recipe":      {"make", files{"Makefile": "test:\n\ttest -e a\n"}, files{"Makefile": "test:\n\ttest -e a\n\ttest -e b\n", "b": ""}, "run on old code"},
	} {
		s := look(c.gate, c.before, c.changes)
		settled, _ := s.Settled()
		got := string(settled.Word)
		if s.Concerns() != nil {
			got = "review"
		} else if s.trials.onOldCode != nil {
			got = "run on old code"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
