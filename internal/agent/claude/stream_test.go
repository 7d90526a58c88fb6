package claude

import (
	"bytes"
	"testing"

	"hench/internal/agent"
)

// Whatever came before, a turn that ends in a result gives that result and no error.
func FuzzStream(f *testing.F) {
	f.Add([]byte(said("1", "Hello.", `{"input_tokens":3}`) + "\n" + failed("overloaded")))
	f.Add([]byte(`{"type":"system","subtype":"api_retry","error_status":401}` + "\n" + `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected"}}`))
	f.Fuzz(func(t *testing.T, earlier []byte) {
		s := newStream(agent.Request{OnEvent: func(agent.Event) {}}, agent.Program{})
		for line := range bytes.Lines(earlier) {
			s.read(line)
		}
		s.read([]byte(`{"type":"system","subtype":"init"}`))
		s.read([]byte(`{"type":"result","subtype":"success","structured_output":{"success":true,"summary":"the end"}}`))
		if err := s.verdict(nil); err != nil || s.reply.Result == nil || s.reply.Result.Summary != "the end" {
			t.Errorf("got %+v, %v", s.reply.Result, err)
		}
	})
}
