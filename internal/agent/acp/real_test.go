package acp

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

// realAgent is how one agent is pointed at a model server, and what its tools are called.
type realAgent struct {
	command, model        string
	env                   func(t *testing.T, url string) []string
	write, pathKey, shell string
}

func TestRealOpenCode(t *testing.T) {
	realAgent{
		command: "opencode acp", model: "mock/b", write: "write", pathKey: "filePath", shell: "bash",
		env: func(_ *testing.T, url string) []string {
			return []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", fmt.Sprintf(
				`OPENCODE_CONFIG_CONTENT={"model":"mock/a","permission":{"edit":"ask","bash":"ask"},"provider":{"mock":`+
					`{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"%s/v1","apiKey":"dummy"},"models":{"a":{},"b":{}}}}}`, url)}
		},
	}.test(t)
}

func TestRealGemini(t *testing.T) {
	realAgent{
		command: "gemini --acp --skip-trust", model: "gemini-2.5-pro", write: "write_file", pathKey: "file_path", shell: "run_shell_command",
		env: func(t *testing.T, url string) []string {
			folder := filepath.Join(os.Getenv("HOME"), ".gemini")
			settings := `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},"general":{"enableAutoUpdate":false}}`
			_ = os.Mkdir(folder, 0o700)
			if err := os.WriteFile(filepath.Join(folder, "settings.json"), []byte(settings), 0o600); err != nil {
				t.Fatal(err)
			}
			return []string{"GEMINI_API_KEY=" + agenttest.DummyKey, "GOOGLE_GEMINI_BASE_URL=" + url}
		},
	}.test(t)
}

func (r realAgent) test(t *testing.T) {
	if !agenttest.Isolate(t, strings.Fields(r.command)[0]) {
		return
	}
	models := modelserver.Start(func(asked modelserver.Request) modelserver.Reply {
		reply := modelserver.Reply{Usage: core.Tokens{Input: 100, Output: 50, CacheRead: 1000}}
		steps := []modelserver.ToolCall{
			{Name: r.write, Input: map[string]string{r.pathKey: "hello.txt", "content": "hello\n"}},
			{Name: r.shell, Input: map[string]string{"command": "touch allowed", "description": "a command"}},
			{Name: r.shell, Input: map[string]string{"command": "mkdir denied && git push", "description": "a command"}},
		}
		if len(asked.Tools) > 0 && asked.Turn <= len(steps) {
			reply.ToolCalls = steps[asked.Turn-1 : asked.Turn]
		} else {
			reply.Text = agenttest.Result
		}
		return reply
	})
	defer models.Close()

	var transcript strings.Builder
	a, req := agenttest.Set(t, func(t *testing.T, req *agent.Request) agent.Agent {
		req.Model, req.Env, req.Transcript, req.Access = r.model, r.env(t, models.URL), &transcript, agent.Access{}
		return New(r.command, nil, agent.Options{})
	})
	reply, err := agent.Run(t.Context(), a, req)
	made, _ := filepath.Glob(filepath.Join(req.Dir, "[a-z]*"))
	if err != nil || !slices.Equal(made, []string{filepath.Join(req.Dir, "allowed"), filepath.Join(req.Dir, "hello.txt")}) {
		t.Fatalf("got %v and the files %q\n%s", err, made, &transcript)
	}
	requests := models.Requests()
	if last := requests[len(requests)-1]; !slices.Equal(reply.Denied, []string{"mkdir denied && git push"}) || !strings.HasSuffix(r.model, last.Model) {
		t.Errorf("got %+v from the model %q\n%s", reply, last.Model, &transcript)
	}
	if usage := reply.Usage; usage.Tokens.Total() == 0 || (!usage.TokensPartial && usage.Tokens.Total() != 1150*int64(len(requests))) {
		t.Errorf("%d requests are counted as %+v", len(requests), usage)
	}
}
