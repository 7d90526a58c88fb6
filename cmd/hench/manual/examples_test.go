//go:build unix

package manual

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"mvdan.cc/sh/v3/syntax"

	"hench/internal/testkit/fakegithub"
	"hench/internal/testkit/forgetest"
	"hench/internal/testkit/scripttest"
)

// notRun has the examples that no story can run, by their starts. TestManualCommandsParse still parses them.
var notRun = []struct {
	why    string
	starts []string
}{
	{"they are this suite", []string{"go test "}},
	{"the benchmarks take minutes", []string{"go run ./bench"}},
	{"they need a Temporal server, against which the scripts of cmd/hench-fleet run them", []string{"temporal server ", "hench-fleet "}},
	{"it needs the real agent, with which TestRealClaudeEditsTheBacklogOutsideARun runs it", []string{"claude mcp add "}},
	{"they build a release or need one; .ci/release-check does their work", []string{
		"go install ", "git tag ", "HENCH_MAINTAINER=",
	}},
	{"they need another shell; .ci/release-check loads the scripts of bash, zsh and fish", []string{"source <(", "hench completion "}},
}

// TestManualExamples runs each command of each page's shell blocks. The story testdata/PAGE.txtar
// prepares a repo, as for TestScripts, and has `example` run them. One that it leaves out is a failure.
func TestManualExamples(t *testing.T) {
	var all []string
	for _, page := range readManual(t) {
		examples := shellCommands(t, page)
		all = append(all, examples...)
		t.Run(strings.TrimSuffix(path.Base(page.path), ".md"), func(t *testing.T) {
			t.Parallel()
			story := "testdata/" + path.Base(t.Name()) + ".txtar"
			if text, _ := os.ReadFile(story); strings.Contains(string(text), "\nforge start") && os.Getenv(fakegithub.SchemasEnv) == "" {
				t.Skip("its story needs GitHub's schemas, which .ci/run installs")
			}
			book := exampleBook{examples: examples, ran: map[string]bool{}}
			t.Cleanup(func() { // the story runs as a parallel subtest
				left := slices.DeleteFunc(slices.Clone(examples), func(example string) bool { return book.ran[example] || excused(example) })
				if len(left) > 0 && !t.Failed() {
					t.Errorf("%s has commands that %s does not run:\n%s", page.path, story, strings.Join(left, "\n"))
				}
			})
			if _, err := os.Stat(story); err != nil {
				return
			}
			commands := scripttest.Commands()
			commands["example"] = book.run
			commands["forge"] = forgetest.Command
			testscript.Run(t, testscript.Params{Files: []string{story}, Setup: setUpStory, Cmds: commands})
		})
	}
	for _, excuse := range notRun {
		for _, start := range excuse.starts {
			if len(startingWith(start, all)) == 0 {
				t.Errorf("no page has %q, which notRun lists because %s", start, excuse.why)
			}
		}
	}
}

func excused(example string) bool {
	for _, excuse := range notRun {
		if slices.ContainsFunc(excuse.starts, func(start string) bool { return strings.HasPrefix(example, start) }) {
			return true
		}
	}
	return false
}

func startingWith(start string, examples []string) []string {
	return slices.DeleteFunc(slices.Clone(examples), func(example string) bool { return !strings.HasPrefix(example, start) })
}

// shellCommands returns the commands of a page's shell blocks, without their comments, each once.
func shellCommands(t *testing.T, page manualPage) []string {
	t.Helper()
	var commands []string
	for _, script := range page.scripts {
		file, err := syntax.NewParser().Parse(strings.NewReader(script), page.path)
		if err != nil {
			t.Fatal(err)
		}
		for _, statement := range file.Stmts {
			if command := script[statement.Pos().Offset():statement.End().Offset()]; !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// setUpStory puts a story's bin/ first on PATH, and names hench's own checkout in $CHECKOUT.
// Unless the story has an agent.sh, each call of the agent adds a file.
func setUpStory(env *testscript.Env) error {
	forgetest.Kind{TokenVariable: "GH_TOKEN", NewSite: func(t testing.TB) forgetest.Site { return fakegithub.New(t) }}.SetUp(env)
	bin := filepath.Join(env.WorkDir, "bin")
	env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
	checkout, err := filepath.Abs(checkoutRoot)
	env.Setenv("CHECKOUT", checkout)
	err = errors.Join(err, scripttest.SetUp(env))
	programs, _ := filepath.Glob(filepath.Join(bin, "*"))
	for _, program := range programs {
		err = errors.Join(err, os.Chmod(program, 0o777))
	}
	script := filepath.Join(env.WorkDir, "agent.sh")
	if _, missing := os.Stat(script); missing != nil {
		err = errors.Join(err, os.WriteFile(script, []byte("echo work > $CALL.txt\n"), 0o666))
	}
	return err
}

// exampleBook holds a page's commands, and notes which of them have run.
type exampleBook struct {
	examples []string
	ran      map[string]bool
}

// example COMMAND [OLD NEW]... has a shell run one of the page's commands, with made-up ids replaced.
// The start of the command is enough. It must exit with 0, and so must a hench within a pipeline.
// A variable that it assigns lasts for the story.
func (b exampleBook) run(ts *testscript.TestScript, _ bool, args []string) {
	example := args[0]
	if !slices.Contains(b.examples, example) {
		matches := startingWith(example, b.examples)
		if len(matches) != 1 {
			ts.Fatalf("the page has %d commands that start so", len(matches))
		}
		example = matches[0]
	}
	b.ran[example] = true
	script := strings.NewReplacer(args[1:]...).Replace(example)
	variable, _, assigns := strings.Cut(script, "=$(")
	if assigns {
		script += ` && echo "$` + variable + `"`
	}
	// Not every sh has pipefail, so a failure of hench ends the shell.
	const guard = `hench() { command hench "$@" || { echo "exit code $?" >&2; kill $$; }; }; `
	ts.Check(ts.Exec("sh", "-c", guard+script))
	if assigns {
		ts.Setenv(variable, strings.TrimSpace(ts.ReadFile("stdout")))
	}
}
