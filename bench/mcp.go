package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// measureTools times a tool that reads and one that writes, on a server that has started in the usual project.
func measureTools(ctx context.Context, l *lab) ([]row, error) {
	p, err := l.newProject(ctx, 1)
	if err != nil {
		return nil, err
	}
	server := l.prepare(ctx, p.dir, command{args: []string{"hench", "mcp"}})
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		return nil, fmt.Errorf("start hench mcp: %w", err)
	}
	defer session.Close()

	var rows []row
	calls := 0
	for _, c := range []struct {
		tool, arguments, want string
		maxMS                 float64
	}{
		{"get_next_task", `{}`, "Build task", 10},
		{"edit_item", `{"id":"$task","description":"Edit $n"}`, "Edit $n", 25},
	} {
		took, err := l.typical(func() (time.Duration, error) {
			calls++
			p.vars["n"] = strconv.Itoa(calls)
			start := time.Now()
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(p.expand(c.arguments))})
			took := time.Since(start)
			if err != nil {
				return 0, err
			}
			text := result.Content[0].(*mcp.TextContent).Text
			if result.IsError {
				return 0, errors.New(text)
			}
			return took, contains(p.expand(c.want))(text)
		})
		if err != nil {
			return nil, fmt.Errorf("call %s: %w", c.tool, err)
		}
		rows = append(rows, row{name: "`" + c.tool + "`", value: milliseconds(took), limit: c.maxMS, unit: ms})
	}
	return rows, nil
}
