package api_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"hench/internal/agent/api"
	"hench/internal/core"
	"hench/internal/testkit/agenttest"
	"hench/internal/testkit/modelserver"
)

func thinks(r reply) reply {
	r.Thinks = true
	return r
}

func thinksAndReads(paths ...string) reply {
	r := reply{Text: "I will look.", Thinks: true}
	for _, path := range paths {
		r.ToolCalls = append(r.ToolCalls, use("read_file", "path", path))
	}
	return r
}

func eachThinker(t *testing.T, test func(t *testing.T, vendor string)) {
	for _, vendor := range []string{"claude", "codex"} {
		t.Run(vendor, func(t *testing.T) { test(t, vendor) })
	}
}

// outline gives a letter for each part of the model's replies in a request: t for thinking, w for words and c for a call.
func outline(req request) string {
	letters := map[string]string{
		"thinking": "t", "redacted_thinking": "t", "reasoning": "t", "text": "w", "message": "w", "tool_use": "c", "function_call": "c",
	}
	var all strings.Builder
	for _, part := range gjson.Get(req.Body, `[messages.#(role=="assistant")#.content,input]|@flatten:{"deep":true}`).Array() {
		switch part.Get("role").Str {
		case "user":
		case "assistant":
			all.WriteString("w")
		default:
			all.WriteString(letters[part.Get("type").Str])
		}
	}
	return all.String()
}

// wantOutline takes the outline for each vendor, since the server gives Anthropic's calls two thinking blocks each.
func (r *rig) wantOutline(claude, codex string) {
	r.t.Helper()
	if got, want := outline(r.lastRequest()), map[string]string{"claude": claude, "codex": codex}[r.options.Vendor]; got != want {
		r.t.Errorf("the replies went back as %q, want %q", got, want)
	}
}

func TestThinkingGoesBackInOrder(t *testing.T) {
	eachThinker(t, func(t *testing.T, vendor string) {
		r := strict(t, vendor, inOrder(thinksAndReads("a", "b"), thinksAndReads("c"), thinksAndReads("d"), done()))
		r.succeeds()
		r.wantOutline("twttcttc"+"twttc"+"twttc", "twtctc"+"twtc"+"twtc")
	})
}

func TestThinkingOfACutOffReply(t *testing.T) {
	eachThinker(t, func(t *testing.T, vendor string) {
		inCall := thinksAndReads("a")
		inCall.End = modelserver.CutOff
		r := strict(t, vendor, inOrder(inCall, reply{Thinks: true, End: modelserver.CutOff}, thinksAndReads("b"), done()))
		r.succeeds()
		r.wantOutline("twttc"+"twttc", "twtc"+"twtc")
	})
}

func TestThinkingAfterATrim(t *testing.T) {
	eachThinker(t, func(t *testing.T, vendor string) {
		r := strict(t, vendor, inOrder(
			thinksAndReads("small"), thinksAndReads("large"), thinksAndReads("small"), modelserver.TooLong(), thinksAndReads("other"), done()))
		r.write("large", strings.Repeat("a line of the file\n", 2000))
		r.succeeds()
		// Anthropic's signatures hold up to the output that was removed, and again for what is thought after the trim.
		r.wantOutline("twttc"+"twttc"+"wc"+"twttc", strings.Repeat("twtc", 4))
	})
}

func TestThinkingThroughManyTrims(t *testing.T) {
	eachThinker(t, func(t *testing.T, vendor string) {
		strictWith(t, vendor, modelserver.Rules{Key: key, MaxContext: 40_000}, func(req request) reply {
			if req.Turn > 10 {
				return done()
			}
			path := fmt.Sprint(req.Turn)
			return thinks(calls(use("write_file", "path", path, "content", strings.Repeat("a line\n", 700)), use("read_file", "path", path)))
		}).succeeds()
	})
}

func TestThinkingInAResumedSession(t *testing.T) {
	eachThinker(t, func(t *testing.T, vendor string) {
		r := strict(t, vendor, inOrder(thinks(calls(use("write_file", "path", "AGENTS.md", "content", "Use tabs."))), thinks(done())))
		loop := api.New(r.options)
		call := func() {
			got, err := loop.Call(t.Context(), r.req)
			if err != nil {
				t.Fatal(err)
			}
			r.req.Session = got.Session
		}
		call()
		call()
		r.wantOutline("tttc"+"tw", "tc"+"tw")

		r.req.Access.ReadOnly = true // changes the system prompt
		call()
		r.wantOutline("c"+"w"+"w", "tc"+"tw"+"tw")
	})
}

func TestThinkingThatIsRefused(t *testing.T) {
	eachThinker(t, func(t *testing.T, vendor string) {
		refusal := modelserver.Fail(400, map[string]string{"claude": "Invalid `signature` in `thinking` block", "codex": "invalid_encrypted_content"}[vendor])
		r := strict(t, vendor, inOrder(thinksAndReads("a"), refusal, thinksAndReads("b"), done()))
		r.succeeds()
		r.wantOutline("wc"+"twttc", "wc"+"twtc")

		strict(t, vendor, inOrder(thinksAndReads("a"), refusal)).fails("HTTP 400")
	})
}

func TestAnthropicBlocksOfOtherKinds(t *testing.T) {
	const unknown = `{"type":"of_a_later_model","data":[1]}`
	start := func(index int, block string) string {
		return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
	}
	r, bodies := raw(t, "claude", stream(
		start(0, `{"type":"thinking","thinking":"","signature":"signed"}`),
		start(1, `{"type":"text","text":""}`),
		start(2, unknown),
		start(3, `{"type":"tool_use","id":"a","name":"read_file","input":{"path":"a"}}`),
		start(4, `{"type":"thinking","thinking":"led to nothing","signature":"signed"}`),
		start(5, `{"type":"thinking","thinking":"has no signature"}`),
		`{"type":"message_stop"}`,
	), stream(
		start(0, `{"type":"text","text":`+strconv.Quote(agenttest.Result)+`}`),
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":7,"output_tokens":3}}`,
	))
	if got := r.succeeds().Usage; got.Tokens != (core.Tokens{Input: 7, Output: 3}) || !got.TokensPartial {
		t.Errorf("the usage is %+v", got)
	}
	wantFields(t, bodies()[1], map[string]string{
		"messages.1.content.#": "3", "messages.1.content.0": `{"signature":"signed","thinking":"","type":"thinking"}`,
		"messages.1.content.1": unknown, "messages.1.content.2.input": `{"path":"a"}`,
	})
}
