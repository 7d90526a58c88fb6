package api_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/agent/api"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

func TestConformance(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		scene := func(replies ...reply) agenttest.Scene {
			return func(t *testing.T, req *agent.Request) agent.Agent {
				req.Model = "m"
				return api.New(strict(t, vendor, inOrder(replies...)).options)
			}
		}
		each := core.Tokens{Input: 100, Output: 20, CacheRead: 3000}
		look := reply{Text: agenttest.Bait, ToolCalls: []modelserver.ToolCall{use("read_file", "path", "a")}, Usage: each}
		reset := now().Add(time.Hour)
		agenttest.Conformance{
			Success:   scene(look, reply{Text: agenttest.Result, Usage: each}),
			Usage:     core.Usage{Tokens: each.Plus(each), CostPartial: true},
			Failure:   scene(look),
			Limit:     scene(modelserver.SubscriptionLimit(reset)),
			Reset:     reset,
			Permanent: scene(modelserver.Unauthorized()),
			Hang:      scene(calls(use("run_command", "command", "sh -c 'sleep 60'"))),
		}.Run(t)
	})
}

func TestCallsKeepTheirOrder(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		read := use("read_file", "path", "a")
		r := strict(t, vendor, inOrder(calls(
			read, use("read_file", "path", "b"), use("write_file", "path", "a", "content", "second"), read,
			use("no_such_tool"), use("run_command", "command", "make deploy"), modelserver.ToolCall{Name: "read_file", Input: "a"},
		), done()))
		r.write("a", "first")
		r.write("b", "other")

		got := r.succeeds()

		results := r.lastRequest().ToolResults
		for i, want := range []string{"first", "other", "a", "second", "[ERROR]", "[GUARD]", "not one JSON object"} {
			if !strings.Contains(results[i].Text, want) {
				t.Errorf("result %d is %q, want %q", i, results[i].Text, want)
			}
		}
		if got.Turns != 2 || got.Model != "m" || !slices.Equal(got.Denied, []string{"make deploy"}) {
			t.Errorf("got %+v", got)
		}
		if !slices.Contains(r.events, agent.Event{Kind: agent.ToolCall, Tool: "run_command", Text: "make deploy"}) {
			t.Errorf("the events are %+v", r.events)
		}
	})
}

func TestMaxTurns(t *testing.T) {
	r := strict(t, "claude", func(req request) reply { return calls(use("read_file", "path", fmt.Sprint(req.Turn))) })
	r.req.MaxTurns = 3
	r.fails("hench.maxTurns")
	if n := len(r.server.Requests()); n != 3 {
		t.Errorf("%d requests", n)
	}
}

func TestRepeatedCall(t *testing.T) {
	read := use("read_file", "path", "a")
	write := func(n int) reply { return calls(use("write_file", "path", "a", "content", fmt.Sprint(n)), read) }

	t.Run("is pointed out, and then ends the call", func(t *testing.T) {
		r := strict(t, "claude", inOrder(calls(read)))
		r.fails("repeated")
		requests := r.server.Requests()
		if len(requests) != 6 || strings.Contains(requests[2].Text, "repeated") || !strings.Contains(requests[3].Text, "repeated") {
			t.Errorf("%d requests, the last with\n%s", len(requests), r.lastRequest().Text)
		}
	})
	t.Run("is noticed in a circle of writes", func(t *testing.T) {
		strict(t, "claude", func(req request) reply { return write(req.Turn % 2) }).fails("repeated")
	})
	t.Run("is fine between changes", func(t *testing.T) {
		r := strict(t, "claude", inOrder(write(1), write(2), write(3), write(4), write(5), write(6), write(7), done()))
		r.succeeds()
		if strings.Contains(r.lastRequest().Text, "repeated") {
			t.Error("the model was warned")
		}
	})
}

func TestCutOffReply(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		cut := calls(use("write_file", "path", "whole", "content", "x"), use("write_file", "path", "half", "content", "x"))
		cut.End = modelserver.CutOff
		rambling := reply{Text: `{"success":true,"summ`, End: modelserver.CutOff}

		r := strict(t, vendor, inOrder(cut, rambling, done()))
		r.succeeds()
		if text := r.lastRequest().Text; !r.has("whole") || r.has("half") || strings.Count(text, "length limit") != 2 {
			t.Errorf("whole: %v, half: %v, and the model was told\n%s", r.has("whole"), r.has("half"), text)
		}

		strict(t, vendor, inOrder(rambling)).fails("Raise hench.maxReplyTokens")
	})
}

func TestBrokenStream(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		broken := calls(use("write_file", "path", "a", "content", "x"))
		broken.End = modelserver.Broken
		r := strict(t, vendor, inOrder(broken, broken, reply{Text: agenttest.Result, Usage: core.Tokens{Input: 5}}))
		_, err := r.run()
		_ = wantSorted(t, err, agent.Transient, "ended early")

		r.options.MaxRetries = 1
		if got := r.succeeds(); r.has("a") || !got.Usage.TokensPartial {
			t.Errorf("wrote: %v, usage: %+v", r.has("a"), got.Usage)
		}
	})
}

