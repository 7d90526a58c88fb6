// Package tools holds the tools that the built-in loop offers a model, and their guard.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"hench/internal/git"
	"hench/internal/proc"
)

// Config says where the tools work and what they may do.
type Config struct {
	Dir      string      // the project's folder
	Repo     *git.Repo   // its checkout
	Runner   proc.Runner // runs commands, one at a time
	Env      []string    // KEY=value, added to commands' environment
	HideEnv  []string    // names to keep from commands, besides those of API keys
	Guard    Guard
	ReadOnly bool    // offers only the tools that look, and commands
	Backlog  Backlog // nil leaves out the rex tools
}

// Guard holds the limits on the tools. It is against accidents: an allowed interpreter can do anything.
type Guard struct {
	Commands       []string      // allowed starts of commands, such as "go", "git diff" or "./gradlew"
	AnyCommand     bool          // lifts that list, and nothing else
	Protected      []string      // paths from Dir that no tool may write
	Blocked        []string      // globs from Dir that no tool may read or write
	CommandTimeout time.Duration // 0 is no limit
	MaxFileSize    int64         // of one write or read, in bytes; 0 is no limit
	AllowOutside   bool          // lifts the confinement to Dir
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

// Box is the tools of one attempt.
type Box struct{}

// New makes the tools for the project in config.Dir.
func New(config Config) (*Box, error) { return nil, errors.ErrUnsupported }

// Specs lists the tools on offer, always in the same order.
func (b *Box) Specs() []Spec { return nil }

// Call runs one tool.
func (b *Box) Call(ctx context.Context, name string, input json.RawMessage) Output {
	return Output{Text: fmt.Sprintf("[ERROR] There is no tool %q.", name), IsError: true}
}

// Denied lists the commands that the allowed list refused.
func (b *Box) Denied() []string { return nil }

// Close lets go of the project's folder.
func (b *Box) Close() error { return nil }
