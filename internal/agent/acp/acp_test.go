package acp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
)

func TestMain(m *testing.M) { agenttest.MainWithStandIn(m, standIn) }

// standIn is an agent that takes the same steps for each prompt, and keeps what it hears in a file.
func standIn(steps string) {
	log, _ := os.OpenFile("heard", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	input := bufio.NewReader(os.Stdin)
	countOutput := func() gjson.Result {
		line, err := input.ReadString('\n')
		if err != nil {
			os.Exit(0)
		}
		fmt.Fprint(log, line)
		return gjson.Parse(line)
	}
	send := func(format string, args ...any) { fmt.Printf(`{"jsonrpc":"2.0",`+format+"}\n", args...) }
	fmt.Println("a banner that is no JSON")
	var prompt string
	for {
		message := countOutput()
		id := message.Get("id").Raw
		switch message.Get("method").Str {
		case "initialize":
			send(`"id":%s,"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}`, id)
		case "session/new":
			send(`"id":%s,"result":{"sessionId":"s","models":{"currentModelId":"usual"}}`, id)
			if steps == "deaf" {
				time.Sleep(time.Hour)
			}
		case "session/load":
			send(`"method":"session/update","params":{"sessionId":"s","update":%s}`, chunk("history"))
			send(`"id":%s,"result":{}`, id)
		case "session/set_model":
			send(`"id":%s,"result":{}`, id)
		case "session/cancel":
			send(`"id":%s,"result":{"stopReason":"cancelled"}`, prompt)
		case "session/prompt":
			prompt = id
			for step := range strings.Lines(steps) {
				switch verb, object, _ := strings.Cut(strings.TrimSpace(step), " "); verb {
				case "result", "error":
					send(`"id":%s,%q:%s`, id, verb, object)
				case "ask":
					send(`"id":"q","method":"session/request_permission","params":{"sessionId":"s","toolCall":%s,"options":[`+
						`{"optionId":"always","name":"","kind":"allow_always"},{"optionId":"yes","name":"","kind":"allow_once"},`+
						`{"optionId":"no","name":"","kind":"reject_once"}]}`, object)
					countOutput()
				case "exit":
					fmt.Fprintln(os.Stderr, "crashed with", os.Args[1:])
					os.Exit(3)
				default:
					times, _ := strconv.Atoi(verb)
					for range times {
						send(`"method":"session/update","params":{"sessionId":"s","update":%s}`, object)
					}
				}
			}
		}
	}
}

func chunk(text string) string {
	return fmt.Sprintf(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}`, text)
}
func says(text string) string { return "1 " + chunk(text) }

const (
	usesTool = `1 {"sessionUpdate":"tool_call","toolCallId":"t","title":"Read","kind":"read","status":"in_progress"}`
	ends     = `result {"stopReason":"end_turn"}`
	canary   = "s3cret-value"
)

func playing(steps ...string) agenttest.Scene {
	return agenttest.StandIn(strings.Join(steps, "\n"), func(self string) agent.Agent {
		return New(shellquote.Join(self, "--key="+canary), nil, agent.Options{})
	})
}

// heard lists the values at path in the messages that the stand-in got.
func heard(req agent.Request, path string) string {
	log, _ := os.ReadFile(filepath.Join(req.Dir, "heard"))
	return strings.Trim(fmt.Sprint(gjson.GetBytes(log, "..#."+path).Array()), "[]")
}

func TestConformance(t *testing.T) {
	agenttest.Conformance{
		Success: playing(
			says("Working."), `1 {"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"hm"}}`,
			says(agenttest.Result[:9]), says(agenttest.Result[9:]),
			`2 {"sessionUpdate":"usage_update","used":1150,"size":9000,"cost":{"amount":0.25,"currency":"USD"}}`,
			`result {"stopReason":"end_turn","usage":{"inputTokens":1100,"cachedReadTokens":1000,"outputTokens":50,"thoughtTokens":20,"totalTokens":1170}}`),
		Usage:     core.Usage{Tokens: core.Tokens{Input: 100, Output: 70, CacheRead: 1000}, CostUSD: 0.25},
		Failure:   playing(says(agenttest.Bait), `error {"code":-32603,"message":"Internal error"}`),
		Limit:     playing(`error {"code":429,"message":"Try again later."}`),
		Permanent: playing(`error {"code":-32000,"message":"Who are you?"}`),
		Hang:      playing(usesTool),
	}.Run(t)
}

