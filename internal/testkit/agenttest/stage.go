package agenttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hench/internal/core"
	"hench/internal/testkit/modelserver"
)

// cli is how one real CLI is pointed at a model server, and what its tools are called.
// In files and env, <URL> stands for the server and <KEY> for the dummy key.
type cli struct {
	model string
	files map[string]string // below HOME
	env   []string

	write, pathKey, contentKey string
	shell, commandKey          string
}

func cliNamed(name string) cli {
	switch name {
	case "claude":
		return cli{model: "claude-sonnet-4-5", write: "Write", pathKey: "file_path", contentKey: "content", shell: "Bash", commandKey: "command"}
	case "codex":
		return cli{
			model: "mock-model", shell: "exec_command", commandKey: "cmd",
			env: []string{"MOCK_API_KEY=<KEY>"},
			files: map[string]string{".codex/config.toml": `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
[model_providers.mock]
name = "mock"
base_url = "<URL>/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`},
		}
	case "copilot":
		return cli{
			model: "mock-model", write: "create", pathKey: "path", contentKey: "file_text", shell: "bash", commandKey: "command",
			env: []string{
				"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=mock-model",
				"COPILOT_PROVIDER_BASE_URL=<URL>/v1", "COPILOT_PROVIDER_API_KEY=<KEY>",
			},
		}
	case "gemini":
		return cli{
			model: "gemini-2.5-pro", write: "write_file", pathKey: "file_path", contentKey: "content", shell: "run_shell_command", commandKey: "command",
			env: []string{"GEMINI_API_KEY=<KEY>", "GOOGLE_GEMINI_BASE_URL=<URL>", "GEMINI_MODEL=gemini-2.5-pro"},
			files: map[string]string{".gemini/settings.json": `{"security":{"auth":{"selectedType":"gemini-api-key"}},
"privacy":{"usageStatisticsEnabled":false},
"general":{"maxAttempts":1,"enableAutoUpdate":false,"enableAutoUpdateNotification":false}}`},
		}
	case "opencode":
		return cli{
			model: "mock/mock-model", write: "write", pathKey: "filePath", contentKey: "content", shell: "bash", commandKey: "command",
			env: []string{
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
				`OPENCODE_CONFIG_CONTENT={"model":"mock/mock-model","provider":{"mock":{"npm":"@ai-sdk/openai-compatible",` +
					`"options":{"baseURL":"<URL>/v1","apiKey":"<KEY>"},"models":{"mock-model":{}}}}}`,
			},
		}
	case "pi":
		return cli{
			model: "mock/mock-model", write: "write", pathKey: "path", contentKey: "content", shell: "bash", commandKey: "command",
			env: []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
			files: map[string]string{
				".pi/agent/settings.json": `{"retry":{"enabled":false,"provider":{"maxRetries":0}}}`,
				".pi/agent/models.json": `{"providers":{"mock":{"baseUrl":"<URL>/v1","api":"openai-completions",
"apiKey":"<KEY>","models":[{"id":"mock-model"}]}}}`,
			},
		}
	default:
		panic(fmt.Sprintf("agenttest knows no CLI called %q", name))
	}
}

// Stage points a real CLI at a model server, with a fresh HOME outside the temp folder, no telemetry
// and as few retries as it allows. It returns the KEY=value pairs for that, and the model to ask for.
func Stage(t testing.TB, name, serverURL string) (env []string, model string) {
	t.Helper()
	mustBeIsolated(t)
	c := cliNamed(name)
	if name == "claude" {
		return ClaudeEnv(t, serverURL, APIKey), c.model
	}

	home, fill := newHome(t), strings.NewReplacer("<URL>", serverURL, "<KEY>", DummyKey).Replace
	for path, content := range c.files {
		path = filepath.Join(home, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(fill(content)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	env = []string{"HOME=" + home}
	for _, pair := range c.env {
		env = append(env, fill(pair))
	}
	return env, c.model
}

// newHome makes a home folder outside /tmp, since a confined process may always
// write to /tmp.
func newHome(t testing.TB) string {
	t.Helper()
	home, err := os.MkdirTemp("/var/tmp", "hench-home-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	return home
}

// Write has a real CLI write whole lines to a new file, whose path is absolute.
func Write(name, path, content string) modelserver.ToolCall {
	if name == "codex" {
		lines := strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
		return Shell(name, "apply_patch <<'PATCH'\n*** Begin Patch\n*** Add File: "+path+"\n+"+lines+"\n*** End Patch\nPATCH")
	}
	c := cliNamed(name)
	return modelserver.ToolCall{Name: c.write, Input: map[string]string{c.pathKey: path, c.contentKey: content}}
}

// Shell has a real CLI run a shell command.
func Shell(name, command string) modelserver.ToolCall {
	c := cliNamed(name)
	input := map[string]string{c.commandKey: command}
	if name == "copilot" || name == "opencode" {
		input["description"] = "Run a command"
	}
	return modelserver.ToolCall{Name: c.shell, Input: input}
}

// Work is a script for any CLI: in each conversation the model makes the calls, one in each reply,
// and then gives Result, through the tool for that if there is one. Every reply uses ReplyTokens(1).
func Work(calls ...modelserver.ToolCall) modelserver.Script {
	return func(req modelserver.Request) modelserver.Reply {
		reply := modelserver.Reply{Usage: ReplyTokens(1)}
		switch {
		case len(req.Tools) > 0 && req.Turn <= len(calls): // a request for a title has no tools
			reply.ToolCalls = calls[req.Turn-1 : req.Turn]
		case slices.Contains(req.Tools, "StructuredOutput"):
			reply.ToolCalls = []modelserver.ToolCall{{Name: "StructuredOutput", Input: json.RawMessage(Result)}}
		default:
			reply.Text = Result
		}
		return reply
	}
}

// ReplyTokens returns the usage of a number of Work's replies. It has no cache
// writes, which not every format can report.
func ReplyTokens(replies int64) core.Tokens {
	return core.Tokens{Input: 100 * replies, Output: 50 * replies, CacheRead: 1000 * replies}
}
