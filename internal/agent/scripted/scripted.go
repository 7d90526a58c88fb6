// Package scripted is an agent that follows a script in place of a model,
// so that the real engine can be shown with no key and no cost.
package scripted

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"hench/internal/agent"
	"hench/internal/core"
)

// Agent plays the Turn that Script gives for each request.
type Agent struct {
	Script func(req agent.Request) Turn // required
	Pace   time.Duration                // the pause after each thing that it does
}

// Turn is what the agent does in one call, in this order.
type Turn struct {
	Say    []string
	Write  []File
	Result core.Result
}

// File is a file to create or replace.
type File struct {
	Path    string // within the request's folder, with forward slashes
	Content string
}

// entry is one line of the transcript.
type entry struct {
	Type   string       `json:"type"`
	Tool   string       `json:"tool,omitempty"`
	Text   string       `json:"text,omitempty"`
	Result *core.Result `json:"result,omitempty"`
}

// Name implements agent.Agent.
func (Agent) Name() string { return "scripted" }

// Traits implements agent.Agent. It runs no commands at all.
func (Agent) Traits() agent.Traits { return agent.Traits{LimitsCommands: true, ReportsCost: true} }

// Check implements agent.Agent.
func (Agent) Check(context.Context) error { return nil }

// Call implements agent.Agent. Its usage is a known zero.
func (a Agent) Call(ctx context.Context, req agent.Request) (agent.Reply, error) {
	turn := a.Script(req)
	for _, text := range turn.Say {
		req.OnEvent(agent.Event{Kind: agent.Text, Text: text})
		if err := a.step(ctx, req, entry{Type: "text", Text: text}); err != nil {
			return agent.Reply{}, err
		}
	}
	for _, file := range turn.Write {
		if err := file.write(req.Dir); err != nil {
			return agent.Reply{}, fmt.Errorf("write %q: %w", file.Path, err)
		}
		req.OnEvent(agent.Event{Kind: agent.ToolCall, Tool: "Write", Text: file.Path})
		if err := a.step(ctx, req, entry{Type: "tool_call", Tool: "Write", Text: file.Path}); err != nil {
			return agent.Reply{}, err
		}
	}
	reply := agent.Reply{Result: &turn.Result, Text: turn.Result.Summary, Turns: 1}
	return reply, record(req, entry{Type: "result", Result: reply.Result})
}

// step records what the agent just did, and pauses.
func (a Agent) step(ctx context.Context, req agent.Request, e entry) error {
	if err := record(req, e); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
	case <-time.After(a.Pace):
	}
	return context.Cause(ctx)
}

func record(req agent.Request, e entry) error {
	line, _ := json.Marshal(e) // it holds only texts
	return req.Transcribe(append(line, '\n'))
}

func (f File) write(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	name := filepath.FromSlash(f.Path)
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(f.Content), 0o644)
}