func TestEstimateIsPartial(t *testing.T) {
	// The flood is more than the library would queue.
	a, req := agenttest.Set(t, playing(says(agenttest.Result), usesTool, "5000 "+chunk("word"), ends))
	reply, err := a.Call(t.Context(), req)
	if tokens := reply.Usage.Tokens; err != nil || reply.Result == nil || !reply.Usage.TokensPartial || tokens.Input <= tokensPerTool || tokens.Output <= 5000 {
		t.Errorf("got %+v, %v", reply.Usage, err)
	}
}

func TestSessionIsResumed(t *testing.T) {
	a, req := agenttest.Set(t, playing(says("hello"), ends))
	req.Model = "other"
	for range 2 {
		for range 2 {
			reply, err := a.Call(t.Context(), req)
			if err != nil || reply.Text != "hello" {
				t.Fatalf("got %+v, %v", reply, err)
			}
			req.Session = reply.Session
		}
		a.Close()
		req.Model = ""
	}
	want := "initialize session/new session/set_model session/prompt session/prompt initialize session/load session/prompt session/prompt"
	if got := heard(req, "method"); got != want {
		t.Errorf("got %s", got)
	}
	req.Dir = t.TempDir()
	if _, err := a.Call(t.Context(), req); !errors.Is(err, agent.ErrNoSession) {
		t.Errorf("in another folder: got %v", err)
	}
}

func TestCancellationIsPassedOn(t *testing.T) {
	a, req := agenttest.Set(t, playing(usesTool))
	ctx, cancel := context.WithCancel(t.Context())
	req.OnEvent = func(agent.Event) { cancel() }
	if _, err := a.Call(ctx, req); !errors.Is(err, context.Canceled) || !strings.HasSuffix(heard(req, "method"), "session/cancel") {
		t.Errorf("got %v after %s", err, heard(req, "method"))
	}
}

func TestAgentThatDoesNotReadMeetsItsDeadline(t *testing.T) {
	a, req := agenttest.Set(t, playing("deaf"))
	req.Prompt, req.IdleTimeout = strings.Repeat("x", 1<<20), 300*time.Millisecond
	if _, err := a.Call(t.Context(), req); !errors.Is(err, proc.ErrIdle) {
		t.Errorf("got %v", err)
	}
}

func TestPermissionsFollowAccess(t *testing.T) {
	scene := playing(
		`ask {"toolCallId":"1","kind":"edit","locations":[{"path":"a.txt"}]}`,
		`ask {"toolCallId":"2","kind":"edit","locations":[{"path":"/elsewhere/a.txt"}]}`,
		`ask {"toolCallId":"3","kind":"execute","rawInput":{"command":["bash","-lc","go test 2>&1 | git diff -- 'a;b'"]}}`,
		`ask {"toolCallId":"4","kind":"execute","rawInput":{"command":"go vet $(git push)"}}`,
		`ask {"toolCallId":"5","kind":"fetch"}`,
		`ask {"toolCallId":"6","kind":"execute","rawInput":{"command":"for f in a b; do DEBUG=1 docker ps > $f; done"}}`,
		usesTool, `ask {"toolCallId":"t"}`, ends)
	commands := []string{"docker ps"}
	for want, access := range map[string]agent.Access{
		"yes yes yes yes yes yes yes": {Open: true},
		"no no yes yes yes yes yes":   {Open: true, ReadOnly: true},
		"yes no yes no no yes yes":    {Commands: commands},
		"no no yes no no no yes":      {Commands: commands, ReadOnly: true},
	} {
		a, req := agenttest.Set(t, scene)
		req.Access = access
		reply, err := a.Call(t.Context(), req)
		if got := heard(req, "result.outcome.optionId"); err != nil || got != want || slices.Contains(reply.Denied, "go vet $(git push)") == access.Open {
			t.Errorf("%+v: got %s, denied %q, %v", access, got, reply.Denied, err)
		}
	}
}

