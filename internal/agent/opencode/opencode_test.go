package opencode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
)

func TestMain(m *testing.M) { agenttest.MainWithStandIn(m, standIn) }

// standIn is a server that answers each prompt with the same events, and lists the requests in a file.
func standIn(events string) {
	prompted := make(chan struct{}, 1)
	log, _ := os.OpenFile("requests", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	panic(http.ListenAndServe("127.0.0.1:"+os.Args[slices.Index(os.Args, "--port")+1], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password == "" || password != os.Getenv("OPENCODE_SERVER_PASSWORD") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(log, r.Method, r.URL.Path, strings.TrimSpace(string(body)))
		switch r.Method + " " + r.URL.Path {
		case "POST /session", "PATCH /session/s":
			_ = json.NewEncoder(w).Encode(session{ID: "s", Directory: os.Getenv("PWD")})
		case "PATCH /session/gone":
			http.NotFound(w, r)
		case "POST /session/s/prompt_async":
			prompted <- struct{}{}
		case "GET /global/event":
			w.(http.Flusher).Flush()
			<-prompted
			for event := range strings.Lines(events) {
				fmt.Fprintf(w, "data: %s\n\n", strings.TrimSpace(event))
			}
			for r.Context().Err() == nil {
				fmt.Fprint(w, `data: {"payload":{"type":"server.heartbeat","properties":{}}}`+"\n\n")
				w.(http.Flusher).Flush()
				time.Sleep(5 * time.Millisecond)
			}
		}
	})))
}

func now() time.Time { return time.Unix(1_800_000_000, 0) }

func playing(events ...string) agenttest.Scene {
	return agenttest.StandIn(strings.Join(events, "\n"), func(self string) agent.Agent {
		return New(agent.Options{Path: self, Now: now})
	})
}

func expectRequests(t *testing.T, req agent.Request, wanted ...string) {
	t.Helper()
	log, _ := os.ReadFile(filepath.Join(req.Dir, "requests"))
	rest, found := string(log), false
	for _, want := range wanted {
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("no %q in its place among:\n%s", want, log)
		}
	}
}

func eventOf(session, kind, properties string) string {
	return fmt.Sprintf(`{"payload":{"type":%q,"properties":{"sessionID":%q,%s}}}`, kind, session, properties)
}
func event(kind, properties string) string { return eventOf("s", kind, properties) }
func says(text string) string {
	return event("message.part.updated", fmt.Sprintf(`"part":{"id":"p","messageID":"m","type":"text","text":%q}`, text))
}
func fails(name, data string) string {
	return event("session.error", fmt.Sprintf(`"error":{"name":%q,"data":%s}`, name, data))
}
func retries(message string, after time.Duration) string {
	return event("session.status", fmt.Sprintf(`"status":{"type":"retry","message":%q,"next":%d}`, message, now().Add(after).UnixMilli()))
}
func idle() string { return event("session.idle", `"x":0`) }

const figures = `"cost":0.25,"tokens":{"input":100,"output":40,"reasoning":10,"cache":{"read":1000,"write":20}}`

func success() []string {
	return []string{
		says("Working."),
		event("message.part.updated", `"part":{"id":"f","messageID":"m","type":"step-finish",`+figures+`}`),
		event("message.updated", `"info":{"id":"m","role":"assistant",`+figures+`}`),
		eventOf("stranger", "message.updated", `"info":{"id":"n","role":"assistant",`+figures+`}`),
		eventOf("child", "session.created", `"info":{"id":"child","parentID":"s"}`),
		eventOf("child", "permission.asked", `"id":"q"`),
		eventOf("child", "message.updated", `"info":{"id":"o","role":"assistant",`+figures+`}`),
		eventOf("child", "session.idle", `"x":0`),
		event("message.updated", `"info":{"id":"m","role":"assistant","structured":`+agenttest.Result+`,`+figures+`}`),
		idle(),
	}
}

func TestConformance(t *testing.T) {
	agenttest.Conformance{
		Success:   playing(success()...),
		Usage:     core.Usage{Tokens: core.Tokens{Input: 200, Output: 100, CacheRead: 2000, CacheWrite: 40}, CostUSD: 0.5},
		Failure:   playing(says(agenttest.Bait), fails("UnknownError", `{"message":"a plugin broke"}`)),
		Limit:     playing(retries("Come back later", time.Hour)),
		Reset:     now().Add(time.Hour),
		Permanent: playing(fails("APIError", `{"message":"bad key","statusCode":401}`), idle()),
		Hang:      playing(says("Working.")),
	}.Run(t)
}

