//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/forge"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/forgetest"
	"hench/internal/testkit/giteaserver"
	"hench/internal/testkit/modelserver"
)

// dishModel writes a file for each dish, and another for a failed check or a comment.
type dishModel struct {
	mu      sync.Mutex
	briefs  []string // what each conversation was about
	onSalad func()   // called once, while the agent waits for its reply
}

var dishTask = regexp.MustCompile(`Your task: Add (\w+)`)

func (m *dishModel) reply(req modelserver.Request) modelserver.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	var about string
	switch task := dishTask.FindStringSubmatch(req.Prompt); {
	case task != nil:
		about = task[1]
	case strings.Contains(req.Prompt, "the cake has no price"):
		about = "price"
	case strings.Contains(req.Prompt, "Name the leaves"):
		about = "leaves"
	}
	if req.Turn > 1 {
		return modelserver.Reply{ToolCalls: []modelserver.ToolCall{agenttest.ClaudeResult(agent.Schema{}, core.Result{Success: true, Summary: "Wrote " + about + "."})}}
	}
	m.briefs = append(m.briefs, about)
	if about == "salad" && m.onSalad != nil {
		m.onSalad()
		m.onSalad = nil
	}
	return modelserver.Reply{ToolCalls: []modelserver.ToolCall{agenttest.ClaudeWrite(about+".txt", about+"\n")}}
}

func TestRealClaudeTakesIssuesToMergedPullRequests(t *testing.T) {
	giteaserver.Require(t)
	if !agenttest.Isolate(t, "claude") {
		return
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var model dishModel
	server := modelserver.Start(model.reply)
	t.Cleanup(server.Close)
	site := giteaserver.NewSite(t)
	repo := newMenuRepo(t, server.URL)
	repo.env = append(repo.env, "GITEA_TOKEN="+site.Options(forgetest.Developer).Token)
	repo.run("git", "config", "credential.helper", `!f() { echo username=developer; echo "password=$GITEA_TOKEN"; }; f`)
	repo.run("git", "remote", "add", "origin", site.CloneURL())
	repo.run("git", "push", "origin", "HEAD:refs/heads/main")
	check(site.Protect("main", "ci"))
	dishes := []string{"soup", "croutons", "cake", "salad", "bread"}
	for _, dish := range dishes {
		number, err := site.OpenIssue(forgetest.Owner, forge.Text{Title: "Add " + dish})
		check(err)
		check(site.Label(forgetest.Owner, number, "hench"))
	}
	check(site.Block(2, 1))
	night := []string{"hench", "run", "--issues", "--gate", "sh test.sh"}

	killed := exec.Command(night[0], night[1:]...)
	killed.Dir, killed.Env = repo.dir, repo.env
	model.mu.Lock()
	model.onSalad = func() { _ = killed.Process.Kill() }
	check(killed.Start())
	model.mu.Unlock()
	if err := killed.Wait(); killed.ProcessState.Exited() {
		t.Fatalf("the first run ended by itself: %v", err)
	}
	repo.run(night...)

	pulls, err := site.Pulls()
	check(err)
	if len(pulls) != len(dishes) || pulls[1].Base != pulls[0].Branch {
		t.Fatalf("want five pull requests, with the second on the first: %+v", pulls)
	}
	check(site.SetCheck(pulls[2].Head, forge.Check{Name: "ci", State: forge.Failed, Description: "the cake has no price"}, ""))
	check(site.Review(forgetest.Reviewer, pulls[3].Number, forgetest.Review{Lines: []forgetest.LineComment{{Path: "salad.txt", Line: 1, Body: "Name the leaves"}}}))
	merge := func(number int) {
		t.Helper()
		pull, err := site.Thread(number)
		check(err)
		check(site.SetCheck(pull.Head, forge.Check{Name: "ci", State: forge.Passed}, ""))
		check(site.Merge(forgetest.Reviewer, number, forgetest.MergeOptions{Squash: true, DeleteBranch: true}))
	}
	merge(pulls[0].Number)
	repo.run(night...)
	for _, pull := range pulls[1:] {
		merge(pull.Number)
	}
	repo.run(night...)

	repo.run("git", "fetch", "origin")
	repo.want(".hench\nbread.txt\ncake.txt\ncroutons.txt\nleaves.txt\nmenu.txt\nprice.txt\nsalad.txt\nsoup.txt\ntest.sh", "git", "ls-tree", "--name-only", "origin/main")
	repo.want("", "git", "ls-remote", "origin", "refs/hench/*")
	repo.want("1", "git", "rev-list", "--count", "HEAD")
	for i := range dishes {
		issue, err := site.Thread(i + 1)
		check(err)
		if issue.State != forge.Closed {
			t.Errorf("issue %d is %s", i+1, issue.State)
		}
	}
	model.mu.Lock()
	defer model.mu.Unlock()
	if got, want := fmt.Sprint(model.briefs), "[soup croutons cake salad salad bread price leaves]"; got != want {
		t.Errorf("the agent was called for %s, want %s", got, want)
	}
}
