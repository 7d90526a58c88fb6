package gemini

import (
	"errors"
	"runtime"
	"testing"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
)

const (
	begin  = `{"type":"init","session_id":"s"}`
	tool   = `{"type":"tool_use","tool_name":"read_file","parameters":{"file_path":"a"}}`
	failed = `{"type":"result","status":"error","error":{"message":"[API Error: no]"}}`
)

func said(text string) string {
	return `{"type":"message","role":"assistant","delta":true,"content":` + agenttest.Quote(text) + `}`
}

func TestConformance(t *testing.T) {
	a := New(agent.Options{})
	prints := func(err error, lines ...string) agenttest.Scene {
		return agenttest.Playback{Stdout: agenttest.Lines(lines...), Stderr: "Error executing tool: " + agenttest.Bait, Err: err}.As(a)
	}
	// The total holds 30 tokens of thought.
	const result = `{"type":"result","status":"success","stats":{"total_tokens":1150,"input_tokens":1100,"output_tokens":20,"cached":1000,"input":100}}`
	agenttest.Conformance{
		Success:   prints(nil, begin, said("Looking."), tool, said(agenttest.Result[:20]), said(agenttest.Result[20:]), result),
		Usage:     core.Usage{Tokens: agenttest.ReplyTokens(1), CostPartial: true},
		Failure:   prints(agenttest.Exit(1), begin, said(agenttest.Bait), tool),
		Limit:     prints(agenttest.Exit(429%256), begin, failed),
		Permanent: prints(agenttest.Exit(401%256), begin, failed),
		Hang:      agenttest.Playback{Stdout: agenttest.Lines(begin, tool), Hangs: true}.As(a),
	}.Run(t)
}

func TestArguments(t *testing.T) {
	t.Setenv("GEMINI_CLI_HOME", t.TempDir())
	const own = "--output-format stream-json --skip-trust"
	limited := agent.Request{Access: agent.Access{Commands: []string{"go"}}}
	agenttest.WantCommand(t, New(agent.Options{}), limited, "gemini "+own+" --approval-mode auto_edit --policy hench.toml --policy policies")
	agenttest.WantCommand(t, New(agent.Options{Args: []string{"-y"}}), limited, "gemini -y "+own)
	sandbox := map[string]string{"darwin": " --sandbox"}[runtime.GOOS]
	agenttest.WantCommand(t, New(agent.Options{}), agent.Request{Session: "s", Access: agent.Access{Open: true, Sandbox: true}},
		"gemini "+own+" --resume s"+sandbox+" --approval-mode yolo")
}

func TestNoLoginIsPermanent(t *testing.T) {
	_, err := agenttest.Playback{Stderr: "Please set an Auth method", Err: agenttest.Exit(exitNoLogin)}.Call(t, New(agent.Options{}), "s")
	if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != agent.Permanent {
		t.Errorf("got %#v", err)
	}
}
