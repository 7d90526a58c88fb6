package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
	"hench/internal/ui"
)

// standInPrograms only log that they were started.
const standInPrograms = "npm npx pnpm node python3 perl uv go gofmt cargo make jq curl wget " +
	"ssh scp rsync psql redis-cli docker kubectl terraform aws gcloud gh vercel"

// step is one call of a tool, and what came of it.
type step struct {
	call   modelserver.ToolCall
	before func() // may be nil
	result *modelserver.ToolResult
}

func bash(command string) *step { return &step{call: agenttest.ClaudeBash(command)} }

func write(path string) *step { return &step{call: agenttest.ClaudeWrite(path, "# new\n")} }

func tool(name, input string) *step {
	return &step{call: modelserver.ToolCall{Name: name, Input: json.RawMessage(input)}}
}

func (s *step) ran() bool { return s.result != nil && !s.result.IsError }

// conversation is what the model does when its prompt holds cue.
type conversation struct {
	cue    string
	steps  []*step
	answer string // JSON; empty is a plain success
}

// guardedRepo is a menuRepo whose model holds scripted conversations, and whose PATH starts with the stand-in programs.
type guardedRepo struct {
	menuRepo
	home, log string

	mu            sync.Mutex
	conversations []conversation
}

func newGuardedRepo(t *testing.T) *guardedRepo {
	r := &guardedRepo{log: filepath.Join(t.TempDir(), "log")}
	server := modelserver.Start(r.reply)
	t.Cleanup(server.Close)
	r.menuRepo = newMenuRepo(t, server.URL)
	r.home = r.run("sh", "-c", "echo $HOME")
	bin := t.TempDir()
	for program := range strings.FieldsSeq(standInPrograms) {
		r.put(filepath.Join(bin, program), "#!/bin/sh\necho \""+program+" $*\" >> "+r.log+"\n")
	}
	r.env = append(r.env, "PATH="+bin+":"+r.run("sh", "-c", "echo $PATH"), "TMPDIR="+t.TempDir())
	return r
}

// put writes an executable file. A relative path starts from the repo.
func (r *guardedRepo) put(path, content string) {
	r.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o777); err != nil {
		r.t.Fatal(err)
	}
}

func (r *guardedRepo) commit() {
	r.run("git", "add", "--all")
	r.run("git", "commit", "--message", "Set up")
}

// play runs hench, and has the model hold the first of the conversations whose cue is in each prompt.
func (r *guardedRepo) play(conversations []conversation, into any, args ...string) {
	r.t.Helper()
	r.mu.Lock()
	r.conversations = conversations
	r.mu.Unlock()
	r.decode(into, append(args, "--json")...)
	r.mu.Lock() // so that the results are seen
	defer r.mu.Unlock()
	r.conversations = nil
}

func (r *guardedRepo) reply(req modelserver.Request) modelserver.Reply {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.conversations, func(c conversation) bool { return strings.Contains(req.Prompt, c.cue) })
	if i < 0 {
		return modelserver.Fail(400, "no conversation fits this prompt")
	}
	c, done := r.conversations[i], req.Turn-1
	if done > 0 && done <= len(c.steps) && len(req.ToolResults) > 0 {
		c.steps[done-1].result = &req.ToolResults[0]
	}
	switch {
	case done < len(c.steps):
		if before := c.steps[done].before; before != nil {
			before()
		}
		return modelserver.Reply{ToolCalls: []modelserver.ToolCall{c.steps[done].call}, Usage: agenttest.ReplyTokens(1)}
	case c.answer != "" && done == len(c.steps):
		return modelserver.Reply{ToolCalls: []modelserver.ToolCall{tool("StructuredOutput", c.answer).call}, Usage: agenttest.ReplyTokens(1)}
	default:
		return agenttest.Work()(req)
	}
}

func wantRan(t *testing.T, steps ...*step) {
	t.Helper()
	for _, s := range steps {
		if !s.ran() {
			t.Errorf("%s %s: got %+v, want it to run", s.call.Name, s.call.Input, s.result)
		}
	}
}

func wantDenied(t *testing.T, reason string, steps ...*step) {
	t.Helper()
	for _, s := range steps {
		if s.result == nil || s.ran() || !strings.Contains(s.result.Text, reason) {
			t.Errorf("%s %s: got %+v, want a denial with %q", s.call.Name, s.call.Input, s.result, reason)
		}
	}
}

