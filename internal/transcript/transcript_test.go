package transcript

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

func conversation(t *testing.T, input io.Reader) string {
	t.Helper()
	var text strings.Builder
	err := Read(input, Events, func(e Entry) {
		if !e.Continues {
			kinds := map[Kind]string{Message: "say", Call: "call", Output: "out", Failure: "error", Note: "note"}
			fmt.Fprintf(&text, "|%s %s", kinds[e.Kind], map[bool]string{true: "failed "}[e.Failed])
		}
		text.WriteString(strings.TrimPrefix(e.Tool+":", ":") + e.Text)
	})
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestEveryAgentTellsTheSameStory(t *testing.T) {
	acp := func(update string) string {
		return `{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":` + update + `}}}`
	}
	openCode := func(part string) string {
		return `{"payload":{"type":"message.part.updated","properties":{"part":{` + part + `}}}}`
	}
	for name, lines := range map[string][]string{
		"claude": {
			`{"type":"system","subtype":"init"}`,
			`{"type":"assistant","message":{"content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"Let me look."}]}}`,
			`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"shell","input":{"description":"List","command":"ls"}}]}}`,
			`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","is_error":true,"content":[{"type":"text","text":"gone"}]}]}}`,
			`{"is_error":false,"result":"Let me look.","type":"result"}`,
		},
		"codex": {
			`{"type":"item.completed","item":{"id":"0","type":"agent_message","text":"Let me look."}}`,
			`{"type":"item.started","item":{"id":"1","type":"command_execution","command":"ls","aggregated_output":""}}`,
			`{"type":"item.completed","item":{"id":"1","type":"command_execution","command":"ls","aggregated_output":"gone","status":"failed"}}`,
		},
		"built-in loop": {
			`{"type":"system","text":"Rules"}`, `{"type":"user","text":"The brief"}`,
			`{"type":"assistant","text":"Let me look."}`,
			`{"type":"tool_call","id":"1","tool":"shell","input":{"command":"ls"}}`,
			`{"type":"tool_result","id":"1","tool":"shell","text":"gone","isError":true}`,
		},
		"gemini": {
			`{"type":"message","role":"user","content":"The brief"}`,
			`{"type":"message","role":"assistant","content":"Let me","delta":true}`,
			`{"type":"message","role":"assistant","content":" ","delta":true}`,
			`{"type":"message","role":"assistant","content":"look.","delta":true}`,
			`{"type":"tool_use","tool_id":"1","tool_name":"shell","parameters":{"command":"ls"}}`,
			`{"type":"tool_result","tool_id":"1","status":"error","error":{"message":"gone"}}`,
		},
		"copilot": {
			`{"type":"assistant.message_delta","data":{"deltaContent":"Let me"}}`,
			`{"type":"assistant.message","data":{"content":"Let me look."}}`,
			`{"type":"tool.execution_start","data":{"toolCallId":"1","toolName":"shell","arguments":{"command":"ls"}}}`,
			`{"type":"tool.execution_complete","data":{"toolCallId":"1","success":false,"error":{"message":"gone"}}}`,
		},
		"cursor": {
			`{"type":"user","message":{"content":[{"type":"text","text":"The brief"}]}}`,
			`{"type":"assistant","message":{"content":[{"type":"text","text":"Let me look."}]}}`,
			`{"type":"tool_call","subtype":"started","call_id":"1","tool_call":{"toolCallId":"1","shellToolCall":{"args":{"command":"ls"}}}}`,
			`{"type":"tool_call","subtype":"completed","call_id":"1","tool_call":{"shellToolCall":{"result":{"failure":{"stdout":"","stderr":"gone"}}}}}`,
		},
		"pi": {
			`{"type":"message_end","message":{"role":"user","content":[{"type":"text","text":"The brief"}]}}`,
			`{"type":"message_end","message":{"role":"assistant","content":[{"type":"text","text":"Let me look."},{"type":"toolCall"}]}}`,
			`{"type":"tool_execution_start","toolCallId":"1","toolName":"shell","args":{"command":"ls"}}`,
			`{"type":"tool_execution_end","toolCallId":"1","isError":true,"result":{"content":[{"type":"text","text":"gone"}]}}`,
			`{"type":"turn_end","message":{"role":"assistant","content":[{"type":"text","text":"Let me look."}]}}`,
		},
		"opencode": {
			`{"type":"message.updated","properties":{"info":{"id":"u","role":"user"}}}`,
			openCode(`"type":"text","messageID":"u","text":"The brief"`),
			openCode(`"type":"text","text":"Let","time":{"start":1}`),
			openCode(`"type":"text","text":"Let me look.","time":{"start":1,"end":2}`),
			openCode(`"type":"tool","callID":"1","tool":"shell","state":{"status":"pending","input":{}}`),
			openCode(`"type":"tool","callID":"1","tool":"shell","state":{"status":"running","input":{"command":"ls"}}`),
			openCode(`"type":"tool","callID":"1","tool":"shell","state":{"status":"error","input":{"command":"ls"},"error":"gone"}`),
		},
		"acp": {
			acp(`"agent_message_chunk","content":{"type":"text","text":"Let me "}`),
			acp(`"agent_message_chunk","content":{"type":"text","text":"look."}`),
			acp(`"tool_call","toolCallId":"1","kind":"shell","title":"Terminal","rawInput":{}`),
			acp(`"tool_call_update","toolCallId":"1","rawInput":{"command":"ls"}`),
			acp(`"tool_call_update","toolCallId":"1","status":"failed","content":[{"type":"content","content":{"type":"text","text":"gone"}}]`),
		},
	} {
		const want = "|say Let me look.|call shell:ls|out failed gone"
		if got := conversation(t, strings.NewReader(strings.Join(lines, "\n"))); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestOutputOutOfTurnNamesItsTool(t *testing.T) {
	got := conversation(t, strings.NewReader(`{"type":"tool_call","id":"1","tool":"read","input":{"path":"a"}}
{"type":"tool_call","id":"2","tool":"todo","input":{"items":[1]}}
{"type":"tool_result","id":"1","tool":"read","text":"A"}
{"type":"assistant","te`))
	if want := `|call read:a|call todo:{"items":[1]}|out read:A|say {"type":"assistant","te`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

type endless byte

func (b endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func TestHugeLineTakesLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := conversation(t, io.MultiReader(io.LimitReader(endless('x'), 32<<20), strings.NewReader("\n"+`{"type":"assistant","text":"Done."}`)))
	runtime.ReadMemStats(&after)
	if want := "|note a line of 33554433 bytes is too long to show|say Done."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 2*maxLine {
		t.Errorf("it allocated %d bytes", used)
	}
}
