// Package tools holds the tools that the built-in loop offers a model.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"hench/internal/git"
	"hench/internal/guard"
	"hench/internal/proc"
)

// Config says where the tools work and what they may do.
type Config struct {
	// Guard names the checkout and the project's folder. If it is read-only, only the tools that look and run commands are offered.
	Guard   guard.Policy
	Repo    *git.Repo   // the checkout
	Runner  proc.Runner // runs commands, one at a time
	Env     []string    // KEY=value, added to commands' environment
	HideEnv []string    // names to keep from commands, besides those of API keys
	Backlog Backlog     // nil leaves out the rex tools

	CommandTimeout time.Duration // 0 is no limit
	MaxFileSize    int64         // of one write or read, in bytes; 0 is no limit
}

// Backlog is what the rex tools need of the current task.
type Backlog interface {
	SetStatus(status, resolutionType, detail string) (message string, err error)
	Log(event, detail string) error
	AddSubtask(title, description, priority string) (id string, err error)
}

// Spec describes a tool to a model.
type Spec struct {
	Name, Description string
	Schema            json.RawMessage // JSON Schema of the input
	ReadOnly          bool            // calls may run at the same time
}

// Output is what goes back to the model. An error starts with [GUARD] or [ERROR].
type Output struct {
	Text    string
	IsError bool
}

// Box is the tools of one attempt. It is safe for concurrent use.
type Box struct {
	config Config
	paths  *paths
	shell  string
	tools  []tool

	mu     sync.RWMutex // shared by the calls that only look
	denied []string
}

// New makes the tools for the project that config.Guard names.
func New(config Config) (*Box, error) {
	paths, err := openPaths(config.Guard)
	if err != nil {
		return nil, err
	}
	b := &Box{config: config, paths: paths, shell: installedShell()}
	b.tools = []tool{b.readTool(), b.listTool(), b.searchTool(), b.commandTool(), b.gitTool()}
	if !config.Guard.ReadOnly {
		b.tools = append(b.tools, b.writeTool(), b.editTool())
		if config.Backlog != nil {
			b.tools = append(b.tools, rexTools(config.Backlog)...)
		}
	}
	return b, nil
}

// Specs lists the tools on offer, always in the same order.
func (b *Box) Specs() []Spec {
	specs := make([]Spec, len(b.tools))
	for i, t := range b.tools {
		specs[i] = Spec{Name: t.name, Description: t.description, Schema: t.schema(), ReadOnly: t.readOnly}
	}
	return specs
}

// Call runs one tool. A call that is not read-only waits for all others.
func (b *Box) Call(ctx context.Context, name string, input json.RawMessage) Output {
	text, err := b.call(ctx, name, input)
	if _, refused := errors.AsType[*guard.Denial](err); refused {
		text = "[GUARD] " + err.Error()
	} else if err != nil {
		text = "[ERROR] " + err.Error()
	}
	return Output{Text: strings.ToValidUTF8(clip(text, maxOutput), "\uFFFD"), IsError: err != nil}
}

func (b *Box) call(ctx context.Context, name string, input json.RawMessage) (string, error) {
	i := slices.IndexFunc(b.tools, func(t tool) bool { return t.name == name })
	if i < 0 {
		var names []string
		for _, t := range b.tools {
			names = append(names, t.name)
		}
		return "", fmt.Errorf("There is no tool %q. The tools are: %s.", name, strings.Join(names, ", "))
	}
	t := b.tools[i]
	input, err := t.validate(input)
	if err != nil {
		return "", err
	}
	if t.readOnly {
		b.mu.RLock()
		defer b.mu.RUnlock()
	} else {
		b.mu.Lock()
		defer b.mu.Unlock()
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return t.run(ctx, input)
}

// Denied lists, once each, the commands that the guard denied for not being on its lists.
func (b *Box) Denied() []string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return slices.Clone(b.denied)
}

// Close closes the handle on the checkout.
func (b *Box) Close() error { return b.paths.root.Close() }
