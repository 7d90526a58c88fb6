package runner

import (
	"strings"
	"testing"
	"testing/fstest"
)

func project(files ...string) fstest.MapFS {
	all := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		all[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return all
}

func monorepo() fstest.MapFS {
	return project(
		"Makefile", "GO ?= go\nFLAGS := -race\n.PHONY: test\ntest: lint\n\t@echo testing\n\t$(GO) test $(FLAGS) ./...\n\t$(MAKE) -C py\nlint:\n\tgo vet ./...\nodd:\n\tgo test $(wildcard *) $@\n",
		"py/Makefile", "all:\n\tuv run pytest --cov calc tests\n",
		"package.json", `{"workspaces": ["web/*", "!web/old"], "scripts": {"test": "npm test -ws", "both": "run-s lint:* e2e", "lint:js": "eslint .", "e2e": "node e2e.js"}}`,
		"e2e.js", "",
		"web/app/package.json", `{"scripts": {"pretest": "tsc", "test": "cross-env TZ=UTC jest src --coverage"}}`,
		"web/lib/package.json", `{"scripts": {"test": "nyc --reporter lcov mocha -R dot 'test/**/*.js'"}}`,
		"web/old/package.json", `{"scripts": {"test": "ava"}}`,
		"ci/test.sh", "#!/bin/sh\nset -eu\ncd \"$(dirname \"$0\")/..\"\nexport A=1\ncargo test --all-targets \"$@\"\n",
		"ci/loop.sh", "for d in a b; do go test ./$d; done\n",
		"pkg/a_test.go", "",
	)
}

func describe(p Plan) string {
	var steps []string
	for _, step := range p.Steps {
		steps = append(steps, [...]string{"?", "", "lint "}[step.Kind]+step.Text+" @"+step.Dir())
	}
	return strings.Join(append(steps, p.Scripts...), "; ")
}

func TestReadFollowsTheGateToItsRunners(t *testing.T) {
	for command, want := range map[string]string{
		"make test":                "lint go vet ./... @.; go test -race ./... @.; uv run pytest --cov calc tests @py",
		"make odd":                 "?make odd @.; Makefile",
		"npm test":                 "?tsc @web/app; cross-env TZ=UTC jest src --coverage @web/app; nyc --reporter lcov mocha -R dot 'test/**/*.js' @web/lib",
		"yarn both":                "lint eslint . @.; ?node e2e.js @.; e2e.js",
		"(cd py && pytest) && ls":  "pytest @py; ?ls @.",
		"./ci/test.sh":             "cargo test --all-targets @.",
		"sh ci/loop.sh":            "?sh ci/loop.sh @.; ci/loop.sh",
		"go test ./... || true":    "?go test ./... || true @.",
		"go test ./...; echo done": "?go test ./... @.",
		"sh -c 'node --test'":      "node --test @.",
		"if then":                  "?if then @.",
	} {
		if got := describe(Read(monorepo(), "", command)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", command, got, want)
		}
	}
}

func TestNarrowRunsOnlyWhatATargetNeeds(t *testing.T) {
	for _, c := range []struct {
		command string
		target  Target
		want    string
	}{
		{"make test", Target{File: "pkg/a_test.go", Tests: []string{"TestA", "TestB"}}, "go test -json ./pkg -run '^(TestA|TestB)$' -race"},
		{"make test", Target{File: "pkg/testdata/in.txt"}, "go test -json ./pkg -race"},
		{"make test", Target{File: "py/tests/test_a.py", Tests: []string{"test_a"}}, "uv run pytest ./tests/test_a.py -k test_a --cov calc --maxfail=0 --continue-on-collection-errors '--junitxml=R'"},
		{"npm test", Target{File: "web/app/src/__snapshots__/a b.test.ts.snap"}, "tsc; cross-env TZ=UTC jest --json '--outputFile=R' --coverage=false --bail=0 --passWithNoTests --runTestsByPath './src/a b.test.ts'"},
		{"npm test", Target{File: "web/lib/test/$(x).js"}, "tsc; nyc --reporter lcov mocha --reporter=json --no-bail './test/$(x).js'"},
		{"./ci/test.sh", Target{File: "tests/it.rs", Tests: []string{"adds"}}, "cargo test --no-fail-fast --color=never '--test=it' -- adds"},
		{"go test ./cmd/...", Target{File: "pkg/a_test.go"}, "the whole gate"},
		{"go test ./... && ./e2e", Target{File: "pkg/testdata/in.txt"}, "the whole gate"},
		{"make test", Target{File: "test/a.bats"}, "the whole gate"},
	} {
		got := []string{"the whole gate"}
		if plan, ok := Read(monorepo(), "", c.command).Narrow([]Target{c.target}); ok {
			got = nil
			for _, step := range plan.Steps {
				command := step.Command("R")
				got = append(got, strings.TrimSuffix(command[strings.LastIndex(command, "{ ")+2:], "\n}"))
			}
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s for %s:\n got %s\nwant %s", c.command, c.target.File, got, c.want)
		}
	}
}

func TestAPlanChangesOnlyWithWhatTheGateReaches(t *testing.T) {
	for _, c := range []struct {
		file, old, new string
		same           bool
	}{
		{"Makefile", "odd:", "docs:\n\tmkdocs\nodd:", true},
		{"Makefile", "\n", "\r\n", true},
		{"Makefile", "-race", "-run None", false},
		{"Makefile", "GO ?=", "MAKEFLAGS += -i\nGO ?=", false},
		{"Makefile", "GO ?=", "export GOFLAGS = -run=None\nGO ?=", false},
		{"Makefile", "\t$(GO) test", "\t-$(GO) test", false},
		{"package.json", "eslint .", "biome", true},
		{"package.json", "{", "\ufeff{", true},
		{"web/lib/package.json", `js'"`, `js' || true"`, false},
		{"web/lib/package.json", `"nyc`, `"exit 0; nyc`, false},
	} {
		const gate = "make test && npm test"
		changed := monorepo()
		count := 1
		if c.old == "\n" {
			count = -1
		}
		changed[c.file].Data = []byte(strings.Replace(string(changed[c.file].Data), c.old, c.new, count))
		if got := Read(monorepo(), "", gate).Equal(Read(changed, "", gate)); got != c.same {
			t.Errorf("%s with %q: the same is %t", c.file, c.new, got)
		}
	}
}

func TestKindOf(t *testing.T) {
	for want, files := range map[Kind]string{
		Code: "a.go spec/parser.go src/testing.py src/latest.js go.mod requirements.txt .github/workflows/test.yml docs/server.py src/license.js app/pytest.py " +
			"History.vue src/news.html snapshots/store.go test-requirements.txt",
		Docs:       "README.md CHANGELOG LICENSE.txt LICENSE.MIT docs/logo.png docs/conf.py tests/README.md guide.rst",
		TestSource: "a_test.go test_a.py app/tests.py test.js test/a.js src/a.spec.ts src/__tests__/a.tsx tests/it.rs src/tests.rs test.sh src/test/java/ATest.java",
		Support: "_test/extra.txt src/test-cases/a.json testdata/a_test.go pkg/testdata/a.md tests/util.py test/helpers/a.js tests/common/mod.rs a.golden src/__snapshots__/a.test.js.snap internal/testutil/a.go " +
			"golden/a.json test_cases.json src/testUtils.ts",
		SetUp: "conftest.py tests/conftest.py jest.config.js vitest.unit.config.ts .mocharc.yml src/__mocks__/fs.js pytest.py .cargo/config.toml",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := KindOf(file); got != want {
				t.Errorf("%s: got %d, want %d", file, got, want)
			}
		}
	}
}

