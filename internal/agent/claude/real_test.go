package claude_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/agent/claude"
	"hench/internal/core"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

func TestMain(m *testing.M) {
	claude.ServeIfHook()
	m.Run()
}

// Every scripted reply uses these tokens, which the CLI prices at costPerReply for the model.
const (
	model        = "claude-sonnet-4-5"
	costPerReply = 0.001425
)

func tokensOf(replies int64) core.Tokens {
	return core.Tokens{Input: 100 * replies, Output: 50 * replies, CacheWrite: 20 * replies, CacheRead: 1000 * replies}
}

func calls(tools ...modelserver.ToolCall) modelserver.Reply {
	return modelserver.Reply{ToolCalls: tools, Usage: tokensOf(1)}
}

func says(text string) modelserver.Reply { return modelserver.Reply{Text: text, Usage: tokensOf(1)} }

func finishes() modelserver.Reply {
	return calls(agenttest.ClaudeResult(agent.Schema{}, core.Result{Success: true, Summary: "done"}))
}

// rig is the real CLI and a server that gives replies in order, and then the last one again.
type rig struct {
	server     *modelserver.Server
	args       []string
	req        agent.Request
	events     []agent.Event
	transcript bytes.Buffer
}

func newRig(t *testing.T, login agenttest.Login, replies ...modelserver.Reply) *rig {
	r := &rig{server: modelserver.Start(func(modelserver.Request) modelserver.Reply {
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	})}
	t.Cleanup(r.server.Close)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("transcript:\n%s", &r.transcript)
		}
	})
	r.req = agent.Request{
		Prompt: "Do the task.", Dir: t.TempDir(), Model: model,
		Runner: proc.Direct{}, Env: agenttest.ClaudeEnv(t, r.server.URL, login), Timeout: time.Minute,
		Transcript: &r.transcript, OnEvent: func(e agent.Event) { r.events = append(r.events, e) },
	}
	return r
}

func (r *rig) run(t *testing.T) (agent.Reply, error) {
	return agent.Run(t.Context(), claude.New(agent.Options{Path: agenttest.Path(t, "claude"), Args: r.args}), r.req)
}

func (r *rig) succeed(t *testing.T) agent.Reply {
	t.Helper()
	reply, err := r.run(t)
	if err != nil || reply.Result.Summary != "done" {
		t.Fatalf("got %+v, %v", reply, err)
	}
	return reply
}

func (r *rig) wrote(name string) bool {
	_, err := os.Stat(filepath.Join(r.req.Dir, name))
	return err == nil
}

func wantUsage(t *testing.T, got core.Usage, replies int64) {
	t.Helper()
	if got.Tokens != tokensOf(replies) || math.Abs(got.CostUSD-costPerReply*float64(replies)) > 1e-9 || got.TokensPartial || got.CostPartial {
		t.Errorf("usage is %+v, want that of %d replies", got, replies)
	}
}

