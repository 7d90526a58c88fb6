// Package rovodev drives Atlassian's Rovo Dev through the HTTP server of `acli rovodev serve`.
package rovodev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hench/internal/agent"
	"hench/internal/agent/resident"
)

const name = "rovodev"

// Agent is Rovo Dev. It is safe for concurrent use.
type Agent struct {
	pool resident.Pool[*server]
	args []string
}

// New returns the agent that opts describe, whose Path stands for acli. It starts nothing before the first call.
func New(opts agent.Options) *Agent {
	a := &Agent{args: opts.Args}
	a.pool.CLI = agent.CLI{
		Name: name, Path: cmp.Or(opts.Path, "acli"),
		Install: "Install Atlassian's acli, and check that `acli rovodev --help` works.",
	}
	a.pool.Login = "Log in with `acli rovodev auth login`."
	a.pool.Now, a.pool.Connect = opts.Now, a.connect
	return a
}

// Name implements agent.Agent.
func (*Agent) Name() string { return name }

// Traits implements agent.Agent.
func (*Agent) Traits() agent.Traits {
	return agent.Traits{State: agent.State(append(resident.XDGFolders("acli"), agent.Folder("", ".rovodev"))...)}
}

// Check implements agent.Agent.
func (a *Agent) Check(ctx context.Context) error { return a.pool.CLI.Check(ctx) }

// Close ends the server.
func (a *Agent) Close() error { return a.pool.Close() }

// Call implements agent.Agent.
func (a *Agent) Call(ctx context.Context, req agent.Request) (agent.Reply, error) {
	if req.Model != "" {
		return agent.Reply{}, &agent.Error{
			Class: agent.Permanent, Message: fmt.Sprintf("rovodev cannot be told to use the model %q", req.Model),
			Fix: "Leave the model unset, and choose it in Rovo Dev's own settings.",
		}
	}
	var t turn
	err := a.pool.Call(ctx, req, func(ctx context.Context, call *resident.Call, s *server) error {
		if err := s.openSession(ctx, req); err != nil {
			return err
		}
		t.call = call
		err := s.chat(ctx, &t)
		t.endMessage()
		if err == nil && t.failure != nil {
			err = a.pool.Sort(*t.failure)
		}
		if t.reply.Usage = call.Settle(t.reply.Usage, err); err != nil {
			s.cancel(ctx)
			return err
		}
		t.reply.Session = s.session
		return nil
	})
	// The status is the local server's, which says less about the provider than its words do.
	if refusal, ok := errors.AsType[*resident.StatusError](err); ok {
		err = a.pool.Sort(agent.Failure{Words: refusal.Body, Message: refusal.Error()})
	}
	return t.reply, err
}

func (a *Agent) connect(ctx context.Context, call *resident.Call, p *resident.Process) (*server, error) {
	s, err := resident.NewServer(name)
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{name, "serve"}, a.args, []string{"--disable-session-token", s.Port})
	if err := p.Start(call.Request, resident.Launch{Args: args}); err != nil {
		return nil, err
	}
	return &server{Server: s}, s.AwaitReady(ctx, "/healthcheck")
}
