package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

// endlessModel never finishes. Nearly all of its cost is in its output.
func endlessModel(call func(turn int) modelserver.ToolCall) modelserver.Script {
	return func(req modelserver.Request) modelserver.Reply {
		return modelserver.Reply{ToolCalls: []modelserver.ToolCall{call(req.Turn)}, Usage: core.Tokens{Input: 10, Output: 20_000}}
	}
}

// wantPrinted runs hench, and looks in both of its outputs.
func (r menuRepo) wantPrinted(arguments string, texts ...string) {
	r.t.Helper()
	output := r.run("sh", "-c", "hench "+arguments+" 2>&1")
	for _, text := range texts {
		if !strings.Contains(output, text) {
			r.t.Errorf("hench %s did not print %q:\n%s", arguments, text, output)
		}
	}
}

// wantCutShortAt checks that every attempt was stopped by the cap or its share of it, and what they cost together.
func (r menuRepo) wantCutShortAt(least, most float64) {
	r.t.Helper()
	var records []journal.Record
	r.decode(&records, "status", "--json")
	var cost float64
	for _, record := range records {
		if cost += record.Usage().CostUSD; record.Outcome != core.Interrupted && record.Outcome != core.ShareSpent {
			r.t.Errorf("an attempt ended as %s", record.Outcome)
		}
	}
	if cost < least || cost > most {
		r.t.Errorf("the run cost $%.2f, want $%.2f to $%.2f", cost, least, most)
	}
}

func TestLoopStopsAtTheCostCap(t *testing.T) {
	t.Parallel()
	server := modelserver.Start(endlessModel(func(turn int) modelserver.ToolCall {
		return modelserver.ToolCall{Name: "write_file", Input: map[string]string{"path": "count.txt", "content": fmt.Sprint(turn)}}
	}))
	t.Cleanup(server.Close)
	repo := newAPIRepo(t, server.URL)
	repo.run("hench", "init")
	repo.run("hench", "task", "add", "Count")
	// With no host or port in the settings, OPENAI_BASE_URL says where the local server is.
	repo.writeFile(".n-dx.local.json", `{"llm":{"vendor":"local","local":{"api_key":"`+settingsKey+`"}},"hench":{"prices":{"mine":{"input":0,"output":15}}}}`)

	repo.wantPrinted("run --auto --provider api --model mine --gate true --max-cost 1", "paid by: the API key in llm.local.api_key", "max cost reached")
	repo.wantCutShortAt(1, 2)
}

func TestRealAgentsStopAtTheCostCap(t *testing.T) {
	for _, c := range []struct{ name, cli, flags, account string }{
		{"claude", "claude", "", "paid by: the API key in ANTHROPIC_API_KEY"},
		{"claude-in-slots", "claude", "--parallel 2", ""},
		{"claude-unpriced", "claude", "--model claude-unheard-of", ""},
		{"codex", "codex", "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if !agenttest.Isolate(t, c.cli) {
				return
			}
			server := modelserver.Start(endlessModel(func(turn int) modelserver.ToolCall { return agenttest.Shell(c.cli, fmt.Sprint("echo ", turn)) }))
			t.Cleanup(server.Close)
			env, model := agenttest.Stage(t, c.cli, server.URL)
			repo := newMenuRepo(t, server.URL)
			repo.env = append(repo.env, env...)
			repo.run("hench", "task", "add", "Count")
			repo.run("hench", "task", "add", "Count again")
			repo.writeFile(".n-dx.local.json", `{"hench":{"prices":{"mock-model":{"input":3,"output":15}}}}`)

			repo.wantPrinted(fmt.Sprintf("run --loop --gate true --max-cost 1 --agent %s --model %s %s", c.cli, model, c.flags), c.account, "max cost reached")
			repo.wantCutShortAt(1, 2)
			repo.run("sh", "-c", "! grep -r stream_event .git/hench")
		})
	}
}

func TestRealAgentsKeepTheReserve(t *testing.T) {
	reset := fmt.Sprint(time.Now().Add(72 * time.Hour).Unix())
	const unified = "Anthropic-Ratelimit-Unified-"
	for cli, header := range map[string]http.Header{
		"claude": {unified + "Status": {"allowed"}, unified + "7d-Utilization": {"0.31"}, unified + "7d-Reset": {reset}},
		"codex":  {"X-Codex-Primary-Used-Percent": {"31"}, "X-Codex-Primary-Window-Minutes": {"10080"}, "X-Codex-Primary-Reset-At": {reset}},
	} {
		t.Run(cli, func(t *testing.T) {
			if !agenttest.Isolate(t, cli) {
				return
			}
			server := modelserver.Start(func(req modelserver.Request) modelserver.Reply {
				reply := agenttest.Work(agenttest.Write(cli, "hours.txt", "9 to 5\n"))(req)
				reply.Header = header
				return reply
			})
			t.Cleanup(server.Close)
			env, model := agenttest.Stage(t, cli, server.URL)
			repo := newMenuRepo(t, server.URL)
			repo.env = slices.Concat(repo.env, env, []string{string(agenttest.APIKey) + "=", string(agenttest.Subscription) + "=" + agenttest.DummyKey})
			repo.run("hench", "task", "add", "Post the hours", "--priority", "high")
			repo.run("hench", "task", "add", "Add soup")

			repo.wantPrinted(fmt.Sprintf("run --loop --gate true --reserve 70%% --agent %s --model %s", cli, model),
				"list-price", "down to its reserve of 70%")
			repo.want("Post the hours", "git", "log", "-1", "--format=%s")
		})
	}
}
