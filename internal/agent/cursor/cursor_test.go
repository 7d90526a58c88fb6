package cursor

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
)

const tool = `{"type":"tool_call","subtype":"started","tool_call":{"shellToolCall":{"args":{"command":"ls"}}}}`

func said(text string) string {
	return `{"type":"assistant","message":{"content":[{"type":"text","text":` + agenttest.Quote(text) + `}]}}`
}

func TestConformance(t *testing.T) {
	a := New(agent.Options{})
	const result = `{"type":"result","subtype":"success","result":"Working.","usage":{"inputTokens":100,"outputTokens":50,"cacheReadTokens":1000}}`
	repeated := `{"type":"result","is_error":true,"result":` + agenttest.Quote(agenttest.Bait) + `}`
	agenttest.Conformance{
		Success:   agenttest.Playback{Stdout: agenttest.Lines(said("Working."), tool, said(agenttest.Result), result)}.As(a),
		Usage:     core.Usage{Tokens: agenttest.ReplyTokens(1), CostPartial: true},
		Failure:   agenttest.Playback{Stdout: agenttest.Lines(said(agenttest.Bait), repeated)}.As(a),
		Limit:     agenttest.Playback{Stdout: agenttest.Lines(tool), Stderr: "You've hit your usage limit", Err: agenttest.Exit(1)}.As(a),
		Permanent: agenttest.Playback{Stderr: "Error: Authentication required.", Err: agenttest.Exit(1)}.As(a),
		Hang:      agenttest.Playback{Stdout: agenttest.Lines(tool), Hangs: true}.As(a),
	}.Run(t)
}

func TestArguments(t *testing.T) {
	const own = "-p --output-format stream-json "
	for _, tc := range []struct {
		args []string
		req  agent.Request
		want string
	}{
		{nil, agent.Request{}, own + "--force --trust --approve-mcps"},
		{[]string{"--sandbox=enabled"}, agent.Request{}, "--sandbox=enabled " + own + "--force --trust --approve-mcps"},
		{[]string{"--yolo", "--trust"}, agent.Request{Model: "m"}, "--yolo --trust " + own + "--approve-mcps --model m"},
		{nil, agent.Request{Session: "s", Access: agent.Access{Sandbox: true, ReadOnly: true}}, own + "--trust --approve-mcps --sandbox enabled --mode ask --resume s"},
	} {
		agenttest.WantCommand(t, New(agent.Options{Path: "cursor", Args: tc.args}), tc.req, "cursor "+tc.want)
	}
}

func TestFindsItsProgram(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-ins are shell scripts")
	}
	folder := t.TempDir()
	t.Setenv("PATH", folder)
	for _, name := range []string{"agent", "cursor-agent"} {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
		if got := New(agent.Options{}).CLI.Path; got != name {
			t.Errorf("got %q, want %q", got, name)
		}
	}
}