func TestRealWorksWithinItsAccess(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	const outside = "/sys/outside.txt" // not in a temporary folder, and harmless if the guard fails
	work := calls(agenttest.ClaudeWrite("hello.txt", "hello\n"), agenttest.ClaudeWrite(outside, "no\n"),
		agenttest.ClaudeBash("git init allowed"), agenttest.ClaudeBash("git clone allowed denied"))
	work.Text = "Starting."
	r := newRig(t, agenttest.APIKey, work, calls(agenttest.ClaudeBash("git clone allowed denied")), finishes())
	r.req.Access.Commands = []string{"git init"}

	if err := claude.New(agent.Options{Path: agenttest.Path(t, "claude")}).Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	reply := r.succeed(t)

	if !r.wrote("hello.txt") || !r.wrote("allowed") || r.wrote("denied") {
		t.Errorf("hello.txt: %v, allowed: %v, denied: %v", r.wrote("hello.txt"), r.wrote("allowed"), r.wrote("denied"))
	}
	if !slices.Equal(reply.DeniedWrites, []string{outside}) {
		t.Errorf("the denied writes are %q", reply.DeniedWrites)
	}
	if !slices.Equal(reply.Denied, []string{"git clone allowed denied"}) || reply.Model != model {
		t.Errorf("got %+v", reply)
	}
	wantUsage(t, reply.Usage, 3)
	for _, want := range []agent.Event{
		{Kind: agent.Text, Text: "Starting."},
		{Kind: agent.ToolCall, Tool: "Bash", Text: "git init allowed"},
		{Kind: agent.Spent, Usage: reply.Usage, Model: model, Final: true},
	} {
		if !slices.Contains(r.events, want) {
			t.Errorf("no %+v among %+v", want, r.events)
		}
	}
	asked := r.server.Requests()[1]
	if asked.Prompt != r.req.Prompt || asked.Turn != 2 || len(asked.ToolResults) != 4 || !slices.Contains(asked.Tools, "Write") {
		t.Errorf("the server saw prompt %q, turn %d, results %+v, tools %v", asked.Prompt, asked.Turn, asked.ToolResults, asked.Tools)
	}
}

func TestRealOpenAccessAsRootInsideAnotherAgent(t *testing.T) {
	if !agenttest.Isolate(t, "claude", "CLAUDECODE=1", "CLAUDE_CODE_SSE_PORT=outer") {
		return
	}
	r := newRig(t, agenttest.APIKey, calls(agenttest.ClaudeBash("git init made && env")), finishes())
	r.req.Access.Open = true

	reply := r.succeed(t)

	if !r.wrote("made") || len(reply.Denied) > 0 {
		t.Errorf("the command did not run; denied: %q", reply.Denied)
	}
	transcript := r.transcript.String()
	if strings.Contains(transcript, "=outer") {
		t.Error("the outer agent's variables were passed on")
	}
	if strings.Contains(transcript, agenttest.DummyKey) || !strings.Contains(transcript, "ANTHROPIC_API_KEY=[redacted]") {
		t.Error("the key was not redacted")
	}
}

func TestRealCountsSubagents(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	type delegation struct {
		Description string `json:"description"`
		Prompt      string `json:"prompt"`
		Background  bool   `json:"run_in_background"`
	}
	delegate := modelserver.ToolCall{Name: "Agent", Input: delegation{Description: "Look", Prompt: "Look around."}}
	r := newRig(t, agenttest.APIKey, calls(delegate), says("Nothing here."), finishes())

	wantUsage(t, r.succeed(t).Usage, 3)
	if prompt := r.server.Requests()[1].Prompt; !strings.Contains(prompt, "Look around.") {
		t.Errorf("no subagent ran: the second prompt is %q", prompt)
	}
}

func TestRealCountsABudgetStop(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	r := newRig(t, agenttest.APIKey, calls(agenttest.ClaudeWrite("a.txt", "a")))
	r.args = []string{"--max-budget-usd", "0.001"}

	reply, err := r.run(t)

	if _, exited := errors.AsType[*agent.ExitError](err); !exited {
		t.Errorf("got %v, want an ordinary exit", err)
	}
	wantUsage(t, reply.Usage, 1)
}

func TestRealRestatesATextAnswer(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	// The CLI reminds the model once by itself.
	r := newRig(t, agenttest.APIKey, says("All good."), says("Really."), finishes())

	wantUsage(t, r.succeed(t).Usage, 3)
	if last := r.server.Requests()[2]; last.Prompt != r.req.Prompt || !strings.Contains(last.Text, "Do no more work") {
		t.Errorf("the request to restate came outside the session: prompt %q", last.Prompt)
	}
}

