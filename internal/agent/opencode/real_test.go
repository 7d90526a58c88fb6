package opencode

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

func TestRealOpenCode(t *testing.T) {
	if !agenttest.Isolate(t, name) {
		return
	}
	outside := filepath.Join(t.TempDir(), "outside.txt")
	write := func(path string) modelserver.ToolCall {
		return modelserver.ToolCall{Name: "write", Input: map[string]string{"filePath": path, "content": "hello\n"}}
	}
	bash := func(command string) modelserver.ToolCall {
		return modelserver.ToolCall{Name: "bash", Input: map[string]string{"command": command, "description": "a command"}}
	}
	const denied = "touch touched && git push"
	each := core.Tokens{Input: 100, Output: 50, CacheRead: 1000}
	models := modelserver.Start(func(r modelserver.Request) modelserver.Reply {
		switch {
		case strings.HasPrefix(r.Prompt, "limit"):
			reply := modelserver.Fail(http.StatusTooManyRequests, "Rate limit reached")
			reply.Header = http.Header{"Retry-After": {"3600"}}
			return reply
		case strings.HasPrefix(r.Prompt, "key"):
			return modelserver.Unauthorized()
		case r.Turn == 1:
			return modelserver.Reply{Usage: each, ToolCalls: []modelserver.ToolCall{
				write("hello.txt"), write("../sibling.txt"), bash("for i in 1; do env; done"), write(outside),
			}}
		case r.Turn == 2:
			return modelserver.Reply{Usage: each, ToolCalls: []modelserver.ToolCall{bash(denied), bash(denied)}} // the second is refused along with the first
		case !strings.Contains(r.Text, "held no result"):
			return modelserver.Reply{Usage: each, Text: "That is all."}
		default:
			return modelserver.Reply{Usage: each, ToolCalls: []modelserver.ToolCall{{Name: "StructuredOutput", Input: gjson.Parse(agenttest.Result).Value()}}}
		}
	})
	defer models.Close()

	var transcript strings.Builder
	a, req := agenttest.Set(t, func(t *testing.T, req *agent.Request) agent.Agent {
		req.Model, req.Access, req.Transcript = "mock/model", agent.Access{}, &transcript
		req.Timeout, req.Env = 2*time.Minute, []string{
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", fmt.Sprintf(
				`OPENCODE_CONFIG_CONTENT={"provider":{"mock":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"%s/v1","apiKey":"dummy"},"models":{"model":{}}}}}`, models.URL),
		}
		return New(agent.Options{Path: agenttest.Path(t, name)})
	})
	if output, err := exec.Command("git", "init", "-q", req.Dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	req.Root, req.Dir = req.Dir, filepath.Join(req.Dir, "package")
	if err := os.Mkdir(req.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	hello := filepath.Join(req.Dir, "hello.txt")

	req.Access.ReadOnly = true
	if _, err := agent.Run(t.Context(), a, req); err != nil || exists(hello) {
		t.Fatalf("a reader got %v, and wrote: %t\n%s", err, exists(hello), &transcript)
	}

	req.Access.ReadOnly = false
	reply, err := agent.Run(t.Context(), a, req)
	if err != nil || !exists(hello) || !exists(filepath.Join(req.Root, "sibling.txt")) || exists(outside) || exists(filepath.Join(req.Dir, "touched")) {
		t.Fatalf("got %v, or the wrong files\n%s", err, &transcript)
	}
	if want := (core.Usage{Tokens: each.Plus(each).Plus(each).Plus(each), CostPartial: true}); reply.Usage != want || reply.Turns != 4 || reply.Model != req.Model {
		t.Errorf("got %+v, want the usage of four turns", reply)
	}
	if !slices.Equal(reply.Denied, []string{denied}) || !strings.Contains(transcript.String(), "sends work to a remote") {
		t.Errorf("denied: %q", reply.Denied)
	}
	if !strings.Contains(transcript.String(), "OPENCODE_SERVER_PASSWORD=[redacted]") {
		t.Error("the transcript does not show the password redacted")
	}

	// A limit ends the server, so its session is resumed in another.
	req.Prompt = "limit"
	limited, err := agent.Run(t.Context(), a, req)
	if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != agent.Limit || time.Until(e.Reset) < time.Minute {
		t.Errorf("got %#v, want a limit with its reset", err)
	}
	req.Session = limited.Session
	if resumed, err := a.Call(t.Context(), req); resumed.Session == "" || resumed.Session != limited.Session {
		t.Errorf("got %+v, %v, want session %q", resumed, err, limited.Session)
	}
	req.Prompt, req.Session = "key", ""
	_, err = agent.Run(t.Context(), a, req)
	if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != agent.Permanent {
		t.Errorf("got %#v, want a permanent error", err)
	}
}
