package api_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/agent/api"
	"hench/internal/guard"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
	"hench/internal/tools"
)

const key = "dummy-key-from-the-settings"

type (
	reply   = modelserver.Reply
	request = modelserver.Request
)

func TestMain(m *testing.M) {
	// Whoever runs the tests may have real keys and endpoints.
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if !slices.Contains([]string{"PATH", "PATHEXT", "TMPDIR", "TEMP", "SYSTEMROOT"}, strings.ToUpper(name)) {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

func now() time.Time { return time.Unix(1_800_000_000, 0) }

func eachFormat(t *testing.T, test func(t *testing.T, vendor string)) {
	for _, vendor := range []string{"claude", "codex", "google"} {
		t.Run(vendor, func(t *testing.T) { test(t, vendor) })
	}
}

func done() reply { return reply{Text: agenttest.Result} }

// use makes a tool call from its name, and its fields' names and values.
func use(name string, fields ...string) modelserver.ToolCall {
	input := map[string]string{}
	for i := 0; i < len(fields); i += 2 {
		input[fields[i]] = fields[i+1]
	}
	return modelserver.ToolCall{Name: name, Input: input}
}

func calls(list ...modelserver.ToolCall) reply { return reply{ToolCalls: list} }

// inOrder gives each reply once, and the last from then on.
func inOrder(replies ...reply) modelserver.Script {
	next := -1
	return func(request) reply {
		next++
		return replies[min(next, len(replies)-1)]
	}
}

// rig is a loop with real tools, and what came of its calls.
type rig struct {
	t       *testing.T
	server  *modelserver.Server
	options api.Options
	req     agent.Request

	events     []agent.Event
	transcript bytes.Buffer
}

func newRig(t *testing.T, vendor, endpoint string) *rig {
	r := &rig{t: t, options: api.Options{
		Vendor: vendor, Endpoint: endpoint, Key: key, MaxReplyTokens: 4096, PromptCache: true, Now: now,
		Tools: func(req agent.Request) (*tools.Box, error) {
			return tools.New(tools.Config{Runner: req.Runner, Guard: guard.Policy{Root: req.Dir}})
		},
	}}
	r.req = agent.Request{
		Prompt: "Do the task.", Dir: t.TempDir(), Model: "m", MaxTurns: 40, Runner: proc.Direct{}, Timeout: time.Minute,
		Transcript: &r.transcript, OnEvent: func(e agent.Event) { r.events = append(r.events, e) },
	}
	return r
}

// strict plays script, and fails the test if a request is malformed.
func strict(t *testing.T, vendor string, script modelserver.Script) *rig {
	return strictWith(t, vendor, modelserver.Rules{Key: key}, script)
}

func strictWith(t *testing.T, vendor string, rules modelserver.Rules, script modelserver.Script) *rig {
	server := modelserver.StartStrict(script, rules)
	t.Cleanup(func() {
		server.Close()
		if faults := server.Faults(); len(faults) > 0 {
			t.Errorf("malformed requests: %q", faults)
		}
	})
	r := newRig(t, vendor, server.URL)
	r.server = server
	return r
}

// raw answers each request with the next handler, and returns a way to get the requests' bodies.
func raw(t *testing.T, vendor string, handlers ...http.HandlerFunc) (r *rig, bodies func() []string) {
	var (
		mu   sync.Mutex
		seen []string
	)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		mu.Lock()
		seen = append(seen, string(body))
		handler := handlers[min(len(seen), len(handlers))-1]
		mu.Unlock()
		handler(w, req)
	}))
	t.Cleanup(server.Close)
	return newRig(t, vendor, server.URL), func() []string {
		mu.Lock()
		defer mu.Unlock()
		return seen
	}
}

// stream sends events, each under the name of its type if it starts with one.
func stream(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, event := range events {
			if rest, ok := strings.CutPrefix(event, `{"type":"`); ok {
				name, _, _ := strings.Cut(rest, `"`)
				_, _ = io.WriteString(w, "event: "+name+"\n")
			}
			_, _ = io.WriteString(w, "data: "+event+"\n\n")
		}
	}
}

func status(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) }
}

func (r *rig) run() (agent.Reply, error) {
	return agent.Run(r.t.Context(), api.New(r.options), r.req)
}

func (r *rig) succeeds() agent.Reply {
	r.t.Helper()
	got, err := r.run()
	if err != nil || !got.Result.Success {
		r.t.Fatalf("got %+v, %v\n%.4000s", got, err, &r.transcript)
	}
	return got
}

// fails wants an ordinary failure.
func (r *rig) fails(words string) {
	r.t.Helper()
	_, err := r.run()
	if _, sorted := errors.AsType[*agent.Error](err); err == nil || sorted || !strings.Contains(err.Error(), words) {
		r.t.Fatalf("got %#v, want an ordinary failure with %q", err, words)
	}
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	if err := os.WriteFile(filepath.Join(r.req.Dir, name), []byte(content), 0o666); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) has(name string) bool {
	_, err := os.Stat(filepath.Join(r.req.Dir, name))
	return err == nil
}

func (r *rig) lastRequest() request {
	requests := r.server.Requests()
	return requests[len(requests)-1]
}

func wantSorted(t *testing.T, err error, class agent.Class, words string) *agent.Error {
	t.Helper()
	e, _ := errors.AsType[*agent.Error](err)
	if e == nil || e.Class != class || !strings.Contains(e.Error(), words) {
		t.Errorf("got %#v, want class %d with %q", err, class, words)
	}
	return cmp.Or(e, &agent.Error{})
}
