package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
	"hench/internal/ui"
)

// unlistedModel is in neither hench's table nor Claude Code's, which prices it as its default model: replyTokens come to a dollar.
const (
	unlistedModel = "unlisted-9"
	replyTokens   = 50_000
)

// cappedRun is a backlog for the real Claude Code, with a count of the replies that the model has given.
type cappedRun struct {
	menuRepo
	mu      sync.Mutex
	replies int
}

// newCappedRun has next choose the model's tool call.
func newCappedRun(t *testing.T, tasks int, next func(modelserver.Request) modelserver.ToolCall) *cappedRun {
	r := &cappedRun{}
	server := modelserver.Start(func(req modelserver.Request) modelserver.Reply {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.replies++
		return modelserver.Reply{ToolCalls: []modelserver.ToolCall{next(req)}, Usage: core.Tokens{Output: replyTokens}}
	})
	t.Cleanup(server.Close)
	r.menuRepo = newMenuRepo(t, server.URL)
	for i := range tasks {
		r.run("hench", "task", "add", fmt.Sprint("Add dish", i))
	}
	return r
}

// work runs the backlog, and returns its report and the number of replies.
func (r *cappedRun) work(args ...string) (report ui.Report, replies float64) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "hench", append([]string{"run", "--loop", "--gate", "true", "--json"}, args...)...)
	cmd.Dir = r.dir
	cmd.Env = r.env
	out, _ := cmd.Output() // the report has the exit code
	if err := json.Unmarshal(out, &report); err != nil || report.CostUSD == nil {
		r.t.Fatalf("no report with a cost: %v\n%s", err, out)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.t.Logf("%d replies; the bill is $%.2f, partial: %t; %s", r.replies, *report.CostUSD, report.UsagePartial, report.Reason)
	return report, float64(r.replies)
}

func keepWriting(req modelserver.Request) modelserver.ToolCall {
	return agenttest.ClaudeWrite(fmt.Sprint("draft", req.Turn, ".txt"), "more\n")
}

func isReview(req modelserver.Request) bool { return !slices.Contains(req.Tools, "Write") }

func passReview() modelserver.ToolCall {
	return modelserver.ToolCall{Name: "StructuredOutput", Input: json.RawMessage(`{"success":true,"summary":"Fine.","key_changes_made":[],"key_learnings":[],"findings":[]}`)}
}

func delegate(req modelserver.Request) modelserver.ToolCall {
	const prompt = "Draft the dish for the chef"
	if strings.Contains(req.Prompt, prompt) {
		return keepWriting(req)
	}
	return modelserver.ToolCall{Name: "Agent", Input: map[string]any{"description": "Draft", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": false}}
}

func TestRealClaudesStayWithinTheCostCap(t *testing.T) {
	const limit, slots = 20, 4
	for name, c := range map[string]struct {
		model string
		next  func(modelserver.Request) modelserver.ToolCall
	}{
		"unlisted":  {unlistedModel, keepWriting},
		"listed":    {"claude-opus-5-5", keepWriting},
		"subagents": {"claude-opus-5-5", delegate},
	} {
		t.Run(name, func(t *testing.T) {
			if !agenttest.Isolate(t, "claude") {
				return
			}
			report, dollars := newCappedRun(t, slots, c.next).work("--parallel", fmt.Sprint(slots), "--max-cost", fmt.Sprint(limit), "--model", c.model)

			if dollars < limit || dollars > limit+slots || report.Ending != core.CostCap || report.ExitCode != 0 || report.Failed > 0 {
				t.Errorf("spent $%v, and ended with %+v", dollars, report)
			}
			unbilled := math.Round(dollars - *report.CostUSD)
			if unbilled < 0 || unbilled > slots || unbilled > 0 && !report.UsagePartial {
				t.Errorf("spent $%v, and the bill is $%v", dollars, *report.CostUSD)
			}
			warned := slices.ContainsFunc(report.Warnings, func(text string) bool { return strings.Contains(text, c.model+" is a guess") })
			if warned != (c.model == unlistedModel) {
				t.Errorf("the warnings are %q", report.Warnings)
			}
		})
	}
}

func TestRealClaudeGoesOnWithANewShare(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	// The work takes 12 replies and its review 6, and a share is at most half of what is left. Each step is chosen by what its own session has done.
	steps := func(req modelserver.Request) int {
		return strings.Count(req.Body, `"type":"tool_use"`)
	}
	run := newCappedRun(t, 1, func(req modelserver.Request) modelserver.ToolCall {
		reviewing := isReview(req)
		switch {
		case reviewing && steps(req) < 5:
			return modelserver.ToolCall{Name: "Read", Input: map[string]string{"file_path": "menu.txt"}}
		case reviewing:
			return passReview()
		case steps(req) < 11:
			return keepWriting(req)
		default:
			return agenttest.ClaudeResult(agent.Schema{}, core.Result{Success: true, Summary: "Done."})
		}
	})
	report, dollars := run.work("--parallel", "4", "--max-cost", "21", "--model", unlistedModel, "--review")
	if len(report.Commits) != 1 || math.Abs(dollars-*report.CostUSD) > 1e-6 || report.UsagePartial {
		t.Errorf("spent $%v, and ended with %+v", dollars, report)
	}
}

func TestRealClaudeIsBilledWhenTheTokenCapCutsItShort(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	run := newCappedRun(t, 1, func(modelserver.Request) modelserver.ToolCall { return agenttest.ClaudeBash("sleep 0.5") })
	report, replies := run.work("--max-tokens", fmt.Sprint(3*replyTokens), "--model", unlistedModel, "--attempt-timeout", "20s")
	if report.Ending != core.TokenCap || replies > 4 || *report.CostUSD < 2 || *report.CostUSD > replies || !report.UsagePartial {
		t.Errorf("%v replies, and the run ended with %+v", replies, report)
	}
}

func TestRealClaudeKeepsItsOwnModel(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	const own = "claude-haiku-4-5"
	run := newCappedRun(t, 1, func(req modelserver.Request) modelserver.ToolCall {
		if req.Model != own {
			t.Errorf("the model is %s", req.Model)
		}
		switch {
		case isReview(req):
			return passReview()
		case req.Turn == 1:
			return keepWriting(req)
		default:
			return agenttest.ClaudeResult(agent.Schema{}, core.Result{Success: true, Summary: "Done."})
		}
	})
	run.run("sh", "-c", `mkdir -p ~/.claude && echo '{"model": "`+own+`"}' > ~/.claude/settings.json`)
	if report, replies := run.work("--review"); len(report.Commits) != 1 || replies != 3 {
		t.Errorf("%v replies, and the run ended with %+v", replies, report)
	}
}

func TestRealClaudeLandsWorkWhoseAnswerReachesTheCap(t *testing.T) {
	if !agenttest.Isolate(t, "claude") {
		return
	}
	run := newCappedRun(t, 1, func(req modelserver.Request) modelserver.ToolCall {
		if req.Turn == 1 {
			return keepWriting(req)
		}
		return agenttest.ClaudeResult(agent.Schema{}, core.Result{Success: true, Summary: "Done."})
	})
	if report, replies := run.work("--max-cost", "1.5", "--model", unlistedModel); len(report.Commits) != 1 || replies != 2 {
		t.Errorf("%v replies, and the run ended with %+v", replies, report)
	}
}
