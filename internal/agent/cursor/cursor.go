// Package cursor drives Cursor's CLI through its stream-json output.
package cursor

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/proc"
)

// Agent is Cursor's CLI. It is safe for concurrent use.
type Agent struct{ agent.Program }

// New returns the agent that opts describe.
func New(opts agent.Options) *Agent {
	if opts.Path == "" {
		// Newer installers name the program "agent". Other products use that name too, so it is only the second choice.
		opts.Path = "cursor-agent"
		if !proc.Installed(opts.Path) && proc.Installed("agent") {
			opts.Path = "agent"
		}
	}
	return &Agent{agent.NewProgram("cursor", opts,
		"Install Cursor's CLI from https://cursor.com/cli, and check that `cursor-agent --version` works.",
		"Log in with `cursor-agent login`, or set a valid CURSOR_API_KEY.")}
}

// Traits implements agent.Agent. Cursor takes allowed commands only from its own files.
func (a *Agent) Traits() agent.Traits {
	return agent.Traits{
		Counts: agent.AtTheEnd,
		State: agent.State(
			agent.Folder("CURSOR_CONFIG_DIR", ".cursor"), agent.Folder("CURSOR_DATA_DIR", ".cursor"),
			agent.Folder("XDG_CONFIG_HOME", ".config", "cursor"), agent.CacheFolder("cursor-compile-cache")),
		OwnSandbox: !a.Sets("--force", "-f", "--yolo") && !a.Chooses("disabled"),
	}
}

// Call implements agent.Agent.
func (a *Agent) Call(ctx context.Context, req agent.Request) (agent.Reply, error) {
	req.Prompt = req.Schema.InPrompt(req.Prompt)
	s := a.Listen(ctx, req, a.arguments(req), read)
	// Cursor may report a failure only on stderr, even after the model has answered.
	if s.Exit != nil && s.Failure == nil && s.Exit.Stderr != "" {
		s.Failure = &agent.Failure{Words: s.Exit.Stderr}
	}
	return s.Outcome()
}

func (a *Agent) arguments(req agent.Request) []string {
	own := []string{"-p", "--output-format", "stream-json"}
	// --force would run commands outside Cursor's sandbox.
	if !req.Access.Sandbox && !a.Sets("--force", "-f", "--yolo", "--auto-review") {
		own = append(own, "--force")
	}
	for _, flag := range []string{"--trust", "--approve-mcps"} {
		if !a.Sets(flag) {
			own = append(own, flag)
		}
	}
	if req.Access.Sandbox && !a.Sets("--sandbox") {
		own = append(own, "--sandbox", "enabled")
	}
	if req.Access.ReadOnly && !a.Sets("--mode", "--plan") {
		own = append(own, "--mode", "ask")
	}
	if req.Session != "" {
		own = append(own, "--resume", req.SessionID())
	}
	return a.Arguments(req, own...)
}

func read(s *agent.Stream, e gjson.Result) {
	if id := e.Get("session_id").Str; id != "" {
		s.Reply.Session = id
	}
	switch kind, subtype := e.Get("type").Str, e.Get("subtype").Str; {
	case kind == "system" && subtype == "init":
		s.Reply.Model = e.Get("model").Str
		switch e.Get("apiKeySource").Str {
		case "env":
			s.PaidBy(agent.KeyIn("CURSOR_API_KEY"))
		case "login":
			s.PaidBy(agent.Login())
		}
	case kind == "assistant":
		s.Say(agent.TextOf(e.Get("message.content")))
	case kind == "tool_call" && subtype == "started":
		// The call is under a key such as "shellToolCall".
		for key, call := range e.Get("tool_call").Map() {
			if tool, ok := strings.CutSuffix(key, "ToolCall"); ok {
				s.CallTool("", tool, call.Get("args"))
			}
		}
	case kind == "result":
		readResult(s, e)
	}
}

func readResult(s *agent.Stream, e gjson.Result) {
	text := e.Get("result").Str
	switch failed := e.Get("is_error").Bool() || e.Get("subtype").Str == "error"; {
	case failed && s.Reply.Text != "" && strings.Contains(text, s.Reply.Text): // it only repeats the model
		s.Fail(0, "")
	case failed:
		s.Fail(0, text)
	case s.Reply.Text == "": // otherwise it is all the messages run together
		s.Say(text)
	}
	s.End()
	if tokens, ok := agent.TokensOf(e.Get("usage")); ok {
		s.Spend(core.Usage{Tokens: tokens, CostPartial: true})
	}
}
