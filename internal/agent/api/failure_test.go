package api_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/agent/api"
	"hench/internal/proc"
	"hench/internal/testkit/modelserver"
)

func with(r reply, header, value string) reply {
	r.Header = http.Header{header: {value}}
	return r
}

func TestFailuresAreSorted(t *testing.T) {
	busy := modelserver.Fail(http.StatusTooManyRequests, "slow down")
	later := now().Add(time.Hour)
	eachFormat(t, func(t *testing.T, vendor string) {
		for _, c := range []struct {
			reply    reply
			class    agent.Class
			words    string
			requests int
			reset    time.Time
		}{
			{modelserver.Unauthorized(), agent.Permanent, "_API_KEY", 1, time.Time{}},
			{modelserver.NoCredit(), agent.Permanent, "credit", 1, time.Time{}},
			{modelserver.UnknownModel("m"), agent.Permanent, "--model", 1, time.Time{}},
			{modelserver.Fail(400, "m does not support tools"), agent.Permanent, "--model", 1, time.Time{}},
			{modelserver.Fail(400, "max_tokens: 4096 > 100"), agent.Permanent, "hench.maxReplyTokens", 2, time.Time{}},
			{with(modelserver.Overloaded(), "Retry-After", "0"), agent.Transient, "verloaded", 3, time.Time{}},
			{with(modelserver.Overloaded(), "X-Should-Retry", "false"), agent.Transient, "verloaded", 1, time.Time{}},
			{with(modelserver.Overloaded(), "Retry-After", "3600"), agent.Limit, "verloaded", 1, later},
			{with(busy, "Retry-After-Ms", "1"), agent.Limit, "slow down", 3, now().Add(time.Millisecond)},
			{with(busy, "Retry-After", "3600"), agent.Limit, "slow down", 1, later},
			{with(busy, "Retry-After", later.UTC().Format(http.TimeFormat)), agent.Limit, "slow down", 1, later},
		} {
			r := strict(t, vendor, inOrder(c.reply))
			r.options.MaxRetries = 2
			got, err := r.run()
			e := wantSorted(t, err, c.class, c.words)
			if n := len(r.server.Requests()); n != c.requests || !e.Reset.Equal(c.reset) || got.Usage.TokensPartial {
				t.Errorf("%v: %d requests, reset %v, usage %+v", err, n, e.Reset, got.Usage)
			}
		}
	})
}

func TestRetryGoesOn(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		overloaded := with(modelserver.Overloaded(), "Retry-After", "0")
		r := strict(t, vendor, inOrder(overloaded, calls(use("read_file", "path", "a")), overloaded, done()))
		r.options.MaxRetries = 1
		if got := r.succeeds(); got.Turns != 2 {
			t.Errorf("%d turns", got.Turns)
		}
	})
}

func TestErrorsOfOtherShapes(t *testing.T) {
	for _, c := range []struct {
		vendor  string
		handler http.HandlerFunc
		class   agent.Class
		words   string
	}{
		{"google", status(400, `[{"error":{"message":"API key not valid."}}]`), agent.Permanent, "GEMINI_API_KEY"},
		{"google", status(429, `[{"error":{"message":"quota","details":[{},{"retryDelay":"90s"}]}}]`), agent.Limit, "429: quota"},
		{"local", http.NotFound, agent.Permanent, "llm.local.api_endpoint"},
		{"local", status(502, "<html>Bad gateway</html>"), agent.Transient, "Bad gateway"},
		{"local", status(500, `{"error":"out of memory"}`), agent.Transient, "500: out of memory"},
		{"local", stream(`{"error":{"message":"crashed"}}`), agent.Transient, ": crashed"},
		{"codex", stream(`{"type":"error","code":"server_error","message":"Try again"}`), agent.Transient, ": Try again"},
		{"codex", stream(`{"type":"error","error":{"code":"insufficient_quota","message":"Pay"}}`), agent.Permanent, "credit"},
		{"codex", stream(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"Failed"}}}`), agent.Transient, ": Failed"},
		{"codex", http.NotFound, agent.Permanent, "llm.codex.api_endpoint"},
		{"claude", stream(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`), agent.Transient, ": Overloaded"},
	} {
		r, _ := raw(t, c.vendor, c.handler)
		_, err := r.run()
		if e := wantSorted(t, err, c.class, c.words); c.class == agent.Limit && !e.Reset.Equal(now().Add(90*time.Second)) {
			t.Errorf("the reset is %v", e.Reset)
		}
	}
}

func TestDeadlines(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		silent, _ := raw(t, vendor, func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
		silent.req.IdleTimeout = 20 * time.Millisecond
		if got, err := silent.run(); !errors.Is(err, proc.ErrIdle) || !got.Usage.TokensPartial {
			t.Errorf("silence gave %v, with %+v", err, got.Usage)
		}

		pinging, _ := raw(t, vendor, func(w http.ResponseWriter, req *http.Request) {
			for ticks := time.Tick(time.Millisecond); req.Context().Err() == nil; <-ticks {
				_, _ = w.Write([]byte(": ping\n\n"))
				_ = http.NewResponseController(w).Flush()
			}
		})
		pinging.req.IdleTimeout, pinging.req.Timeout = 400*time.Millisecond, 600*time.Millisecond
		if _, err := pinging.run(); !errors.Is(err, proc.ErrTimeout) {
			t.Errorf("pings gave %v", err)
		}
	})
}

func TestCheck(t *testing.T) {
	running := httptest.NewServer(http.NotFoundHandler())
	defer running.Close()
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	t.Setenv("OPENAI_API_KEY", key)

	for _, c := range []struct{ vendor, endpoint, words string }{
		{"codex", running.URL, ""},
		{"local", running.URL, ""},
		{"local", stopped.URL, "Start the server"},
		{"claude", running.URL, "ANTHROPIC_API_KEY"},
		{"google", running.URL, "GEMINI_API_KEY"},
		{"codex", strings.TrimPrefix(running.URL, "http://"), "llm.codex.api_endpoint"},
		{"other", running.URL, "llm.vendor"},
	} {
		err := api.New(api.Options{Vendor: c.vendor, Endpoint: c.endpoint}).Check(t.Context())
		if c.words != "" {
			_ = wantSorted(t, err, agent.Permanent, c.words)
		} else if err != nil {
			t.Errorf("%s: %v", c.vendor, err)
		}
	}

	_, err := newRig(t, "local", stopped.URL).run()
	_ = wantSorted(t, err, agent.Transient, "127.0.0.1")
}
