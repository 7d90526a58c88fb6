package agenttest

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hench/internal/agent"
	"hench/internal/proc"
)

// Playback is a proc.Runner that stands in for any program.
type Playback struct {
	Stdout, Stderr string
	Err            error // how it ends
	Hangs          bool  // it ends only with its context
}

// Exit is the error of a program that exits with code.
func Exit(code int) error { return &proc.ExitError{Code: code} }

// Run implements proc.Runner.
func (p Playback) Run(ctx context.Context, cmd proc.Command) error {
	_, _ = io.WriteString(cmd.Stdout, p.Stdout)
	_, _ = io.WriteString(cmd.Stderr, p.Stderr)
	if p.Hangs {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	return p.Err
}

// Call makes one call of a, with p in place of its program.
func (p Playback) Call(t *testing.T, a agent.Agent, session string) (agent.Reply, error) {
	return a.Call(t.Context(), agent.Request{Runner: p, Session: session, OnEvent: func(agent.Event) {}})
}

// As returns the scene in which p stands in for the program of a.
func (p Playback) As(a agent.Agent) Scene {
	return func(_ *testing.T, req *agent.Request) agent.Agent {
		req.Runner = p
		return a
	}
}

// runnerFunc is a proc.Runner.
type runnerFunc func(proc.Command)

func (f runnerFunc) Run(_ context.Context, cmd proc.Command) error {
	f(cmd)
	return nil
}

// WantCommand checks the command line with which a starts its program for req, joined by spaces.
// A file in the temp folder is spelt as its name alone.
func WantCommand(t *testing.T, a agent.Agent, req agent.Request, want string) {
	t.Helper()
	var args []string
	req.Runner = runnerFunc(func(cmd proc.Command) { args = cmd.Args })
	if _, err := a.Call(t.Context(), req); err != nil {
		t.Fatal(err)
	}
	for i, arg := range args {
		if strings.HasPrefix(arg, filepath.Clean(os.TempDir())) {
			args[i] = filepath.Base(arg)
		}
	}
	if got := strings.Join(args, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// Quote returns text as a JSON string.
func Quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// Lines joins the lines of a program's output.
func Lines(lines ...string) string { return strings.Join(lines, "\n") + "\n" }
