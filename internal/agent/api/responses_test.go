package api_test

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

func responsesResult() http.HandlerFunc {
	return stream(`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"type":"output_text","text":` +
		strconv.Quote(agenttest.Result) + `}]}],` +
		`"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":30},"output_tokens":5}}}`)
}

func TestFormatOfEachServer(t *testing.T) {
	for _, c := range []struct {
		vendor, model, endpoint string
		chatOnly                bool
		want                    string
	}{
		{"codex", "gpt-5.6-terra", "", false, "/v1/responses"},
		{"codex", "m", "", true, "/v1/chat/completions"},
		{"codex", "m", "/v1/chat/completions/", false, "/v1/chat/completions"},
		{"google", "m", "", false, "/v1beta/openai/chat/completions"},
		{"local", "m", "", false, "/v1/chat/completions"},
	} {
		r := strictWith(t, c.vendor, modelserver.Rules{Key: key, ChatOnly: c.chatOnly}, inOrder(calls(use("read_file", "path", "a")), done()))
		r.req.Model = c.model
		r.options.Endpoint += c.endpoint
		r.succeeds()
		if slices.ContainsFunc(r.server.Requests(), func(req request) bool { return req.Path != c.want }) {
			t.Errorf("%+v: the last request went to %s", c, r.lastRequest().Path)
		}
	}
}

func TestGatewayWithoutResponses(t *testing.T) {
	page := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Welcome</html>") }
	read := stream(`{"choices":[{"finish_reason":"tool_calls","delta":{"tool_calls":[{"id":"a","function":{"name":"list_directory"}}]}}]}`)
	for _, first := range []http.HandlerFunc{http.NotFound, status(405, ""), status(501, ""), page} {
		r, bodies := raw(t, "codex", first, read, stream(chatResult()...))
		r.succeeds()
		if sent := bodies(); len(sent) != 3 || !gjson.Get(sent[2], "messages").Exists() {
			t.Errorf("the gateway got %.200q", sent)
		}
	}

	for code, class := range map[int]agent.Class{400: agent.Permanent, 403: agent.Permanent, 500: agent.Transient} {
		r, _ := raw(t, "codex", status(code, "no"))
		_, err := r.run()
		_ = wantSorted(t, err, class, "with /chat/completions at the end")
	}
}

func TestResponsesItems(t *testing.T) {
	const message = `{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"So."}]}`
	replyWith := func(reasoning string) http.HandlerFunc {
		return stream(`{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs_1","summary":[]` + reasoning + `},` +
			message + `,{"type":"function_call","id":"fc_1","call_id":"a","name":"list_directory","arguments":"{}"}]}}`)
	}

	r, bodies := raw(t, "codex", replyWith(`,"encrypted_content":"sealed"`), responsesResult())
	if got := r.succeeds().Usage.Tokens; got != (core.Tokens{Input: 10, CacheRead: 60, CacheWrite: 30, Output: 5}) {
		t.Errorf("the tokens are %+v", got)
	}
	wantFields(t, bodies()[1], map[string]string{
		"include": `["reasoning.encrypted_content"]`, "input.1.encrypted_content": `"sealed"`, "input.2": message, "input.3.id": `"fc_1"`,
	})

	// Reasoning that is only an id cannot go back, and neither can the ids that point to it.
	r, bodies = raw(t, "codex", replyWith(""), responsesResult())
	r.succeeds()
	wantFields(t, bodies()[1], map[string]string{"input.#.id": "[]", "input.1.phase": `"commentary"`, "input.2.call_id": `"a"`})
}

func TestModelThatDoesNotReason(t *testing.T) {
	r, bodies := raw(t, "codex", status(400, `{"error":{"message":"Not with this model.","param":"include"}}`), responsesResult())
	r.succeeds()
	wantFields(t, bodies()[1], map[string]string{"include": ""})
}

func TestPromptRefusedInTheStream(t *testing.T) {
	r, _ := raw(t, "codex", stream(`{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":"Against the usage policy"}}}`))
	r.fails("usage policy")
}
