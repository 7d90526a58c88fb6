// Package claude drives the Claude Code CLI through its stream-json output.
package claude

import (
	"context"
	"os"
	"slices"
	"time"

	"hench/internal/agent"
)

const name = "claude"

// Agent is Claude Code. It is safe for concurrent use.
type Agent struct {
	cli  agent.CLI
	args []string
	now  func() time.Time
	root bool
}

// New returns the agent that opts describe.
func New(opts agent.Options) *Agent {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Agent{
		cli: agent.CLI{
			Name:    name,
			Path:    opts.Path,
			Install: "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, and check that `claude --version` works.",
			// Claude Code sets these in its shells. They would tie this session to that one.
			Unset: []string{
				"CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION",
				"CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_EXECPATH", "CLAUDE_PID", "CLAUDE_CODE_SESSION_ATTENDED",
				"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_CHILD_NOTES_DIR",
				"CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
			},
		},
		args: opts.Args,
		now:  opts.Now,
		root: os.Geteuid() == 0,
	}
}

// Name implements agent.Agent.
func (*Agent) Name() string { return name }

// Traits implements agent.Agent.
func (*Agent) Traits() agent.Traits { return agent.Traits{LimitsCommands: true} }

// Check implements agent.Agent.
func (a *Agent) Check(ctx context.Context) error { return a.cli.Check(ctx) }

// Call implements agent.Agent.
func (a *Agent) Call(ctx context.Context, req agent.Request) (agent.Reply, error) {
	s := newStream(req, a.now)
	err := a.cli.Run(ctx, req, a.arguments(req), s.read)
	if err == nil || ctx.Err() == nil {
		err = s.verdict(err)
	}
	s.reply.Usage = s.usage(err)
	return s.reply, err
}

func (a *Agent) arguments(req agent.Request) []string {
	args := slices.Concat(a.args, []string{
		"-p", "--verbose", "--output-format", "stream-json", "--json-schema", string(req.Schema.JSON()),
	})
	if req.Model != "" {
		args = append(args, "--model", req.Model)
	}
	if req.Session != "" {
		args = append(args, "--resume", req.Session)
	}
	return append(args, a.permissions(req.Access)...)
}

func (a *Agent) permissions(access agent.Access) []string {
	const bypass = "--dangerously-skip-permissions"
	acceptEdits := []string{"--permission-mode", "acceptEdits"}
	switch {
	case agent.HasFlag(a.args, bypass, "--permission-mode", "--permission-prompt-tool"):
		return nil
	case access.Open && !a.root:
		return []string{bypass}
	case access.Open: // Claude Code refuses the bypass flag to root
		return append(acceptEdits, "--allowedTools", "Bash", "Read", "Glob", "Grep", "Edit", "Write", "WebFetch", "WebSearch")
	case agent.HasFlag(a.args, "--allowedTools", "--allowed-tools"):
		return acceptEdits
	}
	// An Edit rule covers every tool that writes files. With no path it would reach outside the project.
	rules := []string{"--allowedTools", "Read", "Glob", "Grep", "Edit(./**)"}
	for _, command := range access.Commands {
		rules = append(rules, "Bash("+command+":*)")
	}
	return append(acceptEdits, rules...)
}
