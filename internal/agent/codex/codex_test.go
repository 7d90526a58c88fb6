package codex

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
)

const (
	begin   = `{"type":"thread.started","thread_id":"t"}`
	command = `{"type":"item.started","item":{"type":"command_execution","command":"ls"}}`
	retry   = `{"type":"error","message":"Reconnecting... 1/5 (unexpected status 529)"}`
)

func said(text string) string {
	return `{"type":"item.completed","item":{"type":"agent_message","text":` + agenttest.Quote(text) + `}}`
}

func failed(text string) string { return `{"type":"turn.failed","error":{"message":"` + text + `"}}` }

func completed(requests int) string {
	return fmt.Sprintf(`{"type":"turn.completed","usage":{"input_tokens":%d,"cached_input_tokens":%d,"output_tokens":%d}}`,
		1100*requests, 1000*requests, 50*requests)
}

func TestConformance(t *testing.T) {
	a := New(agent.Options{Now: func() time.Time { return time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC) }})
	prints := func(err error, lines ...string) agenttest.Scene {
		return agenttest.Playback{Stdout: agenttest.Lines(lines...), Err: err}.As(a)
	}
	agenttest.Conformance{
		Success:   prints(nil, begin, retry, command, said(agenttest.Result), completed(2)),
		Usage:     core.Usage{Tokens: agenttest.ReplyTokens(2), CostPartial: true},
		Failure:   prints(agenttest.Exit(1), begin, retry, said(agenttest.Bait)),
		Limit:     prints(agenttest.Exit(1), begin, failed("You’ve hit your usage limit. Upgrade or try again at 10:36 AM.")),
		Reset:     time.Date(2027, 1, 2, 10, 36, 0, 0, time.UTC),
		Permanent: prints(agenttest.Exit(1), begin, failed("unexpected status 401 Unauthorized: no")),
		Hang:      agenttest.Playback{Stdout: agenttest.Lines(begin, command), Hangs: true}.As(a),
	}.Run(t)
}

func TestArguments(t *testing.T) {
	const own = "--json --output-schema output-schema.json "
	sandboxed := agent.Access{Sandbox: true, Writable: []string{"/cache", os.DevNull}} // a file is left out
	for _, tc := range []struct {
		args []string
		req  agent.Request
		want string
	}{
		{nil, agent.Request{}, own + bypass + " --color never -"},
		{[]string{"-m", "old", "-s", "read-only"}, agent.Request{Model: "new", Session: "t"}, "-s read-only " + own + "--color never --model new resume t -"},
		{nil, agent.Request{Access: sandboxed}, own + "-s workspace-write -c sandbox_workspace_write.network_access=true --add-dir /cache --color never -"},
		{nil, agent.Request{Access: agent.Access{Sandbox: true, ReadOnly: true}}, own + "-s read-only --color never -"},
	} {
		agenttest.WantCommand(t, New(agent.Options{Args: tc.args}), tc.req, "codex exec "+tc.want)
	}
}

func TestResumedCallsCountOnlyThemselves(t *testing.T) {
	var session string
	for i, step := range []struct {
		end  string
		want int64
	}{
		{completed(2), 2},
		{failed("last status: 429"), 0},
		{completed(5), 3},
		{completed(1), 1}, // a figure that shrank is not the thread's
	} {
		reply, _ := agenttest.Playback{Stdout: agenttest.Lines(begin, step.end)}.Call(t, New(agent.Options{}), session)
		if session = reply.Session; reply.Usage.Tokens != agenttest.ReplyTokens(step.want) {
			t.Errorf("call %d used %+v, want that of %d requests", i+1, reply.Usage, step.want)
		}
	}
}

func TestCallsWithNoClosingEventCountFromTheRollout(t *testing.T) {
	t.Setenv("CODEX_HOME", t.TempDir())
	folder := filepath.Join(home(), "sessions/2027/01/02")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	records, session := `{"type":"turn_context","payload":{"model":"gpt-test"}}`+"\n", ""
	for _, requests := range []int{2, 4} { // the second call resumes, and finds the first one's records too
		records += fmt.Sprintf(`{"payload":{"type":"token_count","info":{"total_token_usage":%s}}}`+"\n", gjson.Get(completed(requests), "usage").Raw)
		if err := os.WriteFile(filepath.Join(folder, "rollout-then-t.jsonl"), []byte(records+`{"half`), 0o600); err != nil {
			t.Fatal(err)
		}
		reply, _ := agenttest.Playback{Stdout: agenttest.Lines(begin, command, failed("no"))}.Call(t, New(agent.Options{}), session)
		if session = reply.Session; reply.Usage.Tokens != agenttest.ReplyTokens(2) || reply.Model != "gpt-test" {
			t.Errorf("after %d requests in the thread, got %+v", requests, reply)
		}
	}
}

func TestTimeLostInRetriesIsTransient(t *testing.T) {
	_, err := agenttest.Playback{Stdout: agenttest.Lines(begin, retry), Err: proc.ErrIdle}.Call(t, New(agent.Options{}), "")
	if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != agent.Transient {
		t.Errorf("got %#v", err)
	}
}
