package runner

import (
	"slices"
	"strings"
	"testing"
)

const (
	unittestOutput = `test_a (m.T.test_a) ... FAIL

Stdout:
Ran the migration
Ran 3 tests in 0.1s
test_b (m.T.test_b) ... ok

======================================================================
FAIL: test_a (m.T.test_a)
----------------------------------------------------------------------
AssertionError: 1 != 2
LOG
----------------------------------------------------------------------
Ran 2 tests in 0.001s

FAILED (failures=1)
`
	cargoOutput = `     Running unittests src/lib.rs (target/debug/deps/shop-41d8)
test test_a ... FAILED
test test_b ... ok

failures:

---- test_a stdout ----
Running the migration
AssertionError: 1 != 2
LOG
failures:
    test_a
`
	nodeOutput = `# Subtest: test_a
not ok 1 - test_a
  ---
  error: AssertionError: 1 != 2
LOG
  ...
# Subtest: test_b
ok 2 - test_b
`
)

func TestWhatAFailedTestPrintsHidesNothing(t *testing.T) {
	log := strings.Repeat("a line of the test's log\n", 100_000)
	for name, tc := range map[string]struct {
		tool   tool
		output string
	}{"unittest": {unittest{}, unittestOutput}, "cargo": {cargo{}, cargoOutput}, "node": {nodeTest{}, nodeOutput}} {
		t.Run(name, func(t *testing.T) {
			results := tc.tool.read(strings.Replace(tc.output, "LOG\n", log, 1), "")
			if len(results) != 2 {
				t.Fatalf("got %d results, want 2", len(results))
			}
			failed, passed := results[0], results[1]
			if failed.Name != "test_a" || failed.Status != Failed || !strings.Contains(failed.Output, "1 != 2\n"+log) {
				t.Errorf("got %q with status %d and %d bytes of output", failed.Name, failed.Status, len(failed.Output))
			}
			if passed.Name != "test_b" || passed.Status != Passed {
				t.Errorf("got %+v", passed)
			}
		})
	}
}

// Every runner gives the same results for the same text, and only statuses that exist.
func FuzzResults(f *testing.F) {
	for _, seed := range []string{
		unittestOutput, cargoOutput, nodeOutput,
		`{"Action":"run","Package":"p","Test":"TestA"}` + "\n" + `{"Action":"run","Package":"p","Test":"TestB"}` + "\n" + `{"Action":"fail","Package":"p"}`,
		`<testsuites><testsuite><testcase classname="m" name="test_a"><failure>no</failure></testcase></testsuite></testsuites>`,
		`{"testResults":[{"name":"a.test.js","status":"failed"}]}`,
		"{\n  \"stats\": {}, \"failures\": [{\"fullTitle\": \"a\"}]}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, tool := range tools() {
			results := tool.read(text, text)
			if again := tool.read(text, text); !slices.Equal(results, again) {
				t.Errorf("%T gave %+v and then %+v", tool, results, again)
			}
			if slices.ContainsFunc(results, func(r Result) bool { return r.Status < Skipped || r.Status > Broken }) {
				t.Errorf("%T gave %+v", tool, results)
			}
		}
	})
}

// A plan equals itself, and narrowing it to all tests loses no runner.
func FuzzRead(f *testing.F) {
	f.Add("make test && npm test", "GO = go\ntest: vet\n\t$(GO) test ./...\nvet:\n\tgo vet ./...\n", `{"scripts":{"test":"jest -i"}}`)
	f.Add("cd a; env A=1 sh -c 'cargo +x test -- -q' || exit 1", "include Makefile\n", `{"workspaces":["*"]}`)
	f.Fuzz(func(t *testing.T, command, makefile, manifest string) {
		files := project("Makefile", makefile, "package.json", manifest)
		plan := Read(files, ".", command)
		if !plan.Equal(Read(files, ".", command)) {
			t.Fatal("the same files give two plans")
		}
		narrow, ok := plan.Narrow([]Target{{}})
		runners := func(p Plan) (commands []string) {
			for _, step := range p.Steps {
				if step.Kind == Tests {
					commands = append(commands, step.Command("report"))
				}
			}
			return commands
		}
		if ok && !slices.Equal(runners(narrow), runners(plan)) {
			t.Errorf("got %q, want %q", runners(narrow), runners(plan))
		}
	})
}
