package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// toolCall times an MCP tool on a server that has started. Its texts may hold a project's variables.
type toolCall struct {
	tool, arguments, want string
	before                string // a tool to call first, with the same arguments
	most                  limits
}

type toolCalls []toolCall

func tools() toolCalls {
	const task = `{"id":"$task"}`
	quick := limits{usual: maxRead}
	return toolCalls{
		{tool: "get_capabilities", arguments: `{}`, want: "get_item", most: quick},
		{tool: "get_prd_status", arguments: `{}`, want: "$tasks", most: quick},
		{tool: "get_next_task", arguments: `{}`, want: "Build task", most: limits{usual: 10}},
		{tool: "get_item", arguments: task, want: "$task", most: quick},
		{tool: "health", arguments: `{}`, want: `"problems":[]`, most: quick},
		{tool: "edit_item", arguments: `{"id":"$task","description":"Edit $n"}`, want: "Edit $n", most: limits{usual: 25}},
		{tool: "add_item", arguments: `{"title":"Item $n"}`, want: "Item $n"},
		{tool: "append_log", arguments: `{"event":"note","itemId":"$task","detail":"Note $n"}`, want: "Note $n"},
		{tool: "claim_task", arguments: task, before: "release_task", want: `"claimed":true`},
		{tool: "release_task", arguments: task, before: "claim_task", want: `"released":true`},
		{tool: "update_task_status", arguments: `{"id":"$another","status":"deferred"}`, want: `"previousStatus":"pending","newStatus":"deferred"`},
	}
}

func (all toolCalls) measure(ctx context.Context, l *lab) ([]row, error) {
	var rows []row
	for _, c := range all {
		r, err := atBothSizes("`"+c.tool+"`", c.most, func(scale int) (time.Duration, error) {
			p, err := l.project(ctx, scale)
			if err != nil {
				return 0, err
			}
			return c.measure(ctx, l, p)
		})
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func (c toolCall) measure(ctx context.Context, l *lab, p *project) (time.Duration, error) {
	session, pid, err := l.connect(ctx, p.dir)
	if err != nil {
		return 0, err
	}
	defer session.Close()
	call := func(tool string) (string, error) {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(p.expand(c.arguments))})
		if err != nil {
			return "", err
		}
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			return "", errors.New(text)
		}
		return text, nil
	}
	start := time.Now()
	clock := func() (time.Duration, error) {
		if l.byProcessor {
			return processorTime(pid)
		}
		return time.Since(start), nil
	}
	return l.typical(func() (time.Duration, error) {
		p.nextCall()
		if c.before != "" {
			if _, err := call(c.before); err != nil {
				return 0, err
			}
		}
		began, beganErr := clock()
		text, err := call(c.tool)
		ended, endedErr := clock()
		return ended - began, cmp.Or(err, beganErr, endedErr, contains(p.expand(c.want))(text))
	})
}

// connect starts `hench mcp`, and returns a client's session and the server's process id.
func (l *lab) connect(ctx context.Context, dir string) (*mcp.ClientSession, int, error) {
	server := l.prepare(ctx, dir, command{args: []string{"hench", "mcp"}})
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		return nil, 0, fmt.Errorf("start hench mcp: %w", err)
	}
	return session, server.Process.Pid, nil
}
