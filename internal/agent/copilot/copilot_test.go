package copilot

import (
	"testing"

	"hench/internal/agent"
	"hench/internal/core"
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
	agenttest.WantCommand(t, New(agent.Options{}), agent.Request{Session: "s", Access: agent.Access{Sandbox: true, Commands: []string{"go"}}},
		"copilot "+own+" --resume=s --sandbox --allow-tool=write --allow-tool=shell(go:*)")
}

func TestOutputTokensAloneArePartial(t *testing.T) {
	const result = `{"type":"result","exitCode":0,"usage":{"premiumRequests":1}}`
	reply, err := agenttest.Playback{Stdout: agenttest.Lines(said(agenttest.Result), result)}.Call(t, New(agent.Options{}), "")
	if want := (core.Usage{Tokens: core.Tokens{Output: 50}, TokensPartial: true, CostPartial: true}); err != nil || reply.Usage != want {
		t.Errorf("got %+v, %v", reply.Usage, err)
	}
}
