package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/jsonedit"
	"hench/internal/secret"
	"hench/internal/tools"
)

// reporter turns what the loop does into redacted events and a redacted transcript.
type reporter struct {
	req  agent.Request
	keys *secret.Redactor
	stop context.CancelCauseFunc // ends the call
}

// entry is a line of the transcript.
type entry struct {
	Type    string          `json:"type"` // system, user, assistant, tool_call, tool_result or hench
	Session string          `json:"session,omitempty"`
	Model   string          `json:"model,omitempty"`
	ID      string          `json:"id,omitempty"`
	Tool    string          `json:"tool,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Text    string          `json:"text,omitempty"`
	IsError bool            `json:"isError,omitempty"`
	CutOff  bool            `json:"cutOff,omitempty"`
	Usage   core.Tokens     `json:"usage,omitzero"`
	Note    string          `json:"note,omitempty"`
}

func (r reporter) answer(m message, a answer) {
	r.write(entry{Type: "assistant", Model: a.model, Text: m.text, CutOff: a.end == cutOff, Usage: a.tokens})
	if m.text != "" {
		r.req.OnEvent(agent.Event{Kind: agent.Text, Text: r.keys.Replace(m.text)})
	}
}

func (r reporter) calling(call toolCall) {
	r.write(entry{Type: "tool_call", ID: call.id, Tool: call.name, Input: call.input})
	field := func(name string) string { return gjson.GetBytes(call.input, name).Str }
	gitLine := strings.TrimSpace(field("subcommand") + " " + field("args"))
	main := cmp.Or(field("command"), field("pattern"), field("path"), gitLine, field("status"), field("event"), field("title"))
	r.req.OnEvent(agent.Event{Kind: agent.ToolCall, Tool: call.name, Text: r.keys.Replace(main)})
}

func (r reporter) result(call toolCall, output tools.Output) {
	r.write(entry{Type: "tool_result", ID: call.id, Tool: call.name, Text: output.Text, IsError: output.IsError})
}

func (r reporter) note(format string, args ...any) {
	r.write(entry{Type: "hench", Note: fmt.Sprintf(format, args...)})
}

func (r reporter) write(e entry) {
	line := jsonedit.Encode(e) + "\n" // a key whose < or & was escaped would not be recognised
	if err := r.req.Transcribe([]byte(r.keys.Replace(line))); err != nil {
		r.stop(err)
	}
}
