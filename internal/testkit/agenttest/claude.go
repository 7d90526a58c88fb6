package agenttest

import (
	"testing"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/testkit/modelserver"
)

// Login is the variable through which Claude Code gets its dummy key.
type Login string

// The kinds of Login. Only a subscription has usage limits and overage.
const (
	APIKey       Login = "ANTHROPIC_API_KEY"
	Subscription Login = "CLAUDE_CODE_OAUTH_TOKEN"
)

// DummyKey is the value of every Login.
const DummyKey = "dummy-key-for-tests"

// ClaudeEnv returns the KEY=value pairs that point Claude Code at a model server,
// with a fresh HOME, no telemetry and no retries.
func ClaudeEnv(t testing.TB, serverURL string, login Login) []string {
	t.Helper()
	mustBeIsolated(t)
	return []string{
		"HOME=" + newHome(t),
		// The default is shared by all who appear as the same user, as they do in a user namespace.
		"CLAUDE_CODE_TMPDIR=" + t.TempDir(),
		"ANTHROPIC_BASE_URL=" + serverURL,
		string(login) + "=" + DummyKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_MAX_RETRIES=0",
	}
}

// ClaudeWrite has Claude Code write a file. A relative path starts from its folder.
func ClaudeWrite(path, content string) modelserver.ToolCall {
	return modelserver.ToolCall{Name: "Write", Input: map[string]string{"file_path": path, "content": content}}
}

// ClaudeBash has Claude Code run a shell command.
func ClaudeBash(command string) modelserver.ToolCall {
	return modelserver.ToolCall{Name: "Bash", Input: map[string]string{"command": command}}
}

// ClaudeResult has Claude Code end with a result that has exactly the fields of
// schema.
func ClaudeResult(schema agent.Schema, result core.Result) modelserver.ToolCall {
	input := struct {
		Success   bool     `json:"success"`
		Summary   string   `json:"summary"`
		Changes   []string `json:"key_changes_made"`
		Learnings []string `json:"key_learnings"`
		Type      *string  `json:"type,omitempty"`
		Scope     *string  `json:"scope,omitempty"`
		Stop      *bool    `json:"should_fully_stop,omitempty"`
	}{
		Success: result.Success, Summary: result.Summary,
		Changes: append([]string{}, result.Changes...), Learnings: append([]string{}, result.Learnings...),
	}
	if schema.Conventional {
		input.Type = &result.Type
		input.Scope = &result.Scope
	}
	if schema.Stop {
		input.Stop = &result.Stop
	}
	return modelserver.ToolCall{Name: "StructuredOutput", Input: input}
}
