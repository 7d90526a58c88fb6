package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/journal"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

const freeSoup = "The soup costs nothing"

// menuAuthor gives the soup away, and charges for it once it has heard the reviewer's finding.
func menuAuthor() modelserver.Script {
	written := map[string]bool{}
	return func(req modelserver.Request) modelserver.Reply {
		price := "0"
		if strings.Contains(req.Text, freeSoup) {
			price = "6"
		}
		call := agenttest.ClaudeResult(agent.Schema{}, core.Result{Success: true, Summary: "The menu has soup."})
		if !written[price] {
			written[price], call = true, agenttest.ClaudeWrite("soup.txt", "soup: "+price+"\n")
		}
		return modelserver.Reply{ToolCalls: []modelserver.ToolCall{call}, Usage: core.Tokens{Input: 100, Output: 10}}
	}
}

// menuReviewer goes by the diff that it is given.
func menuReviewer(req modelserver.Request) modelserver.Reply {
	var findings string
	if !strings.Contains(req.Text, "+soup: 6") {
		findings = `{"title":"` + freeSoup + `","location":"soup.txt:1","scenario":"An order of soup comes to 0","severity":"high","verdict":"must-fix"}`
	}
	return modelserver.Reply{
		Text:  `{"success":true,"summary":"I read the diff.","key_changes_made":[],"key_learnings":[],"findings":[` + findings + `]}`,
		Usage: core.Tokens{Input: 7, Output: 3},
	}
}

func TestRealCodexReviewsRealClaude(t *testing.T) {
	if !agenttest.Isolate(t, "codex") {
		return
	}
	if _, err := os.Stat(agenttest.Path(t, "claude")); err != nil {
		t.Skip("needs the real claude too:", err)
	}
	author, reviewer := modelserver.Start(menuAuthor()), modelserver.Start(menuReviewer)
	t.Cleanup(author.Close)
	t.Cleanup(reviewer.Close)
	repo := newMenuRepo(t, author.URL)
	repo.env = append(repo.env, reviewerEnv(t, reviewer.URL)...)
	repo.run("hench", "task", "add", "Add soup", "--criteria", "Soup has a price")

	repo.run("hench", "run", "--auto", "--gate", "sh test.sh", "--review-mode", "pair")

	repo.want("2", "git", "rev-list", "--count", "HEAD")
	repo.want("soup: 6", "git", "show", "HEAD:soup.txt")
	repo.want("", "git", "status", "--porcelain")
	var records []journal.Record
	repo.decode(&records, "status", "--json")
	var got []string
	for _, r := range slices.Backward(records) {
		if r.Review == nil {
			t.Fatalf("an attempt ended %s with no review: %s", r.Outcome, r.Error)
		}
		got = append(got, fmt.Sprintf("%s by %s: %d to fix from %s, %d tokens",
			r.Outcome, r.Vendor, r.Review.UnrepairedMustFixCount, r.Review.Vendor, r.Usage().Tokens.Total()))
	}
	want := []string{"needs-fixes by claude: 1 to fix from codex, 230 tokens", "landed by claude: 0 to fix from codex, 230 tokens"}
	if !slices.Equal(got, want) {
		t.Errorf("the attempts are %q, want %q", got, want)
	}
}

// reviewerEnv points codex at a model server, and leaves HOME to claude.
func reviewerEnv(t *testing.T, serverURL string) []string {
	home := t.TempDir()
	config := fmt.Sprintf(`model_provider = "scripted"
analytics.enabled = false
[model_providers.scripted]
name = "scripted"
base_url = %q
env_key = "CODEX_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`, serverURL+"/v1")
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(config), 0o666); err != nil {
		t.Fatal(err)
	}
	return []string{"CODEX_HOME=" + home, "CODEX_API_KEY=" + agenttest.DummyKey}
}
