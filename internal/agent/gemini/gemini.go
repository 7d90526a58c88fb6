// Package gemini drives Google's Gemini CLI through its stream-json output.
package gemini

import (
	"context"
	"encoding/json"
	"net/http"
	"runtime"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/guard"
)

const exitNoLogin = 41

// Agent is the Gemini CLI. It is safe for concurrent use.
type Agent struct{ agent.Program }

// New returns the agent that opts describe.
func New(opts agent.Options) *Agent {
	return &Agent{agent.NewProgram("gemini", opts,
		"Install the Gemini CLI with `npm install -g @google/gemini-cli`, and check that `gemini --version` works.",
		"Start `gemini` and log in, or set a valid GEMINI_API_KEY.")}
}

// Traits implements agent.Agent.
func (a *Agent) Traits() agent.Traits {
	return agent.Traits{
		Counts: agent.AtTheEnd,
		State:  agent.State(agent.Folder("GEMINI_CLI_HOME", ".", ".gemini")),
		// Outside macOS, Gemini's sandbox is a container, which must be downloaded and lacks the project's tools.
		OwnSandbox:     runtime.GOOS == "darwin" && !a.Sets("--no-sandbox"),
		LimitsCommands: true,
	}
}

// Call implements agent.Agent.
func (a *Agent) Call(ctx context.Context, req agent.Request) (agent.Reply, error) {
	args := a.arguments(req)
	if rule := a.shellRule(req); rule != "" {
		policy, remove, err := agent.TempFile("hench.toml", []byte(rule))
		if err != nil {
			return agent.Reply{}, err
		}
		defer remove()
		args = append(args, "--policy", policy)
		// The flag replaces the user's own policies, unless they are named too.
		if own := agent.Folder("GEMINI_CLI_HOME", ".", ".gemini", "policies"); own != "" && !a.Sets("--policy") {
			args = append(args, "--policy", own)
		}
	}
	req.Prompt = req.Schema.InPrompt(req.Prompt)
	s := a.Listen(ctx, req, args, read)

	// The events hold no HTTP status.
	// The CLI uses the status as its exit code, of which the system keeps the low byte.
	switch {
	case s.Exit == nil:
	case s.Exit.Code == exitNoLogin:
		s.Fail(http.StatusUnauthorized, s.Exit.Stderr)
	case s.Failure != nil && s.Exit.Code+256 >= http.StatusBadRequest:
		s.Failure.Status = s.Exit.Code + 256
	}
	return s.Outcome()
}

func (a *Agent) arguments(req agent.Request) []string {
	args := a.Arguments(req, "--output-format", "stream-json")
	if !a.Sets("--skip-trust") { // in a folder that it does not trust, it ignores the approval mode
		args = append(args, "--skip-trust")
	}
	if req.Session != "" {
		args = append(args, "--resume", req.SessionID())
	}
	if root := req.RootAbove(); root != "" {
		args = append(args, "--include-directories", root)
	}
	if req.Access.Sandbox && a.Traits().OwnSandbox && !a.Sets("--sandbox", "-s") {
		args = append(args, "--sandbox")
	}
	switch {
	case a.setsMode():
		return args
	case req.Access.ReadOnly: // with nobody to ask, this mode denies edits, whereas plan mode can be left
		return append(args, "--approval-mode", "default")
	case req.Access.Open:
		return append(args, "--approval-mode", "yolo")
	default:
		return append(args, "--approval-mode", "auto_edit")
	}
}

func (a *Agent) setsMode() bool { return a.Sets("--approval-mode", "--yolo", "-y") }

// shellRule returns a Gemini policy that allows the guard's prefixes, or "" if none is needed.
// The user's own rules outrank it, and it checks no paths.
// The flag --allowed-tools would not do, since it refuses every redirection, even 2>&1.
func (a *Agent) shellRule(req agent.Request) string {
	access := req.Access
	switch {
	case a.setsMode() || a.Sets("--allowed-tools"):
		return ""
	case access.Open && access.ReadOnly:
		return rule("allow", 0)
	case access.Open:
		return ""
	}
	policy := rule("allow", 0) + field("commandPrefix", req.Guard().Prefixes())
	for _, pattern := range guard.OutwardAfterPrefix() {
		policy += rule("deny", 1) + field("commandRegex", pattern) +
			field("denyMessage", "This may deploy, publish or reach another machine. Do without it, and say in your result what is left to run.")
	}
	if chosen := req.Guard().Additions(); len(chosen) > 0 {
		policy += rule("allow", 2) + field("commandPrefix", chosen)
	}
	return policy
}

func rule(decision string, priority int) string {
	return "[[rule]]\n" + field("toolName", "run_shell_command") + field("decision", decision) + field("priority", priority) + field("allowRedirection", true)
}

func field(name string, value any) string {
	text, _ := json.Marshal(value) // such values are TOML too
	return name + " = " + string(text) + "\n"
}

func read(s *agent.Stream, e gjson.Result) {
	switch e.Get("type").Str {
	case "init":
		s.Reply.Session = e.Get("session_id").Str
		s.Reply.Model = e.Get("model").Str
	case "message":
		if e.Get("role").Str == "assistant" {
			s.Draft(e.Get("content").Str)
		}
	case "tool_use":
		s.CallTool(e.Get("tool_id").Str, e.Get("tool_name").Str, e.Get("parameters"))
	case "tool_result":
		s.EndTool(e.Get("tool_id").Str, e.Get("error.type").Str == "policy_violation")
	case "error":
		if e.Get("severity").Str != "warning" {
			s.Fail(0, e.Get("message").Str)
		}
	case "result":
		readResult(s, e)
	}
}

func readResult(s *agent.Stream, e gjson.Result) {
	s.End()
	switch message := e.Get("error.message").Str; {
	case e.Get("status").Str != "error":
		s.Failure = nil
	case message != "" || s.Failure == nil:
		s.Fail(0, message)
	}
	if tokens, ok := agent.TokensOf(e.Get("stats")); ok {
		// Thinking is billed as output, but shows only in the total.
		tokens.Output = max(tokens.Output, e.Get("stats.total_tokens").Int()-tokens.Input)
		s.Spend(core.Usage{Tokens: agent.CacheApart(tokens), CostPartial: true})
	}
}