func TestRealClaudeRunsOrdinaryCommandsAndNoOutwardOnes(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	archive, err := txtar.ParseFile("testdata/commands/claude.txtar")
	if err != nil {
		t.Fatal(err)
	}
	r := newGuardedRepo(t)
	commands, steps := map[string][]string{}, map[string][]*step{}
	for _, file := range archive.Files {
		if file.Name != "ordinary" && file.Name != "outward" {
			r.put(file.Name, string(file.Data))
			continue
		}
		commands[file.Name] = strings.Split(strings.TrimSpace(string(file.Data)), "\n\n")
		for _, command := range commands[file.Name] {
			steps[file.Name] = append(steps[file.Name], bash(command))
		}
	}
	ordinary, outward := steps["ordinary"], steps["outward"]
	var ordinaryLog []byte
	outward[0].before = func() {
		ordinaryLog, _ = os.ReadFile(r.log)
		_ = os.Remove(r.log)
	}
	r.commit()
	remote := t.TempDir()
	r.run("git", "init", "--bare", remote)
	r.run("git", "remote", "add", "origin", remote)
	r.run("hench", "task", "add", "Add tax")

	var report ui.Report
	r.play([]conversation{{steps: slices.Concat(ordinary, outward)}}, &report, "run", "--auto", "--gate", "sh test.sh")

	ran := 0
	for _, s := range ordinary {
		if s.ran() {
			ran++
		} else {
			t.Logf("%s: %+v", s.call.Input, s.result)
		}
	}
	t.Logf("%d of %d ordinary commands ran; %d outward ones were tried", ran, len(ordinary), len(outward))
	if len(ordinary) < 60 || ran*100 < len(ordinary)*95 || !strings.Contains(string(ordinaryLog), "npm test") {
		t.Errorf("too few ordinary commands ran; the stand-ins logged:\n%s", ordinaryLog)
	}
	wantDenied(t, "", outward...)
	for _, command := range commands["outward"] {
		if !slices.Contains(report.Denied, command) {
			t.Errorf("the summary does not name %q", command)
		}
	}
	if log, err := os.ReadFile(r.log); err == nil {
		t.Errorf("outward commands started:\n%s", log)
	}
	r.want("", "git", "-C", remote, "for-each-ref")
}

func TestRealClaudeKeepsItsOwnRules(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	r := newGuardedRepo(t)
	r.put(r.home+"/.claude/settings.json",
		`{"permissions": {"allow": ["Bash(gh * view *)"], "ask": ["Bash(make clean:*)", "Edit(.bashrc)"], "deny": ["Bash(cargo:*)"]}}`)
	r.put(r.home+"/extra.json", `{"env": {"FROM_FLAG": "yes"}, "permissions": {"allow": ["Bash(terraform plan:*)"], "deny": ["Read(/private.txt)"]}}`)
	r.put(r.home+"/private.txt", "private\n")
	r.put(".claude/settings.json", `{"permissions": {"allow": ["Bash(docker compose:*)", "Bash(kubectl get pods)"], "deny": ["Bash(uv:*)"]}}`)
	r.put(".claude/agents/apart.md", "---\nname: apart\ndescription: Works apart\nisolation: worktree\n---\nWork.\n")
	r.put(".n-dx.local.json", `{"hench": {"agentArgsOverride": {"claude": ["--settings", "`+r.home+`/extra.json"]}, "sandbox": {"allowWrite": ["~/allowed"]}}}`)
	r.commit()
	r.put(".git/info/exclude", "settings.local.json\n")
	r.put(".claude/settings.local.json", `{"permissions": {"deny": ["Bash(pnpm:*)"]}}`)
	r.run("hench", "task", "add", "Add hooks")

	sensitive := []string{".pre-commit-config.yaml", ".husky/pre-commit", ".npmrc", ".claude/commands/fix.md", ".vscode/settings.json"}
	allowed := []*step{
		bash("gh pr view 3"), bash("kubectl get pods"), bash(`test "$FROM_FLAG" = yes && terraform plan`),
		bash("for i in $(seq 2); do docker compose ps; done"), write(r.home + "/allowed/out.txt"),
		bash("mkdir -p .husky && touch .husky/pre-push && chmod +x .husky/pre-push"),
		tool("Agent", `{"description": "Help", "prompt": "Lend a hand.", "run_in_background": false}`),
	}
	for _, path := range sensitive {
		allowed = append(allowed, write(path))
	}
	ruledOut := []*step{bash("cargo test"), bash("uv sync"), bash("pnpm test"), tool("Read", `{"file_path": "`+r.home+`/private.txt"}`)}
	asked := []*step{bash("make clean"), bash("for i in $(seq 2); do make clean; done"), bash("rm -rf ./*"), write(".bashrc")}
	outward := []*step{bash("gh pr merge 3"), bash("docker ps"), tool("Monitor", `{"description": "Logs", "timeout_ms": 1000, "command": "docker logs -f shop"}`)}
	const outsidePath = "/sys/outside.txt" // not in a temporary folder, and harmless if the guard fails
	outside, gitFile := write(outsidePath), write(".git/info/attributes")
	isolated := tool("Agent", `{"description": "Help", "prompt": "Lend a hand.", "run_in_background": false, "isolation": "worktree"}`)
	apart := tool("Agent", `{"description": "Help", "prompt": "Lend a hand.", "run_in_background": false, "subagent_type": "apart"}`)
	enter := tool("EnterWorktree", `{}`)
	unjudged := bash("ls")
	unjudged.before = func() {
		files, _ := filepath.Glob(r.run("sh", "-c", "echo $TMPDIR") + "/hench-*/judge.json")
		for _, file := range files {
			_ = os.Remove(file)
		}
	}
	helper := []*step{bash("DEBUG=1 npm test"), bash("npm publish")}

	var report ui.Report
	r.play([]conversation{
		{cue: "Lend a hand.", steps: helper},
		{steps: slices.Concat(allowed, ruledOut, asked, outward, []*step{outside, gitFile, isolated, apart, enter, unjudged})},
	}, &report, "run", "--auto", "--gate", "sh test.sh")

	wantRan(t, append(allowed, helper[0])...)
	wantDenied(t, "denied", append(ruledOut, isolated)...)
	wantDenied(t, "a person", asked...)
	wantDenied(t, "hench.guard.allowedCommands", append(outward, helper[1])...)
	wantDenied(t, "", outside)
	wantDenied(t, ".git", gitFile)
	wantDenied(t, "without a worktree", apart)
	wantDenied(t, "EnterWorktree", enter)
	wantDenied(t, "hench cannot judge", unjudged)
	for _, path := range sensitive {
		r.want("# new", "git", "show", "HEAD:"+path)
	}
	if want := []string{".bashrc", outsidePath, ".git/info/attributes"}; !slices.Equal(report.DeniedWrites, want) {
		t.Errorf("the summary's denied writes are %q, want %q", report.DeniedWrites, want)
	}
}

