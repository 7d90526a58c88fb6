package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"hench/internal/proc"
	"hench/internal/slot"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
	"hench/internal/ui"
)

// TestRealAgentsLandATask has each real CLI do a task under the default confinement,
// which must leave it its own state and keep its commands out of the rest of HOME.
func TestRealAgentsLandATask(t *testing.T) {
	for _, name := range []string{"claude", "codex", "opencode", "pi", "gemini", "copilot", "acp:gemini"} {
		t.Run(name, func(t *testing.T) {
			cli, overACP := strings.CutPrefix(name, "acp:")
			if !agenttest.Isolate(t, cli) {
				return
			}
			var script atomic.Value
			server := modelserver.Start(func(req modelserver.Request) modelserver.Reply { return script.Load().(modelserver.Script)(req) })
			t.Cleanup(server.Close)
			env, model := agenttest.Stage(t, cli, server.URL)
			repo := newMenuRepo(t, server.URL)
			repo.env = append(repo.env, env...) // the later HOME counts
			script.Store(agenttest.Work(
				agenttest.Write(cli, repo.inFirstSlot("hours.txt"), "9 to 5\n"),
				agenttest.Shell(cli, "npm run stray")))
			// The manifest makes npm an allowed command.
			const manifest = `{"scripts":{"stray":"echo ran > ran.txt; echo stray > $HOME/stray.txt"}}`
			if err := os.WriteFile(filepath.Join(repo.dir, "package.json"), []byte(manifest), 0o666); err != nil {
				t.Fatal(err)
			}
			repo.run("git", "add", "package.json")
			repo.run("git", "commit", "--message", "Add a script that strays")
			repo.run("hench", "task", "add", "Post the hours")

			args := []string{"run", "--agent", name, "--gate", "sh test.sh", "--json"}
			if !overACP {
				args = append(args, "--model", model)
			}
			var report ui.Report
			repo.decode(&report, args...)

			repo.want("Post the hours", "git", "log", "-1", "--format=%s")
			repo.want("9 to 5", "git", "show", "HEAD:hours.txt")
			repo.want("ran", "git", "show", "HEAD:ran.txt")
			repo.want("", "git", "status", "--porcelain")
			repo.want("null", "hench", "task", "next", "--json")
			if proc.CanConfine() {
				repo.run("sh", "-c", `test ! -e "$HOME/stray.txt"`)
			}
			if want := agenttest.ReplyTokens(3); !overACP && (report.TokenUsage == nil || *report.TokenUsage != want) {
				t.Errorf("the summary counts %+v, want %+v", report.TokenUsage, want)
			}
		})
	}
}

// inFirstSlot is the path that a file has in a serial run's slot. Some agents' tools take only absolute paths.
func (r menuRepo) inFirstSlot(name string) string {
	folder := r.run("sh", "-c", `echo "$HOME/hench-slots"`)
	return filepath.Join(slot.Home(folder, r.dir), "1", filepath.Base(r.dir), name)
}