func TestSessionIsResumedAndDeleted(t *testing.T) {
	a, req := agenttest.Set(t, playing(success()...))
	req.Model, req.Session = "mock/org/model", "gone"
	reply, err := agent.Run(t.Context(), a, req)
	if err != nil {
		t.Fatal(err)
	}
	req.Session, req.Access.ReadOnly = reply.Session, true
	if _, err := a.Call(t.Context(), req); err != nil {
		t.Fatal(err)
	}
	a.Close()
	expectRequests(t, req, "PATCH /session/gone", "POST /session {", `"model":{"providerID":"mock","modelID":"org/model"}`,
		`POST /permission/q/reply {"reply":"once"}`, "PATCH /session/s", `{"permission":"edit","pattern":"*","action":"deny"}`, "DELETE /session/s")
}

func TestGuardAnswersForCommands(t *testing.T) {
	asks := func(id, command string) string {
		return event("permission.asked", fmt.Sprintf(`"id":%q,"permission":"bash","metadata":{"command":%q},"tool":{"callID":%[1]q}`, id, command))
	}
	a, req := agenttest.Set(t, playing(
		asks("a", "DEBUG=1 npm test > log"), asks("b", "npm test && npm publish"),
		event("message.part.updated", `"part":{"id":"p","callID":"c","type":"tool","tool":"bash","state":{"status":"running","input":{"workdir":"/elsewhere"}}}`),
		asks("c", "rm x"), says(agenttest.Result), idle()))
	req.Access = agent.Access{}
	reply, err := a.Call(t.Context(), req)
	if err != nil || !slices.Equal(reply.Denied, []string{"npm test && npm publish", "rm x"}) {
		t.Errorf("got %v, with %q denied", err, reply.Denied)
	}
	expectRequests(t, req, `{"permission":"bash","pattern":"*","action":"ask"}`, `/a/reply {"reply":"once"}`,
		`/b/reply {"reply":"reject"`, "publishes a package", `/c/reply {"reply":"reject"`, "outside the checkout")
}

func TestCancellationAbortsAndDeletesTheSession(t *testing.T) {
	a, req := agenttest.Set(t, playing(says("Working.")))
	ctx, cancel := context.WithCancel(t.Context())
	req.OnEvent = func(agent.Event) { cancel() }
	if reply, err := a.Call(ctx, req); !errors.Is(err, context.Canceled) || reply.Session != "" {
		t.Errorf("got %+v, %v", reply, err)
	}
	expectRequests(t, req, "POST /session/s/abort", "DELETE /session/s")
}

func TestHeartbeatsAreNoWork(t *testing.T) {
	a, req := agenttest.Set(t, playing())
	req.IdleTimeout = 300 * time.Millisecond
	if _, err := a.Call(t.Context(), req); !errors.Is(err, proc.ErrIdle) {
		t.Errorf("got %v", err)
	}
}

func TestOverloadIsTransient(t *testing.T) {
	for _, overload := range []string{
		`{"type":"error","error":{"type":"service_unavailable_error","code":"server_is_overloaded","message":"Later."}}`,
		fails("APIError", `{"message":"Overloaded","statusCode":529}`),
		retries("Provider is overloaded", time.Hour),
	} {
		a, req := agenttest.Set(t, playing(overload))
		reply, err := a.Call(t.Context(), req)
		if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != agent.Transient || !strings.HasPrefix(e.Message, "OpenCode provider overloaded") || reply.Session != "s" {
			t.Errorf("%s: got %+v, %#v", overload, reply, err)
		}
	}
}

func TestResultInTextOutlastsPassingErrors(t *testing.T) {
	a, req := agenttest.Set(t, playing(
		retries("Too Many Requests", time.Second), fails("ContextOverflowError", `{}`), event("message.part.updated", `"part":{"type":"step-start"}`),
		says(agenttest.Result[:9]), event("message.part.delta", fmt.Sprintf(`"partID":"p","field":"text","delta":%q`, agenttest.Result[9:])),
		event("message.updated", `"info":{"id":"u","role":"user"}`),
		event("message.part.updated", `"part":{"id":"e","messageID":"u","type":"text","text":"the prompt"}`), idle(),
	))
	if reply, err := a.Call(t.Context(), req); err != nil || reply.Text != agenttest.Result || !reply.Usage.TokensPartial {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestModelNeedsAProvider(t *testing.T) {
	_, err := New(agent.Options{}).Call(t.Context(), agent.Request{Model: "sonnet"})
	if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != agent.Permanent || !strings.Contains(e.Message, "provider/model") {
		t.Errorf("got %v", err)
	}
}
