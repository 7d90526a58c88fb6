package codex

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

func TestRealSortsRefusals(t *testing.T) {
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	outOfCredits := func(usedPercent string) modelserver.Reply {
		reply := modelserver.SubscriptionLimit(reset)
		reply.Header = http.Header{
			"X-Codex-Rate-Limit-Reached-Type": {"workspace_member_credits_depleted"},
			"X-Codex-Primary-Used-Percent":    {usedPercent},
			"X-Codex-Primary-Window-Minutes":  {"300"},
			"X-Codex-Primary-Reset-At":        {strconv.FormatInt(reset.Unix(), 10)},
		}
		return reply
	}
	for _, tc := range []struct {
		name  string
		reply modelserver.Reply
		class agent.Class
		want  string
		reset time.Time
	}{
		{"credits and a spent window", outOfCredits("100"), agent.Limit, "out of credits", reset},
		{"credits alone", outOfCredits("20"), agent.Permanent, "Add credit to", time.Time{}},
		{"quota", modelserver.NoCredit(), agent.Permanent, "Add credit to", time.Time{}},
		{"old version", modelserver.Fail(400, "This model requires a newer version of Codex."), agent.Permanent, "Update the agent", time.Time{}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if !agenttest.Isolate(t, "codex") {
				return
			}
			server := modelserver.Start(func(modelserver.Request) modelserver.Reply { return tc.reply })
			t.Cleanup(server.Close)
			env, model := agenttest.Stage(t, "codex", server.URL)
			for _, pair := range env {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv(name, value)
			}

			_, err := agent.Run(t.Context(), New(agent.Options{Args: []string{"--skip-git-repo-check"}}), agent.Request{
				Prompt: "Do the task.", Dir: t.TempDir(), Model: model, Runner: proc.Direct{}, Timeout: time.Minute, OnEvent: func(agent.Event) {},
			})

			if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != tc.class || !strings.Contains(e.Error(), tc.want) || !e.Reset.Equal(tc.reset) {
				t.Errorf("got %#v, want class %d, %q and a reset at %v", err, tc.class, tc.want, tc.reset)
			}
		})
	}
}
