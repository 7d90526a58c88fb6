package claude_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

// slowly outlasts the grace that a CLI has to exit after its last result.
const slowly = "sleep 4 && touch finished"

func answersEarly() modelserver.Reply {
	return calls(agenttest.ClaudeResult(agent.Schema{}, core.Result{Summary: "still waiting"}))
}

func inBackground(command string) modelserver.Reply {
	return calls(modelserver.ToolCall{Name: "Bash", Input: map[string]any{"command": command, "run_in_background": true}})
}

func TestRealWaitsForABackgroundCommand(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	r := newRig(t, agenttest.APIKey, inBackground(slowly), answersEarly(), finishes())
	r.req.Access.Open = true

	wantUsage(t, r.succeed(t).Usage, 3)
	if !r.wrote("finished") {
		t.Error("the command was cut short")
	}
}

func TestRealWaitsForASubagent(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	const errand = "Run the slow check."
	delegate := modelserver.ToolCall{Name: "Agent", Input: map[string]any{"description": "Check", "prompt": errand, "run_in_background": true}}
	server := modelserver.Start(func(req modelserver.Request) modelserver.Reply {
		replies := []modelserver.Reply{calls(delegate), answersEarly(), finishes()}
		if strings.Contains(req.Prompt, errand) {
			replies = []modelserver.Reply{calls(agenttest.ClaudeBash(slowly + "; echo ceiling $CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS")), says("It passes.")}
		}
		return replies[min(req.Turn, len(replies))-1]
	})
	t.Cleanup(server.Close)
	r := newRig(t, agenttest.APIKey)
	r.req.Env = agenttest.ClaudeEnv(t, server.URL, agenttest.APIKey)
	r.req.Access.Open = true

	wantUsage(t, r.succeed(t).Usage, 5)
	if !r.wrote("finished") {
		t.Error("the subagent was cut short")
	}
	if !strings.Contains(r.transcript.String(), "ceiling 0") {
		t.Error("the CLI would not have waited for a slower subagent")
	}
}

func TestRealKeepsItsAnswerWhenAServerOutlastsTheDeadline(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	r := newRig(t, agenttest.APIKey, inBackground("sleep 60"), finishes())
	r.req.Access.Open = true
	r.req.IdleTimeout = 8 * time.Second

	wantUsage(t, r.succeed(t).Usage, 2)
}

func TestRealAsksForAMalformedAnswerAgain(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	bad := calls(modelserver.ToolCall{Name: "StructuredOutput", Input: map[string]string{"verdict": "fine"}})
	r := newRig(t, agenttest.APIKey, calls(agenttest.ClaudeWrite("a.txt", "a")), bad, bad, bad, bad, bad, finishes())

	wantUsage(t, r.succeed(t).Usage, 7)
	if !strings.Contains(r.transcript.String(), "error_max_structured_output_retries") {
		t.Error("the CLI did not give up on the answer")
	}
	if last := r.server.Requests()[6]; last.Prompt != r.req.Prompt || !strings.Contains(last.Text, "Do no more work") {
		t.Errorf("the request for the answer came outside the session: prompt %q", last.Prompt)
	}
}

// An answer that is given while work goes on in the background is not the last, so a stop at the share must not make it so.
func TestRealStopsAtItsShareWithWorkInTheBackground(t *testing.T) {
	const errand = "Run the slow check."
	delegate := calls(modelserver.ToolCall{Name: "Agent", Input: map[string]any{"description": "Check", "prompt": errand, "run_in_background": true}})
	for name, tc := range map[string]struct {
		start   modelserver.Reply
		replies float64 // that the share pays for
	}{
		"the answer spends it":   {inBackground(slowly), 1.5},
		"the subagent spends it": {delegate, 4.5},
	} {
		t.Run(name, func(t *testing.T) {
			if !agenttest.Isolate(t, "claude") {
				return
			}
			server := modelserver.Start(func(req modelserver.Request) modelserver.Reply {
				if strings.Contains(req.Prompt, errand) {
					return calls(agenttest.ClaudeBash("sleep 1"))
				}
				return []modelserver.Reply{tc.start, answersEarly()}[min(req.Turn, 2)-1]
			})
			t.Cleanup(server.Close)
			r := newRig(t, agenttest.APIKey)
			r.req.Env = agenttest.ClaudeEnv(t, server.URL, agenttest.APIKey)
			r.req.Access.Open = true
			r.req.MaxCost = tc.replies * costPerReply

			if reply, err := r.run(t); !errors.Is(err, agent.ErrMaxCost) || reply.Session == "" {
				t.Errorf("got %+v and %v", reply.Result, err)
			}
		})
	}
}