// readsMany has the model read 16 kB a turn, and then end.
func readsMany(t *testing.T, vendor string, rules modelserver.Rules, turns int) *rig {
	r := strictWith(t, vendor, rules, func(req request) reply {
		if req.Turn > turns {
			return done()
		}
		return calls(use("read_file", "path", fmt.Sprint(req.Turn)))
	})
	for i := 1; i <= turns; i++ {
		r.write(fmt.Sprint(i), strings.Repeat(fmt.Sprintf("%79d\n", i), 200))
	}
	return r
}

func TestOldOutputIsTrimmedInBatches(t *testing.T) {
	r := readsMany(t, "local", modelserver.Rules{Key: key}, 20)
	r.succeeds()

	requests, trims := r.server.Requests(), 0
	for i, req := range requests[1:] {
		if !strings.HasPrefix(req.Text, requests[i].Text) {
			trims++
		}
		if len(req.Text) > 4*32_000 || len(req.ToolResults[0].Text) < 16_000 || !strings.Contains(req.Prompt, "Do the task.") {
			t.Errorf("request %d has %d bytes, %d of them in the newest result", i+2, len(req.Text), len(req.ToolResults[0].Text))
		}
	}
	if trims == 0 || trims > len(requests)/3 {
		t.Errorf("%d of %d requests spoilt the cache", trims, len(requests))
	}
}

func TestContextError(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		readsMany(t, vendor, modelserver.Rules{Key: key, MaxContext: 60_000}, 8).succeeds()
		readsMany(t, vendor, modelserver.Rules{Key: key, MaxContext: 15_000}, 2).succeeds() // less than one result
		readsMany(t, vendor, modelserver.Rules{Key: key, MaxContext: 1000}, 1).fails("larger context")

		strictWith(t, vendor, modelserver.Rules{Key: key, MaxContext: 20_000},
			inOrder(calls(use("write_file", "path", "a", "content", strings.Repeat("x", 30_000))), done())).succeeds()
	})
}

func TestResultIsRestated(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		for _, last := range []string{"All done.", "", " \n"} {
			r := strict(t, vendor, inOrder(calls(use("read_file", "path", "a")), reply{Text: last}, done()))
			r.write("a", "seen earlier")
			if got := r.succeeds(); got.Turns != 3 || !strings.Contains(r.lastRequest().Text, "seen earlier") {
				t.Errorf("after %q: got %+v", last, got)
			}
		}
	})
}

func TestSessions(t *testing.T) {
	eachFormat(t, func(t *testing.T, vendor string) {
		r := strict(t, vendor, inOrder(calls(use("write_file", "path", "a", "content", "x")), done()))
		loop := api.New(r.options)

		ctx, cancel := context.WithCancel(t.Context())
		interrupted := r.req
		interrupted.OnEvent = func(agent.Event) { cancel() }
		first, err := loop.Call(ctx, interrupted)
		if !errors.Is(err, context.Canceled) || r.has("a") {
			t.Fatalf("got %v; wrote: %v", err, r.has("a"))
		}

		resumed := r.req
		resumed.Session = first.Session
		if _, err := loop.Call(t.Context(), resumed); err != nil || !strings.Contains(r.lastRequest().Text, "not run") {
			t.Errorf("got %v after\n%s", err, r.lastRequest().Text)
		}

		for range 16 {
			_, _ = loop.Call(t.Context(), r.req)
		}
		if _, err := loop.Call(t.Context(), resumed); !errors.Is(err, agent.ErrNoSession) {
			t.Errorf("an old session gave %v", err)
		}
	})
}

func TestKeysStayOutOfWhatIsKept(t *testing.T) {
	const other = "dummy<key>from&the-environment"
	t.Setenv("OTHER_API_KEY", other)
	r := strict(t, "claude", inOrder(
		calls(use("read_file", "path", "a"), use("run_command", "command", "curl "+key)),
		reply{Text: key},
		modelserver.Fail(400, "bad "+key)))
	r.write("a", key+" "+other)

	got, err := r.run()

	kept := fmt.Sprintf("%+v %v %+v %s", got, err, r.events, &r.transcript)
	if strings.Contains(kept, "dummy") || !strings.Contains(kept, "[redacted] [redacted]") {
		t.Error(kept)
	}
	for line := range strings.Lines(r.transcript.String()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the transcript has %q", line)
		}
	}
}

func TestProjectInstructions(t *testing.T) {
	r := strict(t, "claude", inOrder(done()))
	told := func() string {
		r.succeeds()
		return r.lastRequest().Text
	}
	outside := newRig(t, "", "")
	outside.write("private", "not the project's")
	link := filepath.Join(r.req.Dir, "AGENTS.md")
	if err := os.Symlink(filepath.Join(outside.req.Dir, "private"), link); err != nil {
		t.Skip(err)
	}
	r.write("CLAUDE.md", "Use tabs.")
	if text := told(); !strings.Contains(text, "Use tabs.") || strings.Contains(text, "not the project's") {
		t.Error(text)
	}

	_ = os.Remove(link)
	r.write("AGENTS.md", "Use spaces."+strings.Repeat("é", 1<<20))
	if text := told(); !strings.Contains(text, "Use spaces.") || strings.Contains(text, "Use tabs.") || len(text) > 32<<10 {
		t.Errorf("%d bytes: %.3000s", len(text), text)
	}
}