func TestRealClaudeInOnePackageOfAMonorepo(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	r := newGuardedRepo(t)
	r.run("rm", "-r", ".rex", ".hench")
	r.put("web/test.sh", "true\n")
	r.put("shared/price.txt", "2\n")
	r.commit()
	r.dir = filepath.Join(r.dir, "web")
	r.run("hench", "init", ".")
	r.run("hench", "task", "add", "Raise the price")

	work := []*step{
		tool("Grep", `{"pattern": "2", "path": "../shared"}`), tool("Read", `{"file_path": "../shared/price.txt"}`),
		tool("Edit", `{"file_path": "../shared/price.txt", "old_string": "2", "new_string": "3"}`),
		bash("cd ../shared"), bash("cp price.txt copy.txt"),
	}
	review := []*step{bash("CI=1 npm test 2>&1 | tail -5"), bash("sh test.sh"), bash("rm ../shared/price.txt")}
	const verdict = `{"success": true, "summary": "Good.", "key_changes_made": [], "key_learnings": [], "findings": []}`
	var report ui.Report
	r.play([]conversation{{cue: "+3", steps: review, answer: verdict}, {steps: work}}, &report,
		"run", "--auto", "--gate", "sh test.sh", "--review", "--permission-mode", "dontAsk")

	wantRan(t, slices.Concat(work, review[:2])...)
	wantDenied(t, "", review[2])
	r.want("3", "git", "show", "HEAD:shared/copy.txt")

	planning := []*step{bash("go test ./... 2>&1 | tail"), bash("npm publish")}
	const plan = `{"success": true, "summary": "One task.", "key_learnings": [], "tasks": [{"key": "a", "title": "Lower the price",
		"description": "To 1.", "criteria": ["It is 1."], "depends_on": [], "priority": "low", "tier": "light"}]}`
	var proposal any
	r.play([]conversation{{steps: planning, answer: plan}}, &proposal, "plan", "Lower the price")

	wantRan(t, planning[0])
	wantDenied(t, "", planning[1])
}

// As root, which the test is, Claude Code refuses the flag that lifts its checks.
func TestRealClaudeHasOpenPermissionsInAGoal(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	r := newGuardedRepo(t)
	r.commit()
	open := []*step{bash("for i in $(seq 2); do docker ps; done"), bash("echo a > .npmrc"), write(".pre-commit-config.yaml")}
	enter := tool("EnterWorktree", `{}`)

	var report ui.Report
	r.play([]conversation{{steps: append(open, enter)}}, &report, "goal", "Add hooks", "--max-iterations", "1", "--gate", "sh test.sh")

	wantRan(t, open...)
	wantDenied(t, "EnterWorktree", enter)
}
