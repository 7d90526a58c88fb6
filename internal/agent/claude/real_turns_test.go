package claude_test

import (
	"errors"
	"strings"
	"testing"

	"hench/internal/agent"
	"hench/internal/agent/claude"
	"hench/internal/testkit/agenttest"
)

func TestRealMaxTurns(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	limited := claude.New(agent.Options{Path: agenttest.Path(t, "claude"), MaxTurns: 2})
	write := calls(agenttest.ClaudeWrite("a.txt", "a"))

	endless := newRig(t, agenttest.APIKey, write)
	reply, err := agent.Run(t.Context(), limited, endless.req)
	if _, sorted := errors.AsType[*agent.Error](err); sorted || err == nil || !strings.Contains(err.Error(), "not done at --max-turns 2") {
		t.Errorf("got %v, want an ordinary failure that names the limit", err)
	}
	wantUsage(t, reply.Usage, 2)

	justInTime := newRig(t, agenttest.APIKey, write, finishes())
	if reply, err := agent.Run(t.Context(), limited, justInTime.req); err != nil || reply.Result.Summary != "done" {
		t.Errorf("an answer in the last turn gave %+v, %v", reply, err)
	}
}
