//go:build unix

package execagent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
)

func TestConformance(t *testing.T) {
	runs := func(command string) agenttest.Scene {
		return func(*testing.T, *agent.Request) agent.Agent { return New(command, agent.Options{}) }
	}
	agenttest.Conformance{
		Success:   runs("grep -q 'Do the task' && echo '" + agenttest.Result + "' && echo Bye."),
		Usage:     core.Usage{TokensPartial: true, CostPartial: true},
		Failure:   runs("echo " + agenttest.Bait + " >&2; exit 1"),
		Permanent: runs("./no-such-program"),
		Hang:      runs("echo Working.; sleep 600"),
	}.Run(t)
}

func run(t *testing.T, a *Agent, schema agent.Schema) (agent.Reply, error) {
	return agent.Run(t.Context(), a, agent.Request{
		Prompt: strings.Repeat("A long prompt.\n", 20_000), Schema: schema, Dir: t.TempDir(),
		Runner: proc.Direct{}, OnEvent: func(agent.Event) {},
	})
}

func TestResult(t *testing.T) {
	for command, want := range map[string]string{
		`echo first; echo "$1"; echo`: "true one argument",
		`true`:                        "true The command printed nothing.",
		`printf '{\n"success": false,\n"summary": "stuck"}'`: "false stuck",
		`cat; echo Echoed.`: "true Echoed.", // the schema in the prompt is no result
	} {
		reply, err := run(t, New(command, agent.Options{Args: []string{"one argument"}}), agent.Schema{})
		if err != nil || fmt.Sprint(reply.Result.Success, " ", reply.Result.Summary) != want {
			t.Errorf("%s: got %+v, %v", command, reply.Result, err)
		}
	}
}

func TestAReviewerMustAnswer(t *testing.T) {
	if reply, err := run(t, New("echo Fine.", agent.Options{}), agent.Schema{Findings: true}); err == nil {
		t.Errorf("got %+v", reply.Result)
	}
}

func TestTheCommandStaysPrivate(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "mark")
	a := New("KEY=hunter2; touch "+mark+"; exit 3", agent.Options{})

	if err := a.Check(t.Context()); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("the check ran the command")
	}
	if _, err := run(t, a, agent.Schema{}); err == nil || err.Error() != "exec exited with code 3 and produced no output" {
		t.Errorf("got %v", err)
	}
}
