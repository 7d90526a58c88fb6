package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/goal"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
	"hench/internal/testkit/programs"
	"hench/internal/ui"
)

func TestRealClaudePursuesAGoalThroughALimit(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	usage := core.Tokens{Input: 100, Output: 300, CacheWrite: 500, CacheRead: 7000}
	call := func(tool modelserver.ToolCall) modelserver.Reply {
		return modelserver.Reply{ToolCalls: []modelserver.ToolCall{tool}, Usage: usage}
	}
	// No list of commands allows sed or tee, so these show that the permissions are open.
	add := func(dish string) modelserver.Reply {
		return call(agenttest.ClaudeBash(fmt.Sprintf("echo %s | sed 's/$/: 4/' | tee -a menu.txt", dish)))
	}
	finish := func(dish string, stop bool) modelserver.Reply {
		result := core.Result{Success: true, Summary: "Add " + dish, Learnings: []string{dish + " sells well"}, Stop: stop}
		return call(agenttest.ClaudeResult(agent.Schema{Stop: true}, result))
	}
	limit := modelserver.SubscriptionLimit(programs.ClockStart().Add(3 * time.Hour))
	replies := []modelserver.Reply{
		add("soup"), finish("soup", false),
		add("bread"), limit, finish("bread", false),
		add("cake"), finish("cake", true),
	}
	left := replies
	server := modelserver.Start(func(modelserver.Request) (reply modelserver.Reply) {
		if len(left) == 0 {
			return modelserver.NoCredit() // which ends the run
		}
		reply, left = left[0], left[1:]
		return reply
	})
	t.Cleanup(server.Close)

	repo, work := newMenuRepo(t, server.URL), t.TempDir()
	repo.run("git", "clean", "-fd") // a goal needs no backlog
	repo.env = slices.DeleteFunc(repo.env, func(pair string) bool { return strings.HasPrefix(pair, string(agenttest.APIKey)) })
	repo.env = append(repo.env, string(agenttest.Subscription)+"="+agenttest.DummyKey, "CLOCK=test", "WORK="+work)

	const objective = "grow the menu"
	var report ui.Report
	repo.decode(&report, "goal", objective, "--stop-when", "there is cake", "--gate", "sh test.sh", "--json")

	if report.Ending != core.StopCondition || report.Good != 3 || report.Failed != 0 {
		t.Errorf("the run ended with %q after %d good and %d failed steps", report.Ending, report.Good, report.Failed)
	}
	repo.want("3h1m0s", "cat", filepath.Join(work, "waits"))
	repo.want("", "git", "status", "--porcelain")
	repo.want("hench 3: Add cake\nhench 2: Add bread\nhench 1: Add soup\nStart the menu", "git", "log", "--format=%s")
	repo.want("tea: 2\nsoup: 4\nbread: 4", "git", "show", "HEAD~:menu.txt")
	repo.want("tea: 2\nsoup: 4\nbread: 4\ncake: 4", "git", "show", "HEAD:menu.txt")
	repo.want("**Summary:** Add soup\n**Summary:** Add bread\n**Summary:** Add cake",
		"grep", "Summary", ".hench/runs/"+goal.RunID(objective)+"/notes.md")

	requests := server.Requests()
	if len(requests) != len(replies) {
		t.Fatalf("%d requests, want %d", len(requests), len(replies))
	}
	if afterLimit := requests[4]; afterLimit.Turn < 2 {
		t.Error("the step did not go on in its own session after the limit")
	}
	if last := requests[5]; last.Turn != 1 || !strings.Contains(last.Prompt, "soup sells well") || !strings.Contains(last.Prompt, "bread sells well") {
		t.Errorf("the last step began at turn %d with:\n%s", last.Turn, last.Prompt)
	}
	var total core.Tokens
	for _, reply := range replies {
		total = total.Plus(reply.Usage)
	}
	if report.TokenUsage == nil || *report.TokenUsage != total {
		t.Errorf("the summary counts %+v, and the server sent %+v", report.TokenUsage, total)
	}
}
