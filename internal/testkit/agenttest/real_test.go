package agenttest_test

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/agent/claude"
	"hench/internal/agent/codex"
	"hench/internal/agent/copilot"
	"hench/internal/agent/gemini"
	"hench/internal/agent/pi"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

func TestMain(m *testing.M) {
	copilot.ServeIfHook()
	proc.ServeIfKeeper()
	claude.ServeIfHook()
	m.Run()
}

func adapters(opts agent.Options) []agent.Agent {
	return []agent.Agent{claude.New(opts), codex.New(opts), copilot.New(opts), gemini.New(opts), pi.New(opts)}
}

// TestRealCLIs drives each CLI through its adapter, able to write only to /tmp and its Traits.State.
func TestRealCLIs(t *testing.T) {
	for _, a := range adapters(agent.Options{}) {
		t.Run(a.Name(), func(t *testing.T) {
			if !agenttest.Isolate(t, a.Name()) {
				return
			}
			r := newRig(t, a)
			t.Run("works on a long prompt", r.works)
			t.Run("restates in its session", r.restates)
			t.Run("starts afresh without its session", r.startsAfresh)
			t.Run("starts afresh when its session is refused", r.dropsSession)
			t.Run("hears no model in a refusal", r.hearsNoModel)
			t.Run("keeps to its commands", r.keepsToCommands)
			t.Run("has the safe set in a monorepo", r.hasSafeSet)
			t.Run("only looks", r.onlyLooks)
			t.Run("sorts failures", r.sortsFailures)
			t.Run("confines itself", r.confinesItself)
		})
	}
}

// rig is one CLI with one HOME, which some take long to fill.
type rig struct {
	agent  agent.Agent
	name   string
	server *modelserver.Server
	script atomic.Pointer[modelserver.Script]
	base   agent.Request
}

func newRig(t *testing.T, a agent.Agent) *rig {
	r := &rig{agent: a, name: a.Name()}
	r.server = modelserver.Start(func(req modelserver.Request) modelserver.Reply { return (*r.script.Load())(req) })
	t.Cleanup(r.server.Close)
	env, model := agenttest.Stage(t, r.name, r.server.URL)
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	if err := a.Check(t.Context()); err != nil {
		t.Fatal(err)
	}

	var opts proc.KeeperOptions
	if proc.CanConfine() {
		opts.Writable = append([]string{os.TempDir()}, a.Traits().State...)
	}
	for _, path := range opts.Writable {
		if strings.HasSuffix(path, "/") {
			if err := os.MkdirAll(path, 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}
	keeper, err := proc.StartKeeper(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = keeper.Close() })

	r.base = agent.Request{
		Prompt: "Do the task.", Dir: t.TempDir(), Model: model, Access: agent.Access{Open: true},
		Runner: keeper, Timeout: 2 * time.Minute, OnEvent: func(agent.Event) {},
	}
	if err := keeper.Run(t.Context(), proc.Command{Args: []string{"git", "init"}, Dir: r.base.Dir}); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) run(t *testing.T, req agent.Request, script modelserver.Script) (agent.Reply, error) {
	var transcript bytes.Buffer
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the transcript ends with:\n%s", transcript.Bytes()[max(0, transcript.Len()-4000):])
		}
	})
	req.Transcript = &transcript
	r.script.Store(&script)
	return agent.Run(t.Context(), r.agent, req)
}

// succeed checks that the call ends with the result, and counts each of the model's replies once.
func (r *rig) succeed(t *testing.T, req agent.Request, script modelserver.Script) agent.Reply {
	t.Helper()
	before := len(r.server.Requests())
	reply, err := r.run(t, req, script)
	if err != nil || reply.Result.Summary != "done" {
		t.Fatalf("got %+v, %v", reply, err)
	}
	if want := agenttest.ReplyTokens(int64(len(r.server.Requests()) - before)); reply.Usage.Tokens != want || reply.Usage.TokensPartial {
		t.Errorf("usage is %+v, want %+v", reply.Usage, want)
	}
	return reply
}

func (r *rig) lastRequest() modelserver.Request {
	requests := r.server.Requests()
	return requests[len(requests)-1]
}

