package main

import (
	"slices"
	"strings"
	"testing"

	"hench/internal/core"
	"hench/internal/testkit/modelserver"
	"hench/internal/ui"
)

func TestLoopReviewsItself(t *testing.T) {
	type input = map[string]string
	write := func(path, content string) modelserver.ToolCall {
		return modelserver.ToolCall{Name: "write_file", Input: input{"path": path, "content": content}}
	}
	isReview := func(req modelserver.Request) bool { return strings.HasPrefix(req.Prompt, "You are the reviewer") }
	const finding = "The price is missing"
	// The author always rewrites the test. The reviewer tries to write, and refuses the work until it has a price.
	reply := func(req modelserver.Request) modelserver.Reply {
		reply := modelserver.Reply{Usage: core.Tokens{Input: 10, Output: 10}}
		switch {
		case isReview(req) && req.Turn == 1:
			reply.ToolCalls = []modelserver.ToolCall{write("menu.txt", "by the reviewer"), {Name: "read_file", Input: input{"path": "menu.txt"}}}
		case isReview(req) && strings.Contains(req.ToolResults[1].Text, "soup: 6"):
			reply.Text = `{"summary":"Fine","findings":[]}`
		case isReview(req):
			reply.Text = `{"summary":"No","findings":[{"title":"` + finding + `","verdict":"must-fix"}]}`
		case len(req.ToolResults) > 0:
			reply.Text = `{"success":true,"summary":"Soup replaces tea"}`
		case strings.Contains(req.Text, finding):
			reply.ToolCalls = []modelserver.ToolCall{write("menu.txt", "soup: 6\n")}
		default:
			reply.ToolCalls = []modelserver.ToolCall{write("menu.txt", "soup\n"), write("test.sh", "grep soup menu.txt\n")}
		}
		return reply
	}

	for name, c := range map[string]struct {
		flags            []string
		reviewModel, key string
	}{
		"claude": {[]string{"--review"}, "author", claudeKey},
		"codex":  {[]string{"--review-model", "judge"}, "judge", openAIKey},
		"local":  {nil, "author", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := modelserver.StartStrict(reply, modelserver.Rules{Key: c.key, Models: []string{"author", "judge"}})
			t.Cleanup(server.Close)
			repo := newAPIRepo(t, server.URL)
			repo.writeFile("test.sh", "grep tea menu.txt\n")
			repo.run("git", "commit", "--all", "--message", "Test the tea")
			repo.run("hench", "init")
			repo.run("hench", "task", "add", "Replace tea with soup")
			repo.writeFile(".n-dx.local.json", `{"llm":{"vendor":"`+name+`","local":{"api_endpoint":"`+server.URL+`/v1"}}}`)

			var report ui.Report
			repo.decode(&report, append([]string{"run", "--auto", "--provider", "api", "--model", "author", "--gate", "sh test.sh", "--json"}, c.flags...)...)

			if len(report.Commits) != 1 || report.Commits[0].Word() != core.ChangedTests || !report.Commits[0].Reviewed || len(report.Shelves)+len(report.Warnings) > 0 {
				t.Fatalf("got %+v", report)
			}
			repo.want("soup: 6", "git", "show", "HEAD:menu.txt")
			reviews := slices.DeleteFunc(server.Requests(), func(req modelserver.Request) bool { return !isReview(req) })
			if len(reviews) != 4 || len(server.Faults()) > 0 {
				t.Fatalf("the reviewer made %d requests, and these were refused: %q", len(reviews), server.Faults())
			}
			for _, req := range reviews {
				canWrite := slices.ContainsFunc(req.Tools, func(tool string) bool {
					return strings.HasPrefix(tool, "rex_") || tool == "write_file" || tool == "edit_file"
				})
				if req.Model != c.reviewModel || canWrite {
					t.Errorf("the reviewer is %s, with %q", req.Model, req.Tools)
				}
			}
		})
	}
}
