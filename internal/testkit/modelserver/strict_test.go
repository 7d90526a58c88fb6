package modelserver_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/sjson"

	"hench/internal/testkit/modelserver"
)

const (
	schema = `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`
	mark   = `"cache_control":{"type":"ephemeral"}`

	goodMessages = `{"model":"m","stream":true,"max_tokens":9,"system":[{"type":"text","text":"rules",` + mark + `}],
		"tools":[{"name":"ls","input_schema":` + schema + `,` + mark + `}],"messages":[
		{"role":"user","content":[{"type":"text","text":"task",` + mark + `}]},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"ls","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"files",` + mark + `}]}]}`
	goodChat = `{"model":"m","stream":true,"max_tokens":9,
		"tools":[{"type":"function","function":{"name":"ls","parameters":` + schema + `}}],"messages":[
		{"role":"system","content":"rules"},{"role":"user","content":"task"},
		{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"ls","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"files"}]}`
	goodResponses = `{"model":"m","stream":true,"store":false,"max_output_tokens":9,
		"tools":[{"type":"function","name":"ls","strict":false,"parameters":` + schema + `}],"input":[
		{"role":"user","content":"task"},
		{"type":"reasoning","id":"rs_fc_reasoned","summary":[],"encrypted_content":"encrypted:rs_fc_reasoned"},
		{"type":"function_call","id":"fc_reasoned","call_id":"a","name":"ls","arguments":"{}"},
		{"type":"function_call_output","call_id":"a","output":"files"}]}`
)

func TestStrictServerRefuses(t *testing.T) {
	const messages, chat, responses = "/v1/messages", "/v1/chat/completions", "/v1/responses"
	server := modelserver.StartStrict(func(modelserver.Request) modelserver.Reply { return modelserver.Reply{Text: "accepted"} },
		modelserver.Rules{Key: "key", Models: []string{"m"}, MaxContext: 2000, MaxReply: 9})
	defer server.Close()
	send := func(path, key, body string) string {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+path, strings.NewReader(body))
		req.Header = http.Header{"Anthropic-Version": {"2023-06-01"}, "X-Api-Key": {key}}
		response, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return string(answer)
	}

	long := `"` + strings.Repeat("x", 2000) + `"`
	for _, c := range []struct{ path, field, value, want string }{
		{messages, "max_tokens", "9", "accepted"},
		{messages, "max_tokens", "null", "max_tokens"},
		{messages, "model", `"other"`, "not_found_error"},
		{messages, "messages.0.content", long, "too long"},
		{messages, "messages.0.content", `" "`, "empty"},
		{messages, "messages.1.content", `[]`, "empty"},
		{messages, "messages.1.role", `"user"`, "alternate"},
		{messages, "messages.3", `{"role":"assistant","content":"so"}`, "end with the user"},
		{messages, "messages.1.content.0.input", `"{"`, "not an object"},
		{messages, "messages.1.content.0.cache_control", `{"type":"ephemeral"}`, "Found 5"},
		{messages, "messages.2.content.0.tool_use_id", `"b"`, "answers no call"},
		{messages, "messages.2.content", `"go on"`, "no result"},
		{messages, "tools.0.input_schema.type", `"string"`, "must be object"},
		{messages, "tools.0.input_schema.required.0", `"other"`, "not defined"},
		{messages, "max_tokens", "10", "the most"},
		{messages, "messages.1.content.0", `{"type":"thinking","thinking":"","signature":"other"}`, "Invalid `signature`"},
		{responses, "max_output_tokens", "9", "accepted"},
		{responses, "max_output_tokens", "10", "the most"},
		{responses, "store", "true", "stores no"},
		{responses, "previous_response_id", `"resp_1"`, "stores no"},
		{responses, "tools.0.strict", "null", "strict"},
		{responses, "input.1.encrypted_content", "null", "missing or incomplete"},
		{responses, "input.1", `{"type":"item_reference"}`, "cannot be here"},
		{responses, "input.1", `{"role":"assistant","content":"so"}`, "lacks its reasoning"},
		{responses, "input.2.id", "null", "lacks the item"},
		{responses, "input.3.call_id", `"b"`, "answers no call"},
		{responses, "input.3", `{"role":"user","content":"go on"}`, "no result"},
		{chat, "model", `"gpt-5.6-terra"`, "/v1/responses"},
		{chat, "max_tokens", "9", "accepted"},
		{chat, "max_completion_tokens", "9", "only one"},
		{chat, "messages.1.content", long, "context_length_exceeded"},
		{chat, "messages.1.content", `""`, "empty"},
		{chat, "messages.1.role", `"system"`, "cannot be here"},
		{chat, "messages.2.tool_calls.0.id", `""`, "malformed"},
		{chat, "messages.2.tool_calls.0.function.arguments", `"{"`, "not an object"},
		{chat, "messages.3.tool_call_id", `"b"`, "answers no call"},
		{chat, "messages.3.role", `"user"`, "no result"},
		{chat, "tools.0.function.name", `"l s"`, "name"},
		{chat, "tools.0.function.parameters.properties.path.type", `"array"`, "lacks items"},
	} {
		body, _ := sjson.SetRaw(map[string]string{messages: goodMessages, chat: goodChat, responses: goodResponses}[c.path], c.field, c.value)
		if got := send(c.path, "key", body); !strings.Contains(got, c.want) {
			t.Errorf("%s with %s = %.40s: want %q in\n%s", c.path, c.field, c.value, c.want, got)
		}
	}
	if got := send(messages, "", goodMessages); !strings.Contains(got, "authentication_error") {
		t.Errorf("with no key: %s", got)
	}
	if len(server.Requests()) != 3 || len(server.Faults()) == 0 {
		t.Errorf("%d requests reached the script, and the faults are %q", len(server.Requests()), server.Faults())
	}
}
