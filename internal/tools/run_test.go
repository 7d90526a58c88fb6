package tools

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"hench/internal/proc"
)

func TestRunCommand(t *testing.T) {
	p := newProject(t)
	exactly(t, p.do("run_command", input{"command": "cat a.txt | sort; echo 'a; b' >&2", "cwd": "sub"}), "alpha\na; b\n")
	exactly(t, p.do("run_command", input{"command": "cd sub && echo hi > ../made"}), "(no output)")
	p.holds(t, "made", "hi\n")
	expect(t, p.do("run_command", input{"command": "echo why; exit 3"}), "[ERROR]", "exited with code 3", "why")
	expect(t, p.do("run_command", input{"command": "echo 'open"}), "[ERROR]", "not valid")
	expect(t, p.do("run_command", input{"command": "echo x > prd.json", "cwd": ".rex"}), "[GUARD]")
	expect(t, p.do("run_command", input{"command": "echo early; sleep 600", "timeout": 50}), "[ERROR]", "stopped after 50ms")
}

func TestDenied(t *testing.T) {
	p := newProject(t)
	for range 2 {
		expect(t, p.do("run_command", input{"command": "echo x > main.go; unlisted"}), "[GUARD]", `"unlisted"`, "hench.guard.allowedCommands")
	}
	expect(t, p.do("git", input{"subcommand": "difftool", "args": "-y"}), "[GUARD]", `"git difftool"`, "hench.guard.allowedGitSubcommands")
	expect(t, p.do("run_command", input{"command": "echo > .rex/x"}), "[GUARD]")
	p.holds(t, "main.go", "package main\n")
	if got := p.Denied(); !slices.Equal(got, []string{"echo x > main.go; unlisted", "git difftool -y"}) {
		t.Errorf("got %q", got)
	}
}

type runnerFunc func(proc.Command) error

func (f runnerFunc) Run(_ context.Context, cmd proc.Command) error { return f(cmd) }

func TestTimeoutCannotExceedTheGuards(t *testing.T) {
	var got time.Duration
	p := newProject(t, func(c *Config) {
		c.Runner = runnerFunc(func(cmd proc.Command) error { got = cmd.Timeout; return proc.ErrTimeout })
	})
	for _, asked := range []int{0, 3_600_000} {
		expect(t, p.do("run_command", input{"command": "ls", "timeout": asked}), "[GUARD]", "hench.guard.commandTimeout")
		if got != time.Minute {
			t.Errorf("asked for %d ms and got %v", asked, got)
		}
	}
}

func TestKeysStayOutOfCommands(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN", "MY_KEY", "PLAIN"} {
		t.Setenv(name, "set")
	}
	p := newProject(t, func(c *Config) { c.HideEnv, c.Env = []string{"MY_KEY"}, []string{"ADDED=yes", "X_API_KEY=set"} })
	exactly(t, p.do("run_command", input{"command": "echo $OPENAI_API_KEY$ANTHROPIC_AUTH_TOKEN$MY_KEY$X_API_KEY/$PLAIN/$ADDED"}), "/set/yes\n")
}

func TestLongOutputIsCutInTheMiddle(t *testing.T) {
	p := newProject(t)
	p.put(t, "long", strings.Repeat("x", 1_000_000))
	out := p.do("run_command", input{"command": "echo start; cat long; echo end"})
	expect(t, out, "start\nx", "x[... 970010 bytes cut from the middle ...]x", "xend\n")
}

func TestClipperIsBounded(t *testing.T) {
	c := clipper{limit: 100}
	for range 10_000 {
		_, _ = c.Write([]byte("0123456"))
	}
	if size := cap(c.head) + cap(c.tail); size > 1000 {
		t.Errorf("it holds %d bytes", size)
	}
}

func TestGitTool(t *testing.T) {
	p := newProject(t, func(c *Config) {
		c.Env = []string{"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com"}
	})
	expect(t, p.do("git", input{"subcommand": "add main.go"}), "")
	expect(t, p.do("git", input{"subcommand": "commit", "args": `-m 'Cost $5; a > b' -m "it's \"done\""`}), "")
	exactly(t, p.do("git", input{"subcommand": "log", "args": "--format=%B HEAD@{0} -- *.go"}), "Cost $5; a > b\n\nit's \"done\"\n\n")
	for _, args := range []string{"; echo x", "\necho x; y", "> f", "| cat", "$(echo x)", "`echo x`", `"$HOME"`, "<(ls)", "'open"} {
		expect(t, p.do("git", input{"subcommand": "status", "args": args}), "[GUARD]", "no shell")
	}
	expect(t, p.do("git", input{"subcommand": "-c", "args": "core.pager=cat push"}), "[GUARD]", `"git push"`)
	expect(t, p.do("git", input{"subcommand": "diff", "args": "--output=.rex/f"}), "[GUARD]", "protected")
	expect(t, p.do("git", input{"subcommand": "rm", "args": "-r .rex"}), "[GUARD]", "protected")
}