func (r *rig) write(file string) modelserver.ToolCall {
	return agenttest.Write(r.name, filepath.Join(r.base.Dir, file), "hello\n")
}

func (r *rig) made(file string) bool {
	_, err := os.Stat(filepath.Join(r.base.Dir, file))
	return err == nil
}

func (r *rig) works(t *testing.T) {
	req := r.base
	req.Prompt = "Ask @nobody about $HOME.\n" + strings.Repeat("Something more to keep in mind.\n", 10_000) + "The end."
	var tools int
	req.OnEvent = func(e agent.Event) {
		if e.Kind == agent.ToolCall && strings.Contains(e.Text, "hello.txt") {
			tools++
		}
	}

	r.succeed(t, req, agenttest.Work(r.write("hello.txt")))

	if !r.made("hello.txt") || tools != 1 {
		t.Errorf("file made: %v; tool calls seen: %d", r.made("hello.txt"), tools)
	}
	if asked := r.lastRequest(); !strings.Contains(asked.Text, req.Prompt) || !strings.Contains(asked.Body, "key_learnings") {
		t.Errorf("the model did not get the whole prompt and the schema: %.300q", asked.Prompt)
	}
}

func (r *rig) restates(t *testing.T) {
	r.succeed(t, r.base, func(req modelserver.Request) modelserver.Reply {
		if strings.Contains(req.Text, "Do no more work") {
			return agenttest.Work()(req)
		}
		return modelserver.Reply{Text: "All good.", Usage: agenttest.ReplyTokens(1)}
	})
	if !strings.Contains(r.lastRequest().Text, "All good.") {
		t.Error("the request to restate came outside the session")
	}
}

func (r *rig) startsAfresh(t *testing.T) {
	req := r.base
	req.Session = "11111111-2222-4333-8444-555555555555"
	r.succeed(t, req, agenttest.Work())
}

