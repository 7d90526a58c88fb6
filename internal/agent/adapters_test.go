package agent_test

import (
	"context"
	"io"
	"testing"

	"hench/internal/agent"
	"hench/internal/agent/codex"
	"hench/internal/agent/copilot"
	"hench/internal/agent/cursor"
	"hench/internal/agent/gemini"
	"hench/internal/agent/pi"
	"hench/internal/proc"
)

// printer is a runner whose every command prints one text.
type printer string

func (p printer) Run(_ context.Context, cmd proc.Command) error {
	_, err := io.WriteString(cmd.Stdout, string(p))
	return err
}

// Whatever a program has printed before, a last message with a result gives that result.
func FuzzAdapters(f *testing.F) {
	const result = `"{\"success\":true,\"summary\":\"the end\"}"`
	var options agent.Options
	endings := map[agent.Agent]string{
		codex.New(options):   `{"type":"item.completed","item":{"type":"agent_message","text":` + result + `}}`,
		copilot.New(options): `{"type":"assistant.message","data":{"content":` + result + `}}`,
		cursor.New(options):  `{"type":"assistant","message":{"content":` + result + `}}`,
		gemini.New(options):  `{"type":"tool_use"}` + "\n" + `{"type":"message","role":"assistant","content":` + result + `}`,
		pi.New(options):      `{"type":"message_end","message":{"role":"assistant","content":` + result + `}}`,
	}
	for _, ending := range endings {
		f.Add(ending + "\n" + `{"type":"error","message":"overloaded"}` + "\n" + `{"type":"result","usage":{"input":-1,"output":2}}`)
	}
	dir := f.TempDir()
	f.Setenv("CODEX_HOME", dir)
	f.Fuzz(func(t *testing.T, earlier string) {
		for a, ending := range endings {
			req := agent.Request{Dir: dir, Access: agent.Access{Open: true}, Runner: printer(earlier + "\n" + ending), OnEvent: func(agent.Event) {}}
			if reply, err := a.Call(t.Context(), req); err != nil || reply.Result == nil || reply.Result.Summary != "the end" {
				t.Errorf("%s gave %+v, %v", a.Name(), reply.Result, err)
			}
		}
	})
}
