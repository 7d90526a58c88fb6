package agenttest

import (
	"context"
	"io"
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

// As returns the scene in which p stands in for the program of a.
func (p Playback) As(a agent.Agent) Scene {
	return func(_ *testing.T, req *agent.Request) agent.Agent {
		req.Runner = p
		return a
	}
}
