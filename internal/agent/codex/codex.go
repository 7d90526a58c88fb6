// Package codex drives OpenAI's Codex CLI through `codex exec --json`.
package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
)

const bypass = "--dangerously-bypass-approvals-and-sandbox"

// Agent is Codex. It is safe for concurrent use.
type Agent struct{ agent.Program }

// New returns the agent that opts describe.
func New(opts agent.Options) *Agent {
	return &Agent{agent.NewProgram("codex", opts,
		"Install Codex with `npm install -g @openai/codex`, and check that `codex --version` works.",
		"Log in with `codex login`, or set a valid CODEX_API_KEY.")}
}

// Traits implements agent.Agent.
func (a *Agent) Traits() agent.Traits {
	return agent.Traits{
		ReportsWindows: true, Payer: payerByEnvironment(),
		State:      agent.State(home(), agent.Folder("CODEX_SQLITE_HOME", "")),
		OwnSandbox: !a.Sets(bypass, "--yolo") && !a.Chooses("danger-full-access"),
	}
}

func home() string { return agent.Folder("CODEX_HOME", ".codex") }

// payerByEnvironment returns the account of CODEX_API_KEY, the one variable that `codex exec` prefers to its login.
func payerByEnvironment() agent.Payer {
	if os.Getenv("CODEX_API_KEY") == "" {
		return agent.Payer{}
	}
	return agent.KeyIn("CODEX_API_KEY").OverLogin()
}

// Call implements agent.Agent.
func (a *Agent) Call(ctx context.Context, req agent.Request) (agent.Reply, error) {
	schema, remove, err := agent.TempFile("output-schema.json", req.Schema.StrictJSON())
	if err != nil {
		return agent.Reply{}, err
	}
	defer remove()
	// SQLite would choose /var/tmp, which a confined Codex may be unable to write. It could then resume no session.
	req.Env = slices.Concat([]string{"SQLITE_TMPDIR=" + cmp.Or(os.Getenv("SQLITE_TMPDIR"), os.TempDir())}, req.Env)
	var r reader
	s := a.Listen(ctx, req, a.arguments(req, schema), r.read)
	r.rollout.catchUp(s)
	r.rollout.failed.explain(s.Failure, s.Reply.Windows)
	return s.Outcome()
}

func (a *Agent) arguments(req agent.Request, schema string) []string {
	own := slices.Concat([]string{"--json", "--output-schema", schema}, a.permissions(req.Access), serverArguments(req.MCP()), []string{"--color", "never"})
	args := append([]string{"exec"}, a.Arguments(req, own...)...)
	if req.Session != "" { // last, since the subcommand itself knows few of the flags
		args = append(args, "resume", req.SessionID())
	}
	return append(args, "-")
}

func (a *Agent) permissions(access agent.Access) []string {
	switch {
	case a.Sets(bypass, "--yolo", "--full-auto", "--approve-for-me", "--sandbox", "-s", "--ask-for-approval", "-a"):
		return nil
	case !access.Sandbox: // its sandbox cannot start inside Landlock, so not even a reviewer gets it
		return []string{bypass}
	case access.ReadOnly:
		return []string{"-s", "read-only"}
	}
	// hench's sandbox confines only writes, so the network stays open here too.
	args := []string{"-s", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"}
	for _, path := range access.Writable {
		if info, err := os.Stat(path); err != nil || info.IsDir() { // its sandbox fails to start on a file
			args = append(args, "--add-dir", path)
		}
	}
	return args
}

func serverArguments(server *agent.MCPServer) []string {
	if server == nil {
		return nil
	}
	var args []string
	set := func(key string, value any) {
		text, _ := json.Marshal(value) // strings and lists of them are TOML too
		args = append(args, "-c", fmt.Sprintf("mcp_servers.%s.%s=%s", server.Name, key, text))
	}
	set("command", server.Command)
	set("args", server.Args)
	set("default_tools_approval_mode", "approve") // in its sandbox, it would cancel every call
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		set("env."+name, server.Env[name])
	}
	return args
}

type reader struct {
	tokens  core.Tokens
	rollout rollout
}

func (r *reader) read(s *agent.Stream, e gjson.Result) {
	switch kind := e.Get("type").Str; kind {
	case "thread.started":
		s.Reply.Session = e.Get("thread_id").Str
	case "item.started", "item.completed":
		readItem(s, e.Get("item"), kind == "item.completed")
		r.rollout.catchUp(s)
	case "error", "turn.failed": // the first may only tell of a retry
		s.Fail(0, agent.First(e, "error.message", "message").Str)
	case "turn.completed":
		s.Work()
		s.End()
		if tokens, ok := agent.TokensOf(e.Get("usage")); ok {
			r.tokens = r.tokens.Plus(agent.CacheApart(tokens))
			s.SpendSession(r.tokens)
		}
	}
}

func readItem(s *agent.Stream, item gjson.Result, completed bool) {
	switch kind := item.Get("type").Str; {
	case kind == "agent_message" && completed:
		s.Say(item.Get("text").Str)
	case kind == "file_change" && completed:
		s.CallTool("", "apply_patch", item.Get("changes.0"))
	case kind == "web_search" && completed:
		s.CallTool("", kind, item)
	case kind == "command_execution" && !completed:
		s.CallTool("", "shell", item)
	case kind == "mcp_tool_call" && !completed:
		s.CallTool("", item.Get("tool").Str, item.Get("arguments"))
	case kind != "error": // those are warnings of the CLI's
		s.Work()
	}
}
