// Package claude drives the Claude Code CLI through its stream-json output.
package claude

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"

	"hench/internal/agent"
)

const name = "claude"

// Agent is Claude Code. It is safe for concurrent use.
type Agent struct {
	agent.Program
	root bool
}

// New returns the agent that opts describe.
func New(opts agent.Options) *Agent {
	program := agent.NewProgram(name, opts,
		"Install Claude Code with `npm install -g @anthropic-ai/claude-code`, and check that `claude --version` works.",
		"Log in with `claude auth login`, or set a valid ANTHROPIC_API_KEY.")
	// Claude Code sets these variables in its shells.
	// If hench was started from one, they would tie the agent's session to that outer session.
	program.CLI.Unset = []string{
		"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION",
		"CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_EXECPATH", "CLAUDE_PID", "CLAUDE_CODE_SESSION_ATTENDED",
		"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_CHILD_NOTES_DIR",
		"CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
	}
	return &Agent{Program: program, root: os.Geteuid() == 0}
}

// Traits implements agent.Agent.
func (a *Agent) Traits() agent.Traits {
	state := []string{
		agent.Folder("CLAUDE_CONFIG_DIR", ".claude"), agent.Folder("CLAUDE_CODE_TMPDIR", ""),
		agent.Folder("XDG_STATE_HOME", ".local/state", "claude"), agent.CacheFolder("claude-cli-nodejs"),
	}
	if os.Getenv("CLAUDE_CONFIG_DIR") == "" {
		state = append(state, stateFile()) // when it cannot replace this file, it writes it in place
	}
	return agent.Traits{
		State: agent.State(state...),
		// hench switches the sandbox on in the same file as the user's --settings, and
		// one mistake in those makes Claude Code ignore the whole file.
		OwnSandbox:     runtime.GOOS != "windows" && !a.Sets("--settings"),
		LimitsCommands: true,
		ReportsCost:    true, ReportsWindows: true, StopsAtCost: !a.Sets(budgetFlag),
		Payer: payerByEnvironment(),
	}
}

// Check implements agent.Agent. It runs `claude --version`, which is quick.
func (a *Agent) Check(ctx context.Context) error { return a.CLI.Check(ctx) }

// Call implements agent.Agent.
func (a *Agent) Call(ctx context.Context, req agent.Request) (agent.Reply, error) {
	settings, remove, err := a.writeSettings(req)
	if err != nil {
		return agent.Reply{}, err
	}
	defer remove()
	args := append(a.argumentsWithout("--settings"), "--settings", settings)
	if config := a.localServers(req.Dir); config != nil {
		// The servers go in a file, since an entry may hold a key. The flag takes a list, which the next flag ends.
		file, remove, err := agent.TempFile("mcp.json", config)
		if err != nil {
			return agent.Reply{}, err
		}
		defer remove()
		args = append(args, "--mcp-config", file)
	}
	req.Env = withoutWaitCeiling(req.Env)
	s := newStream(req, a.Program)
	err = a.CLI.Run(ctx, req, append(args, a.arguments(req)...), s.read)
	if err == nil || ctx.Err() == nil {
		err = s.verdict(err)
	}
	if a.capsCost(req) && s.stoppedAtShare(err) {
		err = s.stopAtShare()
	}
	if a.Options.MaxTurns > 0 && err != nil && s.failure != nil && s.failure.subtype == "error_max_turns" {
		err = fmt.Errorf("%s was not done at --max-turns %d\nRaise that, or split the work.", name, a.Options.MaxTurns)
	}
	s.settleUnbilled()
	s.reply.Usage = s.usage(err)
	return s.reply, err
}

// arguments returns the arguments that come after the user's own and the call's files.
func (a *Agent) arguments(req agent.Request) []string {
	args := []string{
		"--include-partial-messages", // only these events have a message's true output count before the call ends
		"-p", "--verbose", "--output-format", "stream-json", "--json-schema", string(req.Schema.JSON()),
	}
	if req.Model != "" {
		args = append(args, "--model", req.Model)
	}
	if req.Session != "" {
		args = append(args, "--resume", req.Session)
	}
	// Claude Code's own cap covers subagents, and models that hench has no price for.
	// It counts from the start of the process.
	if a.capsCost(req) {
		args = append(args, budgetFlag, strconv.FormatFloat(req.MaxCost, 'f', -1, 64))
	}
	if turns := a.Options.MaxTurns; turns > 0 {
		args = append(args, "--max-turns", strconv.Itoa(turns))
	}
	if server := req.MCP(); server != nil { // both flags add to any earlier ones
		args = append(args, "--mcp-config", agent.MCPConfig(server.Name, server), "--allowedTools", "mcp__"+server.Name)
	}
	if req.Access.ReadOnly {
		args = append(args, "--disallowedTools", "Edit", "Write", "NotebookEdit")
	}
	return append(args, a.permissions(req.Access)...)
}
