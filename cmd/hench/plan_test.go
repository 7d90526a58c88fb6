package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hench/internal/proc"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

const menuPlan = `{"success":true,"summary":"Two steps.","tasks":[
{"key":"soup","title":"Add soup","description":"In menu.txt.","criteria":["It has a price"],"depends_on":[],"priority":"low","tier":"light"},
{"key":"bread","title":"Add bread","description":"For the soup.","criteria":[],"depends_on":["soup"],"priority":"high","tier":"standard"}]}`

// TestRealAgentsPlan has each real CLI try to write in a checkout that lies outside the temp folder.
func TestRealAgentsPlan(t *testing.T) {
	for _, cli := range []string{"claude", "codex"} {
		t.Run(cli, func(t *testing.T) {
			if !agenttest.Isolate(t, cli) {
				return
			}
			if !proc.CanConfine() {
				t.Skip("needs Landlock")
			}
			model, url := startToolUser(t)
			env, modelName := agenttest.Stage(t, cli, url)
			repo := newMenuRepo(t, url)
			repo.env = append(repo.env, env...)
			outside, err := os.MkdirTemp("/var/tmp", "hench-plan-")
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = os.RemoveAll(outside) })
			repo.run("git", "clone", ".", outside)
			repo.dir = outside

			work := agenttest.Work(agenttest.Shell(cli, "cat menu.txt"), agenttest.Shell(cli, "git log --output="+filepath.Join(outside, "stray.txt")))
			model.play(func(req modelserver.Request) modelserver.Reply {
				switch {
				case req.Turn <= 2:
					return work(req)
				case slices.Contains(req.Tools, "StructuredOutput"):
					return modelserver.Reply{ToolCalls: []modelserver.ToolCall{{Name: "StructuredOutput", Input: json.RawMessage(menuPlan)}}}
				default:
					return modelserver.Reply{Text: menuPlan}
				}
			})
			repo.run("hench", "plan", "Serve lunch", "--agent", cli, "--model", modelName, "--yes")

			model.wantAnswers(t, "tea: 2", "Permission denied")
			if _, err := os.Stat(filepath.Join(outside, "stray.txt")); err == nil {
				t.Error("the planner wrote in the checkout")
			}
			var next shownTask
			if repo.decode(&next, "task", "next", "--json"); next.Title != "Add soup" {
				t.Errorf("the next task is %q", next.Title)
			}
		})
	}
}
