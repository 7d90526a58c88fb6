package api_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hench/internal/core"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

func wantFields(t *testing.T, body string, fields map[string]string) {
	t.Helper()
	for path, want := range fields {
		if got := gjson.Get(body, path).Raw; got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

// chatResult is as little as a server can send: no reason for the end, and no usage.
func chatResult() []string {
	return []string{`{"choices":[{"delta":{"content":` + strconv.Quote(agenttest.Result) + `}}]}`, "[DONE]"}
}

func TestVariablesOfTheSDKs(t *testing.T) {
	for _, c := range []struct{ vendor, keyName, urlName, path string }{
		{"claude", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", ""},
		{"claude", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "/v1/"},
		{"codex", "OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1"},
	} {
		t.Run(c.keyName, func(t *testing.T) {
			r := strict(t, c.vendor, inOrder(done()))
			t.Setenv(c.urlName, r.server.URL+c.path)
			t.Setenv(c.keyName, "outranked")
			r.options.Endpoint = ""
			r.succeeds()

			t.Setenv(c.keyName, key)
			r.options.Key = ""
			r.succeeds()
		})
	}
}

func TestOpenAIKeyGoesNowhereElse(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "for-openai-only")
	}
	t.Setenv("GEMINI_API_KEY", key)
	for vendor, wanted := range map[string]string{"google": key, "local": ""} {
		r := strictWith(t, vendor, modelserver.Rules{Key: wanted}, inOrder(done()))
		r.options.Key = ""
		r.succeeds()
		if sent := fmt.Sprint(r.lastRequest()); strings.Contains(sent, "for-openai-only") {
			t.Errorf("%s got %s", vendor, sent)
		}
	}
}

func TestLocalModelIsTheOneListed(t *testing.T) {
	r := strictWith(t, "local", modelserver.Rules{Key: key, Models: []string{"nomic-embed", "qwen"}}, inOrder(done()))
	r.req.Model = ""
	if got := r.succeeds(); got.Model != "qwen" {
		t.Errorf("the model is %q", got.Model)
	}

	r, bodies := raw(t, "local", status(404, ""), stream(chatResult()...))
	r.req.Model = ""
	r.succeeds()
	wantFields(t, bodies()[1], map[string]string{"model": ""})
}

func TestCacheMarks(t *testing.T) {
	const mark = `{"ttl":"1h","type":"ephemeral"}`
	read := func(path string) reply { return calls(use("read_file", "path", path)) }
	r := strict(t, "claude", inOrder(read("a"), read("b"), read("c"), done()))
	r.options.CacheTTL = "1h"
	r.succeeds()
	wantFields(t, r.lastRequest().Body, map[string]string{
		"system.0.cache_control": mark, "messages.2.content.0.cache_control": "",
		"messages.4.content.0.cache_control": mark, "messages.6.content.0.cache_control": mark,
	})

	r.options.PromptCache = false
	r.succeeds()
	if body := r.lastRequest().Body; strings.Contains(body, "cache_control") {
		t.Error(body)
	}
}

func TestGeminiDialect(t *testing.T) {
	const signature = `{"google":{"thought_signature":"signed"}}`
	r, bodies := raw(t, "google", stream(
		`{"choices":[{"delta":{"reasoning_content":"hm","tool_calls":[`+
			`{"id":"","extra_content":`+signature+`,"function":{"name":"read_file","arguments":"{\"path\":\"a\"}"}},`+
			`{"id":"","function":{"name":"read_file","arguments":"{\"path\":\"b\"}"}}]},"finish_reason":"stop"}],`+
			`"usage":{"prompt_tokens":100,"completion_tokens":5,"total_tokens":130}}`,
	), stream(chatResult()...))

	if got := r.succeeds().Usage; got.Tokens != (core.Tokens{Input: 100, Output: 30}) || !got.TokensPartial {
		t.Errorf("the usage is %+v", got)
	}
	body := bodies()[1]
	ids := gjson.Get(body, "messages.2.tool_calls.#.id").Array()
	if len(ids) != 2 || ids[0].Str == "" || ids[0].Str == ids[1].Str {
		t.Fatalf("the ids are %v", ids)
	}
	wantFields(t, body, map[string]string{
		"messages.2.tool_calls.0.extra_content": signature, "messages.2.reasoning_content": `"hm"`,
		"messages.3.tool_call_id": ids[0].Raw, "messages.4.tool_call_id": ids[1].Raw, "max_tokens": "4096",
	})
}

func TestParametersThatAServerRefuses(t *testing.T) {
	r, bodies := raw(t, "codex",
		status(422, "unknown field max_completion_tokens"), status(400, "unknown field stream_options"), stream(chatResult()...))
	r.options.Endpoint += "/v1/chat/completions"
	r.succeeds()
	wantFields(t, bodies()[0], map[string]string{"max_completion_tokens": "4096", "max_tokens": "", "stream_options.include_usage": "true"})
	wantFields(t, bodies()[2], map[string]string{"max_completion_tokens": "", "max_tokens": "4096", "stream_options": ""})
}

func TestFilteredReplyRunsNothing(t *testing.T) {
	const write = `"name":"write_file","arguments":"{\"path\":\"a\",\"content\":\"\"}"`
	for vendor, event := range map[string]string{
		"google": `{"choices":[{"finish_reason":"content_filter: SAFETY","delta":{"tool_calls":[{"id":"a","function":{` + write + `}}]}}]}`,
		"codex": `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"},` +
			`"output":[{"type":"function_call","call_id":"a",` + write + `}]}}`,
	} {
		r, _ := raw(t, vendor, stream(event))
		r.fails("safety filter")
		if r.has("a") {
			t.Errorf("%s: the call was run", vendor)
		}
	}
}

func TestMalformedCall(t *testing.T) {
	each := core.Tokens{Input: 10, Output: 1}
	malformed := calls(use("write_file", "path", "half", "content", "x"))
	malformed.End, malformed.Usage = modelserver.MalformedCall, each
	empty := reply{End: modelserver.MalformedCall, Usage: each}

	r := strict(t, "google", inOrder(empty, malformed, calls(use("write_file", "path", "whole", "content", "x")), empty, done()))
	got := r.succeeds()
	if r.has("half") || !r.has("whole") || got.Usage.Tokens != each.Plus(each).Plus(each) {
		t.Errorf("half: %v, whole: %v, usage: %+v", r.has("half"), r.has("whole"), got.Usage)
	}
	if told := r.server.Requests()[1].Text; !strings.Contains(told, "malformed") {
		t.Errorf("the model was told\n%s", told)
	}

	strict(t, "google", inOrder(empty)).fails("still malformed after 3")
}