func TestOnlyToolsOfTheGivenServerAreAllowed(t *testing.T) {
	a, req := agenttest.Set(t, playing(
		`ask {"toolCallId":"1","kind":"other","title":"mcp__rex__add_item"}`,
		`ask {"toolCallId":"2","title":"Add it","_meta":{"gemini-cli":{"mcp":{"server_name":"rex"}}}}`,
		`ask {"toolCallId":"3","kind":"other","title":"mcp__mail__send"}`,
		`ask {"toolCallId":"4","kind":"execute","title":"rex_wipe"}`, ends))
	req.Access = agent.Access{MCP: &agent.MCPServer{Name: "rex", Command: "hench"}}
	_, err := a.Call(t.Context(), req)
	if got := heard(req, "result.outcome.optionId"); err != nil || got != "yes yes no no" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestCustomCommandIsNeverShown(t *testing.T) {
	a, req := agenttest.Set(t, playing("exit"))
	_, crash := a.Call(t.Context(), req)
	missing := New("KEY="+canary+" agent", nil, agent.Options{})
	_, unstarted := missing.Call(t.Context(), req)
	for _, err := range []error{crash, unstarted, missing.Check(t.Context()), New("agent '"+canary, nil, agent.Options{}).Check(t.Context())} {
		if err == nil || strings.Contains(err.Error(), canary) || !strings.HasPrefix(err.Error(), "acp:custom ") {
			t.Errorf("got %v", err)
		}
	}
	if !strings.Contains(crash.Error(), "exited with code 3: crashed with") {
		t.Errorf("got %v", crash)
	}
}

func TestTargets(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("npm_config_cache", "")
	overrides := map[string]string{"Mine": `/opt/qwen --say "a b" $HOME`, "kimi": "wrapper"}
	for text, want := range map[string]struct{ name, words, folder string }{
		"Gemini":        {"acp:Gemini", "gemini|--acp", ".gemini"},
		"mine":          {"acp:mine", "/opt/qwen|--say|a b|$HOME", ".qwen"},
		"kimi":          {"acp:kimi", "wrapper", ".kimi"},
		"other":         {"acp:other", "other", ".npm"},
		`./my\ agent x`: {"acp:custom", "./my agent|x", ".npm"},
	} {
		a := New(text, overrides, agent.Options{})
		folder := filepath.Join(home, want.folder) + string(filepath.Separator)
		if state := a.Traits().State; a.Name() != want.name || strings.Join(a.target.words, "|") != want.words || !slices.Contains(state, folder) || len(state) > 2 {
			t.Errorf("%s: got %s, %q, %q", text, a.Name(), a.target.words, state)
		}
	}
}

func TestAnErrorThatComesAsAMessageIsNotTheModels(t *testing.T) {
	const words = "Not today"
	for name, tc := range map[string]struct {
		steps        []string
		want         string // in the error
		heard, limit bool
	}{
		"for any prompt":       {steps: []string{says(words), ends}, want: words},
		"before the error":     {steps: []string{says(words), `error {"code":-32603,"message":"Internal error: ` + words + `"}`}, want: words},
		"of a known cause":     {steps: []string{says("You've hit your usage limit."), ends}, want: "usage limit", limit: true},
		"after a tool call":    {steps: []string{usesTool, says(words), ends}, want: "no result", heard: true},
		"with counted output":  {steps: []string{says(words), `result {"stopReason":"end_turn","usage":{"inputTokens":9,"outputTokens":2,"totalTokens":11}}`}, want: "no result", heard: true},
		"before another error": {steps: []string{says(words), `error {"code":-32603,"message":"Internal error"}`}, want: "Internal error", heard: true},
	} {
		t.Run(name, func(t *testing.T) {
			a, req := agenttest.Set(t, playing(tc.steps...))
			reply, err := agent.Run(t.Context(), a, req)
			sorted, _ := errors.AsType[*agent.Error](err)
			limit := sorted != nil && sorted.Class == agent.Limit
			if err == nil || !strings.Contains(err.Error(), tc.want) || reply.Heard != tc.heard || limit != tc.limit {
				t.Errorf("got %+v, %v", reply, err)
			}
		})
	}
}