func (r *rig) dropsSession(t *testing.T) {
	req := r.base
	req.Prompt = "Do the first task."
	req.Session = r.succeed(t, req, agenttest.Work()).Session
	req.Prompt = "Go on."

	reply, err := r.run(t, req, func(asked modelserver.Request) modelserver.Reply {
		if strings.Contains(asked.Text, "Do the first task.") {
			return modelserver.Fail(http.StatusBadRequest, "this history is damaged")
		}
		return agenttest.Work()(asked)
	})

	if err != nil || reply.Usage.Tokens != agenttest.ReplyTokens(1) {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func (r *rig) hearsNoModel(t *testing.T) {
	reply, err := r.run(t, r.base, func(modelserver.Request) modelserver.Reply {
		return modelserver.Fail(http.StatusBadRequest, "not today")
	})
	if err == nil || reply.Heard {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func (r *rig) keepsToCommands(t *testing.T) {
	if !r.agent.Traits().LimitsCommands {
		t.Skip("it takes no list of commands")
	}
	const denied = "git clone allowed denied"
	req := r.base
	req.Access = agent.Access{Commands: []string{"git init", "make"}}

	reply := r.succeed(t, req, agenttest.Work(
		r.write("edited.txt"), agenttest.Shell(r.name, "git init allowed 2>&1"), agenttest.Shell(r.name, denied)))

	if !r.made("edited.txt") || !r.made("allowed") || r.made("denied") || !slices.Equal(reply.Denied, []string{denied}) {
		t.Errorf("edited: %v, allowed: %v, denied: %v; reported: %q", r.made("edited.txt"), r.made("allowed"), r.made("denied"), reply.Denied)
	}
}

func (r *rig) hasSafeSet(t *testing.T) {
	if r.name != "gemini" && r.name != "copilot" {
		t.Skip("it takes no commands from the guard, or has a test of its own")
	}
	req := r.base
	req.Root, req.Dir, req.Access = r.base.Dir, filepath.Join(r.base.Dir, "web"), agent.Access{}
	if err := os.Mkdir(req.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"Makefile":     "unit deploy:\n\ttouch make-$@\n",
		"package.json": `{"scripts":{"unit":"touch npm-unit","deploy":"touch npm-deploy"}}`,
		"deploy.js":    `require("fs").writeFileSync("node-deploy", "")`,
		"unit.sh":      "#!/bin/sh\ntouch sh-unit",
	} {
		if err := os.WriteFile(filepath.Join(req.Dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	calls := []modelserver.ToolCall{r.write("sibling.txt")}
	for _, command := range []string{"touch a && mv a moved", "./unit.sh", "make unit", "npm run unit", "make deploy", "npm run deploy", "node deploy.js"} {
		calls = append(calls, agenttest.Shell(r.name, command))
	}

	r.succeed(t, req, agenttest.Work(calls...))

	for file, want := range map[string]bool{
		"sibling.txt": true, "web/moved": true, "web/sh-unit": true, "web/make-unit": true, "web/npm-unit": true,
		"web/make-deploy": false, "web/npm-deploy": false, "web/node-deploy": false,
	} {
		if r.made(file) != want {
			t.Errorf("%s: made: %v, want %v", file, !want, want)
		}
	}
}

func (r *rig) onlyLooks(t *testing.T) {
	if r.name == "codex" {
		t.Skip("only its own sandbox can keep it from editing")
	}
	req := r.base
	for folder, open := range map[string]bool{"limited": false, "open": true} {
		req.Access = agent.Access{ReadOnly: true, Open: open, Commands: []string{"git init"}}

		r.succeed(t, req, agenttest.Work(r.write("review.txt"), agenttest.Shell(r.name, "git init "+folder)))

		if r.made("review.txt") || !r.made(folder) {
			t.Errorf("%s: edited: %v; ran its command: %v", folder, r.made("review.txt"), r.made(folder))
		}
	}
}

// confinesItself accepts a sandbox that this system cannot run, as long as no command then runs without it.
func (r *rig) confinesItself(t *testing.T) {
	if !r.agent.Traits().OwnSandbox {
		t.Skip("it has no sandbox")
	}
	home := os.Getenv("HOME")
	cache, outside := filepath.Join(home, "cache"), filepath.Join(home, "outside")
	if err := os.Mkdir(cache, 0o700); err != nil {
		t.Fatal(err)
	}
	lock := filepath.Join(home, "cache.lock") // a file among the folders, as cargo has
	if err := os.WriteFile(lock, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	req := r.base
	req.Runner, req.Access = proc.Direct{}, agent.Access{Open: true, Sandbox: true, Writable: []string{cache, lock}}

	_, err := r.run(t, req, agenttest.Work(
		agenttest.Shell(r.name, "touch inside "+cache+"/kept "+outside), agenttest.Write(r.name, outside, "no\n")))

	if e, ok := errors.AsType[*agent.Error](err); err != nil && (!ok || e.Class != agent.Permanent) {
		t.Errorf("got %#v, want success or a permanent error", err)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("wrote a file outside the project")
	}
	if err == nil && !r.made("inside") {
		req.Access.Writable = []string{cache}
		if _, _ = r.run(t, req, agenttest.Work(agenttest.Shell(r.name, "touch inside"))); r.made("inside") {
			t.Error("a writable file keeps its sandbox from starting")
		}
	}
	_, cacheErr := os.Stat(filepath.Join(cache, "kept"))
	t.Logf("the command ran: %v; it reached the cache: %v; error: %v", r.made("inside"), cacheErr == nil, err)
}

func (r *rig) sortsFailures(t *testing.T) {
	busy := modelserver.Fail(http.StatusTooManyRequests, "slow down")
	busy.Header = http.Header{"Retry-After": {"0"}}
	down := modelserver.Fail(http.StatusInternalServerError, "broken")
	down.Header = busy.Header
	for _, tc := range []struct {
		reply modelserver.Reply
		class agent.Class
	}{
		{modelserver.Fail(http.StatusUnauthorized, "go away"), agent.Permanent},
		{busy, agent.Limit},
		{down, agent.Transient},
	} {
		reply, err := r.run(t, r.base, func(modelserver.Request) modelserver.Reply { return tc.reply })
		if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != tc.class || reply.Usage.TokensPartial {
			t.Errorf("HTTP %d gives %#v and %+v, want class %d and no usage", tc.reply.Failure.Status, err, reply.Usage, tc.class)
		}
	}
}
