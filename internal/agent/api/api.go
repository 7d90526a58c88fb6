// Package api is the built-in agent: a loop that calls a model's API and runs the tools that it asks for.
package api

import (
	"context"
	"fmt"
	"time"

	"hench/internal/agent"
	"hench/internal/proc"
	"hench/internal/tools"
)

// Options are the user's choices for the loop.
type Options struct {
	Vendor    string // "claude", "codex" (OpenAI), "google" or "local"
	Endpoint  string // empty is the vendor's variable, or else its usual address
	Key       string // empty is the vendor's variable; "local" has none and needs none
	KeySource string // the setting or variable that gave Key

	MaxReplyTokens int    // of one reply, with its thinking; required
	MaxRetries     int    // of one request
	PromptCache    bool   // for Anthropic; the others cache by themselves
	CacheTTL       string // "5m" or "1h"

	Tools func(agent.Request) (*tools.Box, error) // required; the loop closes the box
	Now   func() time.Time                        // for reset times; nil is time.Now
}

// Agent is the loop. Calls may overlap.
type Agent struct {
	options  Options
	sessions sessions
}

// New returns the loop for a vendor. Check finds what is wrong with the options.
func New(options Options) *Agent {
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Agent{options: options}
}

// Name implements agent.Agent. It is the vendor's name followed by "-api".
func (a *Agent) Name() string { return a.options.Vendor + "-api" }

// Traits implements agent.Agent.
func (a *Agent) Traits() agent.Traits {
	traits := agent.Traits{LimitsCommands: true}
	if s, err := findServer(a.options); err == nil && s.key != "" {
		traits.Payer = agent.KeyIn(s.keySource)
	}
	return traits
}

// Check finds a missing key, a bad endpoint or a local server that is not running. It sends no request.
func (a *Agent) Check(ctx context.Context) error {
	s, err := findServer(a.options)
	if err != nil || a.options.Vendor != local {
		return err
	}
	return s.checkListening(ctx)
}

// Call holds a conversation until the model replies with no tool call.
func (a *Agent) Call(ctx context.Context, req agent.Request) (agent.Reply, error) {
	server, err := findServer(a.options)
	if err != nil {
		return agent.Reply{}, err
	}
	conv := newConversation(server.window, projectGuide(req.Dir))
	if req.Session != "" {
		conv = a.sessions.take(req.Session)
		if conv == nil {
			return agent.Reply{}, agent.ErrNoSession
		}
	}
	defer a.sessions.keep(conv)

	box, err := a.options.Tools(req)
	if err != nil {
		return agent.Reply{}, fmt.Errorf("set up the tools: %w", err)
	}
	defer box.Close()

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if req.Timeout > 0 {
		defer proc.AfterFunc(req.Timeout, func() { stop(proc.ErrTimeout) }).Stop()
	}

	keys := req.Redactor(a.options.Key)
	l := loop{
		options: a.options, req: req, server: server, provider: server.provider(a.options, req.Model),
		box: box, conv: conv, report: reporter{req: req, keys: keys, stop: stop},
	}
	conv.setTools(req.Access.ReadOnly, box.Specs())
	conv.room.reply = int64(a.options.MaxReplyTokens)
	err = l.run(ctx)

	l.reply.Session = conv.id
	l.reply.Text = keys.Replace(l.reply.Text)
	for _, command := range box.Denied() {
		l.reply.Denied = append(l.reply.Denied, keys.Replace(command))
	}
	return l.reply, err
}
