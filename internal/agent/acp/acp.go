// Package acp drives any agent that speaks the Agent Client Protocol, version 1, on its standard streams.
package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/agent/resident"
	"hench/internal/proc"
)

// Agent is an ACP agent. It is safe for concurrent use.
type Agent struct {
	pool   resident.Pool[*connection]
	target target
}

// New returns the agent that target names in overrides or among the known ones, or else the one
// whose command line it is. Check reports a target that makes no sense. Of opts, only Now applies.
func New(target string, overrides map[string]string, opts agent.Options) *Agent {
	a := &Agent{target: resolve(target, overrides)}
	a.pool.CLI = agent.CLI{
		Name:    "acp:" + a.target.name,
		Install: "Install the agent, or correct its command after --agent acp: or in acpRegistryOverrides.",
	}
	if a.target.err == nil {
		a.pool.CLI.Path = a.target.words[0]
	}
	a.pool.Login = "Log in with the agent's own program, or give it a valid key."
	a.pool.Now, a.pool.Connect = opts.Now, a.connect
	return a
}

// Name implements agent.Agent. It is "acp:custom" for a command line.
func (a *Agent) Name() string { return a.pool.CLI.Name }

// Traits implements agent.Agent. Commands count as unlimited, since an agent need not ask before it runs one.
func (a *Agent) Traits() agent.Traits { return agent.Traits{State: a.target.state()} }

// Check implements agent.Agent. It runs nothing, as there is no knowing what an unknown program would do.
func (a *Agent) Check(context.Context) error {
	err := a.target.err
	if program := a.pool.CLI.Path; err == nil && !installed(program) {
		if err = fmt.Errorf("%s was not found", program); a.target.name == custom {
			err = errors.New("its program was not found")
		}
	}
	if err != nil {
		return &agent.Error{Class: agent.Permanent, Message: fmt.Sprintf("%s cannot be run: %v", a.Name(), err), Fix: a.pool.CLI.Install}
	}
	return nil
}

func installed(program string) bool {
	if filepath.Base(program) == program {
		return proc.Installed(program)
	}
	_, err := os.Stat(program)
	return err == nil
}

// Close ends the agent's process.
func (a *Agent) Close() error { return a.pool.Close() }

// Call implements agent.Agent.
func (a *Agent) Call(ctx context.Context, req agent.Request) (agent.Reply, error) {
	if a.target.err != nil {
		return agent.Reply{}, a.Check(ctx)
	}
	var reply agent.Reply
	err := a.pool.Call(ctx, req, func(ctx context.Context, call *resident.Call, c *connection) error {
		s, err := c.openSession(ctx, req)
		if err == nil {
			reply, err = c.prompt(ctx, call, s)
		}
		return err
	})
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok && !errors.Is(err, agent.ErrNoSession) {
		err = a.sort(refusal)
	}
	return reply, a.conceal(err)
}

func (a *Agent) sort(e *sdk.RequestError) error {
	f := agent.Failure{Words: strings.TrimSpace(e.Message + " " + string(e.Data))}
	switch {
	case e.Code == sdk.NewAuthRequired(nil).Code:
		f.Status = 401
	case e.Code >= 400 && e.Code < 600 && e.Code != 500: // some agents give the provider's status, and 500 for all else
		f.Status = e.Code
	}
	err := a.pool.Sort(f)
	if _, sorted := errors.AsType[*agent.Error](err); !sorted && gjson.GetBytes(e.Data, "retryable").Type == gjson.False {
		return &agent.Error{Class: agent.Permanent, Message: err.Error(), Fix: "The agent says that trying again will not help. Run it by hand to see why."}
	}
	return err
}

// conceal takes the words of a custom command out of an error, since a program may quote its arguments.
func (a *Agent) conceal(err error) error {
	if err == nil || a.target.name != custom {
		return err
	}
	var secrets []string
	for _, word := range a.target.words {
		_, value, _ := strings.Cut(word, "=")
		secrets = append(secrets, "SECRET="+word, "SECRET="+value)
	}
	keys := agent.NewRedactor(secrets)
	if sorted, ok := errors.AsType[*agent.Error](err); ok {
		sorted.Message = keys.Replace(sorted.Message)
	} else if text := keys.Replace(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}