func TestRealResumesAfterALimit(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	r := newRig(t, agenttest.Subscription,
		calls(agenttest.ClaudeWrite("a.txt", "a")), modelserver.SubscriptionLimit(reset), finishes())

	limited, err := r.run(t)
	if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != agent.Limit || !e.Reset.Equal(reset) {
		t.Fatalf("got %#v, want a limit until %v", err, reset)
	}
	wantUsage(t, limited.Usage, 1)

	r.req.Session = limited.Session
	wantUsage(t, r.succeed(t).Usage, 1)
	if turn := r.server.Requests()[2].Turn; turn < 2 {
		t.Errorf("the resumed call began at turn %d", turn)
	}
}

func TestRealStartsAfreshWithoutItsSession(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	r := newRig(t, agenttest.APIKey, finishes())
	r.req.Session = "11111111-2222-4333-8444-555555555555"

	wantUsage(t, r.succeed(t).Usage, 1)
}

func TestRealReportsOverage(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	r := newRig(t, agenttest.Subscription, finishes().WithOverage(reset))

	if got := r.succeed(t).Overage; got == nil || !got.Reset.Equal(reset) {
		t.Errorf("overage is %v, want one until %v", got, reset)
	}
}

func TestRealSortsFailures(t *testing.T) {
	for _, tc := range []struct {
		name  string
		reply modelserver.Reply
		setUp func(*rig)
		class agent.Class
		want  string
	}{
		{name: "401", reply: modelserver.Unauthorized(), class: agent.Permanent, want: "claude auth login"},
		{
			name: "401 with retries", reply: modelserver.Unauthorized(), class: agent.Permanent, want: "claude auth login",
			setUp: func(r *rig) {
				r.req.Env = append(r.req.Env, "CLAUDE_CODE_MAX_RETRIES=10")
				r.req.Timeout = 0
			},
		},
		{
			name: "no key", class: agent.Permanent, want: "claude auth login",
			setUp: func(r *rig) { r.req.Env = append(r.req.Env, "ANTHROPIC_API_KEY=") },
		},
		{name: "no credit", reply: modelserver.NoCredit(), class: agent.Permanent, want: "Add credit"},
		{name: "unknown model", reply: modelserver.UnknownModel(model), class: agent.Permanent, want: "--model"},
		{
			name: "unknown flag", class: agent.Permanent, want: "--no-such-flag",
			setUp: func(r *rig) { r.args = []string{"--no-such-flag"} },
		},
		{
			name: "bypass flag as root", class: agent.Permanent, want: "root",
			setUp: func(r *rig) { r.args = []string{"--dangerously-skip-permissions"} },
		},
		{
			name: "old version", class: agent.Permanent, want: "Update the agent",
			reply: modelserver.Fail(400, "Claude Code 2.1.0 does not support this model; version 9.0.0 or newer is required."),
		},
		{name: "disabled organisation", reply: modelserver.Fail(400, "This organization has been disabled."), class: agent.Permanent, want: "administrator"},
		{name: "new terms", reply: modelserver.Fail(400, "We've updated our Consumer Terms and Privacy Policy."), class: agent.Permanent, want: "new terms"},
		{name: "429", reply: modelserver.Fail(429, "slow down"), class: agent.Limit, want: "slow down"},
		{name: "529", reply: modelserver.Overloaded(), class: agent.Transient, want: "529"},
		{name: "no network", class: agent.Transient, want: "API Error", setUp: func(r *rig) { r.server.Close() }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if !agenttest.Isolate(t, "claude") {
				return
			}
			r := newRig(t, agenttest.APIKey, tc.reply)
			if tc.setUp != nil {
				tc.setUp(r)
			}

			reply, err := r.run(t)

			if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != tc.class || !strings.Contains(e.Error(), tc.want) {
				t.Errorf("got %#v, want class %d and %q", err, tc.class, tc.want)
			}
			if n := len(r.server.Requests()); n > 5 {
				t.Errorf("the CLI was left to make %d requests", n)
			}
			wantUsage(t, reply.Usage, 0)
		})
	}
}
