package scripted_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"hench/internal/agent"
	"hench/internal/agent/scripted"
	"hench/internal/core"
)

func greeter() scripted.Agent {
	return scripted.Agent{Pace: time.Second, Script: func(req agent.Request) scripted.Turn {
		return scripted.Turn{
			Say:    []string{"On it."},
			Write:  []scripted.File{{Path: "docs/hello.txt", Content: req.Prompt}},
			Result: core.Result{Success: true, Summary: "greet"},
		}
	}}
}

func TestPlaysItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events []agent.Event
		var transcript bytes.Buffer
		dir, start := t.TempDir(), time.Now()

		reply, err := agent.Run(t.Context(), greeter(), agent.Request{
			Prompt: "hello", Dir: dir, Transcript: &transcript, OnEvent: func(e agent.Event) { events = append(events, e) },
		})

		if err != nil || reply.Result.Summary != "greet" || reply.Usage != (core.Usage{}) || time.Since(start) != 2*time.Second {
			t.Fatalf("got %+v, %v after %v", reply, err, time.Since(start))
		}
		if content, err := os.ReadFile(filepath.Join(dir, "docs", "hello.txt")); string(content) != "hello" {
			t.Errorf("the file holds %q, %v", content, err)
		}
		want := []agent.Event{{Kind: agent.Text, Text: "On it."}, {Kind: agent.ToolCall, Tool: "Write", Text: "docs/hello.txt"}}
		if !slices.Equal(events, want) || strings.Count(transcript.String(), "}\n") != 3 {
			t.Errorf("events: %+v\ntranscript:\n%s", events, &transcript)
		}
	})
}

func TestStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	stopped, dir := errors.New("stopped"), t.TempDir()

	_, err := agent.Run(ctx, greeter(), agent.Request{Dir: dir, OnEvent: func(agent.Event) { cancel(stopped) }})

	if files, _ := os.ReadDir(dir); !errors.Is(err, stopped) || len(files) > 0 {
		t.Errorf("got %v, and files %v", err, files)
	}
}
