package modelserver_test

import (
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"hench/internal/testkit/modelserver"
)

func post(t *testing.T, path string, reply modelserver.Reply, body string) (asked modelserver.Request, header http.Header, answer string) {
	t.Helper()
	server := modelserver.Start(func(modelserver.Request) modelserver.Reply { return reply })
	defer server.Close()
	response, err := http.Post(server.URL+path, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	asked = server.Requests()[0]
	asked.Path, asked.Header, asked.Body = "", nil, ""
	return asked, response.Header, string(data)
}

func TestConversation(t *testing.T) {
	reply := modelserver.Reply{ToolCalls: []modelserver.ToolCall{{Name: "ls", Input: map[string]string{"path": "."}}}}
	got, _, answer := post(t, "/v1/messages?beta=true", reply, `{"model":"m","stream":true,"system":"rules","tools":[{"name":"ls"}],"messages":[
		{"role":"user","content":[{"type":"text","text":"<system-reminder>"},{"type":"text","text":"task"}]},
		{"role":"assistant","content":"first"},
		{"role":"user","content":[{"type":"tool_result","content":"old"}]},
		{"role":"assistant","content":"second"},
		{"role":"user","content":[{"type":"tool_result","is_error":true,"content":[{"type":"text","text":"new"}]}]}]}`)

	want := modelserver.Request{
		Model: "m", Prompt: "task", Text: "rules\n<system-reminder>\ntask\nfirst\nold\nsecond\nnew", Turn: 3,
		ToolResults: []modelserver.ToolResult{{Text: "new", IsError: true}}, Tools: []string{"ls"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if !strings.Contains(answer, `"partial_json":"{\"path\":\".\"}"`) || !strings.Contains(answer, `"stop_reason":"tool_use"`) {
		t.Errorf("the answer is\n%s", answer)
	}
}

func TestSubscriptionLimit(t *testing.T) {
	_, header, answer := post(t, "/v1/messages", modelserver.SubscriptionLimit(time.Unix(1798886160, 0)), `{"stream":true}`)

	if header.Get("Anthropic-Ratelimit-Unified-Reset") != "1798886160" || !strings.Contains(answer, "rate_limit_error") {
		t.Errorf("got %v and %s", header, answer)
	}
}

func TestOtherFormats(t *testing.T) {
	for path, c := range map[string]struct{ body, call, badKey string }{
		"/v1/chat/completions": {`{"model":"m","stream":true,"tools":[{"function":{"name":"ls"}}],"messages":[
			{"role":"system","content":"rules"},{"role":"user","content":"task"},
			{"role":"assistant","content":null},{"role":"tool","content":"files"}]}`,
			`"function":{"name":"ls","arguments":"{}"}`, "invalid_api_key"},
		"/v1/responses": {`{"model":"m","instructions":"rules","tools":[{"name":"ls"}],"input":[
			{"role":"user","content":[{"text":"task"}]},{"type":"function_call"},{"type":"function_call_output","output":"files"}]}`,
			`"name":"ls","arguments":"{}"`, "invalid_api_key"},
		"/v1beta/models/m:streamGenerateContent": {`{"systemInstruction":{"parts":[{"text":"rules"}]},
			"tools":[{"functionDeclarations":[{"name":"ls"}]}],"contents":[{"role":"user","parts":[{"text":"task"}]},
			{"role":"model","parts":[{"functionCall":{}}]},{"role":"user","parts":[{"functionResponse":{"response":{"output":"files"}}}]}]}`,
			`"functionCall":{"name":"ls","args":{}}`, "INVALID_ARGUMENT"},
	} {
		got, _, answer := post(t, path, modelserver.Reply{ToolCalls: []modelserver.ToolCall{{Name: "ls", Input: struct{}{}}}}, c.body)
		want := modelserver.Request{
			Model: "m", Prompt: "task", Text: "rules\ntask\n\nfiles", Turn: 2,
			ToolResults: []modelserver.ToolResult{{Text: "files"}}, Tools: []string{"ls"},
		}
		if !reflect.DeepEqual(got, want) || !strings.Contains(answer, c.call) {
			t.Errorf("%s: got %+v, and the answer is\n%s", path, got, answer)
		}
		if _, _, answer := post(t, path, modelserver.Unauthorized(), c.body); !strings.Contains(answer, c.badKey) {
			t.Errorf("%s: the refusal is %s", path, answer)
		}
	}
}
