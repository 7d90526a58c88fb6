package gate_test

import (
	"strings"
	"testing"

	"hench/internal/gate"
)

const gateCommand = "./scripts/check.sh && pytest tests/test_a.py && grep -q ok notes.txt"

// weakenings reads a patch in which a line is "-text", "+text", or a path with "new " or "deleted " perhaps before it.
func weakenings(patch string) []string {
	var changes []gate.FileChange
	for line := range strings.SplitSeq(patch, "\n") {
		last := len(changes) - 1
		if text, ok := strings.CutPrefix(line, "-"); ok && last >= 0 {
			changes[last].Removed = append(changes[last].Removed, text)
		} else if text, ok := strings.CutPrefix(line, "+"); ok && last >= 0 {
			changes[last].Added = append(changes[last].Added, text)
		} else {
			path, isNew := strings.CutPrefix(line, "new ")
			path, deleted := strings.CutPrefix(path, "deleted ")
			changes = append(changes, gate.FileChange{Path: path, New: isNew, Deleted: deleted})
		}
	}
	var bearing []gate.FileChange
	for _, c := range changes {
		if gate.BearsOnTests(c.Path, gateCommand) {
			bearing = append(bearing, c)
		}
	}
	return gate.Weakenings(bearing, gateCommand)
}

func TestWeakeningsAreFound(t *testing.T) {
	for want, patches := range map[string][]string{
		"the test file is deleted": {
			"deleted a_test.go\n-func TestA(t *testing.T) {",
			"deleted test/smoke.sh\n-exit 1",
			"deleted tests/test_b.py\n-def test_b():\nnew tests/old_b.py\n+def test_b():",
		},
		"tests are deleted": {
			"a_test.go\n-func TestA(t *testing.T) {\n+// func TestA(t *testing.T) {",
			"a_test.go\n-func TestA(t *testing.T) {\n+func testA(t *testing.T) {",
			"shop/tests.py\n-    async def test_a(self):",
			"a.spec.ts\n-  it(`adds`, () => {",
			"src/lib.rs\n-    #[tokio::test]",
			"src/CartTest.java\n-  @Test",
			"CartTests.swift\n-    func testAdds() throws {",
		},
		"marker is added": {
			"a_test.go\n+\tt.Skip(\"later\")",
			"a_test.go\n+//go:build never",
			"a.test.js\n-it('adds', f)\n+it.only('adds', f)",
			"a.test.js\n-it('adds', f)\n+xit('adds', f)",
			"a.test.js\n+describe.skipIf(true)('cart', f)",
			"test/a.js\n+    this.skip()",
			"tests/test_b.py\n+@pytest.mark.xfail",
			"tests/test_b.py\n+    @unittest.skip('later')",
			"src/lib.rs\n+    #[ignore]",
		},
		"the test script is changed": {
			"scripts/check.sh\n+exit 0",
			"vitest.config.ts\n+  exclude: ['**'],",
			"package.json\n-  \"test\": \"jest\",\n+  \"test\": \"true\",",
			"Makefile\n-\tpytest\n+\t-pytest",
			"pyproject.toml\n+addopts = \"--ignore tests/slow\"",
			"new conftest.py\n+collect_ignore = ['test_a.py']",
			"new pytest.ini\n+addopts = -k 'not cart'",
		},
	} {
		for _, patch := range patches {
			if got := weakenings(patch); len(got) != 1 || !strings.Contains(got[0], want) {
				t.Errorf("%q: got %q, want %q", patch, got, want)
			}
		}
	}
}

func TestOrdinaryChangesRaiseNoAlarm(t *testing.T) {
	for _, patch := range []string{
		"deleted a_test.go\n-func TestA(t *testing.T) {\nb_test.go\n+func TestA(t *testing.T) {",
		"a_test.go\n-func testServer(t *testing.T) *Server {",
		"a_test.go\n-\tt.Skip(\"no db\")\n+\tt.Skip(\"no database\")",
		"a_test.go\n+\t// There is no need for t.Skip() here.",
		"new a_test.go\n+//go:build unix",
		"a.test.js\n-it('adds', () => {\n+  it(\"adds\", async () => {",
		"deleted tests/data/rows.json\n-{}",
		"deleted tests/fixtures/app.js\n-run()",
		"deleted tests/helpers.py\n-import os",
		"tests/test_a.py\n+def test_more():",
		"conftest.py\n+@pytest.fixture",
		"src/lib.rs\n+    Options { only: true }",
		"package.json\n-  \"test\": \"jest\"\n+  \"test\": \"jest\",\n+  \"test:e2e\": \"playwright\"",
		"Makefile\n-\tdocker pull shop:latest",
		"new scripts/check.sh\n+go test ./...",
		"notes.txt\n+ok",
	} {
		if got := weakenings(patch); got != nil {
			t.Errorf("%q: got %q", patch, got)
		}
	}
}

func FuzzWeakenings(f *testing.F) {
	f.Add("a.test.js", "it.only('adds', f)\nfunc TestA(\n#[test]")
	f.Add("Makefile", "test:\n\tgo test ./...")
	f.Fuzz(func(t *testing.T, path, text string) {
		lines := strings.Split(text, "\n")
		for _, found := range gate.Weakenings([]gate.FileChange{{Path: path, Removed: lines}, {Path: path, Added: lines[1:]}}, gateCommand) {
			if !strings.HasPrefix(found, path+": ") || len(found) > len(path)+1000 {
				t.Errorf("not a short note on %q: %q", path, found)
			}
		}
		if got := gate.Weakenings([]gate.FileChange{{Path: path, New: true, Removed: lines, Added: lines}}, gateCommand); got != nil {
			t.Errorf("lines that only moved gave %q", got)
		}
	})
}
