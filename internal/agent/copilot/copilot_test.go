package copilot

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/guard"
	"hench/internal/testkit/agenttest"
)

const tool = `{"type":"tool.execution_start","data":{"toolCallId":"1","toolName":"bash","arguments":{"command":"ls"}}}`

func said(text string) string {
	return `{"type":"assistant.message","data":{"outputTokens":50,"content":` + agenttest.Quote(text) + `}}`
}

func failed(kind, status string) string {
	return `{"type":"session.error","data":{"errorType":"` + kind + `","statusCode":` + status + `,"message":"no"}}`
}

func TestConformance(t *testing.T) {
	a := New(agent.Options{})
	prints := func(err error, lines ...string) agenttest.Scene {
		return agenttest.Playback{Stdout: agenttest.Lines(lines...), Err: err}.As(a)
	}
	const result = `{"type":"result","exitCode":0,"usage":{"inputTokens":200,"cache_read_tokens":2000,"outputTokens":60}}`
	agenttest.Conformance{
		Success:   prints(nil, said(""), tool, said(agenttest.Result), result),
		Usage:     core.Usage{Tokens: agenttest.ReplyTokens(2), CostPartial: true},
		Failure:   prints(agenttest.Exit(1), said(agenttest.Bait), failed("query", "400")),
		Limit:     prints(agenttest.Exit(1), failed("quota", "402")),
		Permanent: prints(agenttest.Exit(1), failed("authentication", "401")),
		Hang:      agenttest.Playback{Stdout: agenttest.Lines(tool), Hangs: true}.As(a),
	}.Run(t)
}

func TestArguments(t *testing.T) {
	const own = "--output-format json --no-color --no-ask-user --usage-output-file usage.json"
	open := agent.Request{Access: agent.Access{Open: true}}
	agenttest.WantCommand(t, New(agent.Options{}), open, "copilot "+own+" --allow-all")
	agenttest.WantCommand(t, New(agent.Options{Args: []string{"--deny-url=x"}}), open, "copilot --deny-url=x "+own)
	limited := agent.Request{Session: "s", Root: "/slot", Dir: "/slot/web", Access: agent.Access{Sandbox: true}}
	agenttest.WantCommand(t, New(agent.Options{}), limited,
		"copilot "+own+" --resume=s --add-dir /slot --sandbox --allow-tool=write --plugin-dir guard")
}

func TestHookAsksTheGuard(t *testing.T) {
	plugin := filepath.Join(t.TempDir(), "guard")
	if err := writePlugin(plugin, guard.Policy{Root: t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	for call, want := range map[string]string{
		`{"toolName":"bash","toolArgs":{"command":"make test"}}`:         "allow",
		`{"toolName":"bash","toolArgs":"{\"command\":\"make deploy\"}"}`: "deny",
		`{"toolName":"bash","cwd":"/srv","toolArgs":{"command":"rm x"}}`: "deny",
		`{"toolName":"view","toolArgs":{"path":"a"}}`:                    "",
	} {
		var out strings.Builder
		err := serveHook(filepath.Join(plugin, "policy.json"), strings.NewReader(call), &out)
		if got := gjson.Get(out.String(), "permissionDecision").Str; err != nil || got != want {
			t.Errorf("%s: got %q, %v", call, &out, err)
		}
	}
}

func TestOutputTokensAloneArePartial(t *testing.T) {
	const result = `{"type":"result","exitCode":0,"usage":{"premiumRequests":1}}`
	reply, err := agenttest.Playback{Stdout: agenttest.Lines(said(agenttest.Result), result)}.Call(t, New(agent.Options{}), "")
	if want := (core.Usage{Tokens: core.Tokens{Output: 50}, TokensPartial: true, CostPartial: true}); err != nil || reply.Usage != want {
		t.Errorf("got %+v, %v", reply.Usage, err)
	}
}
