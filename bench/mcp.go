package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// toolCalls times the calls of one client of `hench mcp`.
type toolCalls struct {
	files                 int
	backlog               backlog
	maxReadMS, maxWriteMS float64
}

func (s toolCalls) measure(ctx context.Context, l *lab) ([]row, error) {
	dir, err := l.newOrigin(ctx, s.files, s.backlog)
	if err != nil {
		return nil, err
	}
	defer l.discard(dir)
	server := &mcp.CommandTransport{Command: l.prepare(ctx, dir, command{args: []string{"hench", "mcp"}})}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, server, nil)
	if err != nil {
		return nil, fmt.Errorf("start hench mcp: %w", err)
	}
	defer session.Close()

	var rows []row
	for _, call := range []struct {
		tool, want string
		arguments  func(n int) string
		maxMS      float64
	}{
		{"get_next_task", "Build task", func(int) string { return `{}` }, s.maxReadMS},
		{"edit_item", "Edit", func(n int) string {
			return fmt.Sprintf(`{"id":%q,"description":"Edit %d"}`, item{name: "0-0-0"}.id(), n)
		}, s.maxWriteMS},
	} {
		var times []time.Duration
		for n := range l.rounds * callsPerRound * 4 {
			start := time.Now()
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: call.tool, Arguments: json.RawMessage(call.arguments(n))})
			times = append(times, time.Since(start))
			if err == nil {
				text, _ := json.Marshal(result.Content)
				err = contains(call.want)(string(text))
			}
			if err != nil {
				return nil, fmt.Errorf("call %s: %w", call.tool, err)
			}
		}
		rows = append(rows, row{name: "`" + call.tool + "`", value: milliseconds(median(times)), limit: call.maxMS, unit: ms})
	}
	return rows, nil
}