func TestTallyKnowsARunWithNoTest(t *testing.T) {
	for output, want := range map[string]bool{
		"?   \tcalc\t[no test files]":                                                true,
		"ok  \tcalc\t0.002s [no tests to run]":                                       true,
		"?   \tcalc\t[no test files]\nok  \tcalc/b\t(cached)":                        false,
		"ℹ tests 0\nℹ pass 0":                                                        true,
		"# pass 0\n# pass 2":                                                         false,
		"Ran 0 tests in 0.000s\n\nOK":                                                true,
		"==== 3 skipped in 0.01s ====":                                               true,
		"==== 1 passed, 3 skipped in 0.01s ====":                                     false,
		"No tests found, exiting with code 0":                                        true,
		"      Tests  2 skipped (2)":                                                 true,
		"Tests:       1 skipped, 4 passed, 5 total":                                  false,
		"  0 passing (1ms)":                                                          true,
		"test result: ok. 0 passed; 0 failed; 2 ignored":                             true,
		"test result: ok. 10 passed;\ntest result: ok. 0 passed;":                    false,
		"?   \tcalc\t[no test files]\nok  \tcalc/b\t0.1s\tcoverage: [no statements]": false,
		"all good": false,
	} {
		var tally Tally
		for line := range strings.SplitSeq(output, "\n") {
			tally.Add(line)
		}
		if got := tally.RanNoTest(Read(project(), "", "./run")); got != want {
			t.Errorf("%q: got %t", output, got)
		}
	}
}

func TestTallyGoesByWhatTheGateStarts(t *testing.T) {
	files := fstest.MapFS{"package.json": {Data: []byte(`{"scripts": {"test": ". ./checks.sh"}}`)}, "checks.sh": {}}
	for gate, want := range map[string]bool{"go vet ./... && go build ./...": true, "tsc": true, "npm test": false, "go build && ./smoke": false} {
		if got := (Tally{}).RanNoTest(Read(files, "", gate)); got != want {
			t.Errorf("%q: got %t", gate, got)
		}
	}
	if !(Tally{none: true}).RanNoTest(Read(files, "", "go test ./... && go build ./...")) {
		t.Error("a build was taken for tests")
	}
}
