package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"hench/internal/goal"
	"hench/internal/proc"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"hench":  program(goal.Hench),
		"gnhf":   program(goal.Gnhf),
		"claude": standInAgent,
	})
}

// TestScripts runs each story in testdata/script. A story starts in $WORK/repo, which holds
// its files from repo/ and is not yet a repository; `newrepo` makes it one and commits them.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"newrepo":   newRepo,
			"backlog":   writeBacklog,
			"signal":    sendSignal,
			"clean":     checkClean,
			"subjects":  checkSubjects,
			"calls":     checkCalls,
			"exits":     exits,
			"json":      checkJSON,
			"setenvout": setEnvFromStdout,
			"await":     await,
		},
	})
}

func setUp(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, "home")
	env.Cd = filepath.Join(env.WorkDir, "repo")
	env.Setenv("HOME", home)
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
	for _, dir := range []string{home, env.Cd} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	config := "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
	return os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o666)
}

func newRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "-q"))
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "Start the project"))
}

// backlog ID... writes a Rex tree of one epic, with a task "Do ID" for each id.
func writeBacklog(ts *testscript.TestScript, _ bool, ids []string) {
	dir := ts.MkAbs(".rex/prd_tree/work")
	ts.Check(os.MkdirAll(dir, 0o777))
	write := func(name, id, level, title, body string) {
		text := fmt.Sprintf("---\nid: %q\nlevel: %q\ntitle: %q\nstatus: \"pending\"\n---\n%s", id, level, title, body)
		ts.Check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
	table := "\n## Children\n\n| Title | Status |\n|-------|--------|\n"
	for _, id := range ids {
		write(id+".md", id, "task", "Do "+id, "")
		table += fmt.Sprintf("| [Do %s](./%s.md) | pending |\n", id, id)
	}
	write("index.md", "work", "epic", "Work", table)
}

// clean fails if `git status` shows anything.
func checkClean(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "status", "--porcelain"))
	if out := ts.ReadFile("stdout"); out != "" {
		ts.Fatalf("the checkout is not clean")
	}
}

// subjects SUBJECT... compares the subjects of the commits after the first, oldest first.
func checkSubjects(ts *testscript.TestScript, _ bool, want []string) {
	ts.Check(ts.Exec("git", "log", "--reverse", "--format=%s"))
	if got := strings.Split(strings.TrimSpace(ts.ReadFile("stdout")), "\n")[1:]; !slices.Equal(got, want) {
		ts.Fatalf("the subjects are %q, want %q", got, want)
	}
}

// calls N checks how often the stand-in agent has been called.
func checkCalls(ts *testscript.TestScript, _ bool, args []string) {
	prompts, err := filepath.Glob(filepath.Join(ts.Getenv("WORK"), "calls", "*.prompt"))
	ts.Check(err)
	if strconv.Itoa(len(prompts)) != args[0] {
		ts.Fatalf("the agent was called %d times, want %s", len(prompts), args[0])
	}
}

// signal NAME sends a signal to the hench that holds the checkout, or the one whose lock is at a second argument.
func sendSignal(ts *testscript.TestScript, _ bool, args []string) {
	pid, held := proc.Holder(ts.MkAbs(append(args, ".git/hench/lock")[1]))
	if !held {
		ts.Fatalf("no hench is running")
	}
	ts.Check(ts.Exec("sh", "-c", fmt.Sprintf("kill -%s %d", args[0], pid)))
}

// exits CODE PROGRAM ARGS... is exec with an exact exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap it
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}

// json FILE PATH WANT compares the value at a gjson path. FILE may be stdout.
func checkJSON(ts *testscript.TestScript, neg bool, args []string) {
	text := ts.ReadFile(args[0])
	if !gjson.Valid(text) && !strings.HasPrefix(args[1], "..") {
		ts.Fatalf("%s is not JSON", args[0])
	}
	if got := gjson.Get(text, args[1]).String(); (got == args[2]) == neg {
		ts.Fatalf("%s is %q; compared with %q", args[1], got, args[2])
	}
}

// setenvout NAME [PATH] saves the last standard output, or the value at a gjson path in it.
func setEnvFromStdout(ts *testscript.TestScript, _ bool, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if len(args) > 1 {
		value = gjson.Get(value, args[1]).String()
	}
	if value == "" {
		ts.Fatalf("nothing to save in %s", args[0])
	}
	ts.Setenv(args[0], value)
}

// await GLOB [TEXT] waits until a file exists and holds the text.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		paths, _ := filepath.Glob(ts.MkAbs(args[0]))
		for _, path := range paths {
			if data, err := os.ReadFile(path); err == nil && strings.Contains(string(data), strings.Join(args[1:], " ")) {
				return
			}
		}
	}
	ts.Fatalf("gave up waiting for %v", args)
}
