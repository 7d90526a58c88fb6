// Package mcpserver serves a backlog over the Model Context Protocol, under the names of Rex's tools.
// It only translates calls: the rules are in package backlog.
package mcpserver

import (
	"context"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"hench/internal/backlog"
)

// Name is what clients call the server. Prompts and permissions that were written for Rex use this name.
const Name = "rex"

// Use is what a call is about to do with the backlog.
type Use int

// The kinds of Use. Each includes those before it.
const (
	Read Use = iota
	Write
	Create // there may be no backlog yet
)

// Options describe what to serve.
type Options struct {
	// Open opens the backlog. It is called on first need, and again after a failure or when a call needs a greater Use.
	Open    func(Use) (*backlog.Backlog, error)
	Project string // the project's name
	Version string
	InRun   bool // the client is the agent of a run
}

type server struct {
	Options
	sdk   *mcp.Server
	tools []string

	mu      sync.Mutex // a Backlog takes one call at a time
	backlog *backlog.Backlog
	opened  Use
}

// Serve answers one client until its input ends.
func Serve(ctx context.Context, opts Options, in io.Reader, out io.Writer) error {
	s := &server{Options: opts}
	s.sdk = mcp.NewServer(&mcp.Implementation{Name: Name, Title: "hench's backlog", Version: opts.Version}, &mcp.ServerOptions{
		Instructions: s.instructions(),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Resources: &mcp.ResourceCapabilities{}},
	})
	s.addQueries()
	s.addChanges()
	s.addResources()
	return s.sdk.Run(ctx, sequentialTransport{&mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}}})
}

func (s *server) instructions() string {
	if s.InRun {
		return "This is the backlog that your task comes from. hench completes the task once its gate passes, so you need not set its status. " +
			"Use add_item for work that you find and must leave, and append_log for what is worth keeping. " +
			"A subtask of your task runs; any other new item, and any change to another task, waits for the user."
	}
	return "This is the project's backlog, which `hench run` works through. Wherever an id is asked for, its start is enough."
}

// withBacklog calls work with the backlog, which it opens if need be. Only one call runs at a time.
func (s *server) withBacklog(use Use, work func(*backlog.Backlog) (string, error)) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.backlog == nil || use > s.opened {
		b, err := s.Open(use)
		if err != nil {
			return "", err
		}
		s.backlog = b
		s.opened = use
	}
	return work(s.backlog)
}

// addTool offers a tool whose result is one block of text that holds JSON.
func addTool[In, Out any](s *server, use Use, name, description string, call func(*backlog.Backlog, In) (Out, error)) {
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: wordSchemas()})
	if err != nil {
		panic(err) // the types are fixed at build time
	}
	s.tools = append(s.tools, name)
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: schema, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: use == Read}}
	mcp.AddTool(s.sdk, tool, func(_ context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		text, err := s.withBacklog(use, func(b *backlog.Backlog) (string, error) { return encode(call(b, in)) })
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
	})
}

func encode[T any](value T, err error) (string, error) {
	if err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return strings.TrimSpace(text.String()), err
}

func wordSchemas() map[reflect.Type]*jsonschema.Schema {
	return map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[backlog.Status]():   enum(backlog.Statuses()),
		reflect.TypeFor[backlog.Priority](): enum(backlog.Priorities()),
		reflect.TypeFor[backlog.Level]():    enum(backlog.Levels()),
		reflect.TypeFor[resolution]():       enum(backlog.Resolutions()),
		reflect.TypeFor[json.RawMessage]():  {Types: []string{"object", "null"}},
	}
}

func enum[Word ~string](words []Word) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, word := range words {
		schema.Enum = append(schema.Enum, string(word))
	}
	return schema
}
