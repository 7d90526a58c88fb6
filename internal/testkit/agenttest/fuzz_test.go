package agenttest_test

import (
	"errors"
	"testing"

	"hench/internal/agent"
	"hench/internal/agent/cursor"
	"hench/internal/testkit/agenttest"
)

// FuzzStreams gives the same output to every adapter that reads JSON lines.
func FuzzStreams(f *testing.F) {
	f.Add(`{"type":"turn.completed","usage":{"input_tokens":1,"cached_input_tokens":5}}`, "t 9 9 9 9", uint8(0))
	f.Add(`{"type":"result","status":"error","is_error":true,"stats":{"input_tokens":3},"usage":[]}`, "", uint8(173))
	f.Add(`{"type":"agent_end","messages":[{"role":"assistant","content":[1],"stopReason":"error"}]}`, "", uint8(0))
	f.Add("noise\n"+`{"type":"session.error","data":{"statusCode":401}}`+"\n{", "s", uint8(1))
	f.Fuzz(func(t *testing.T, stdout, session string, code uint8) {
		program := agenttest.Playback{Stdout: stdout}
		if code != 0 {
			program.Err = agenttest.Exit(int(code))
		}
		for _, a := range append(adapters(agent.Options{}), cursor.New(agent.Options{})) {
			_, err := program.Call(t, a, session)
			if code != 0 && err == nil {
				t.Errorf("%s takes exit code %d for success", a.Name(), code)
			}
			if e, ok := errors.AsType[*agent.Error](err); ok && e.Class == agent.Permanent && e.Fix == "" {
				t.Errorf("%s gives no way forward from %q", a.Name(), e.Message)
			}
		}
	})
}
