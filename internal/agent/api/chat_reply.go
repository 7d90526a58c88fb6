package api

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hench/internal/core"
)

// chatReply gathers a stream of Chat Completions. The SDK's accumulator relies on
// ids and indexes that other servers leave out, and drops the fields that they add.
type chatReply struct {
	answer
	said, reasoned strings.Builder
	indexes        []string // of the calls, as the server gave them
}

func (r *chatReply) add(rawChunk string) {
	chunk := gjson.Parse(rawChunk)
	r.model = cmp.Or(chunk.Get("model").Str, r.model)
	r.tokens = cmp.Or(chatTokens(chunk.Get("usage")), r.tokens)

	choice := chunk.Get("choices.0")
	r.end = cmp.Or(endingOf(choice.Get("finish_reason").Str), r.end)
	delta := choice.Get("delta")
	r.said.WriteString(delta.Get("content").Str + delta.Get("refusal").Str)
	r.reasoned.WriteString(delta.Get("reasoning_content").Str)
	for _, piece := range delta.Get("tool_calls").Array() {
		r.addToCall(piece)
	}
}

func (r *chatReply) addToCall(piece gjson.Result) {
	index, id := piece.Get("index").String(), piece.Get("id").Str
	name, arguments := piece.Get("function.name").Str, piece.Get("function.arguments").String()

	var call *toolCall
	for i, given := range slices.Backward(r.indexes) {
		if index == "" || index == given {
			call = &r.calls[i]
			break
		}
	}
	if call == nil || call.isFollowedBy(id, name, arguments) {
		r.calls = append(r.calls, toolCall{})
		r.indexes = append(r.indexes, index)
		call = &r.calls[len(r.calls)-1]
	}
	call.id = cmp.Or(call.id, id)
	call.name = cmp.Or(call.name, name)
	call.input = append(call.input, arguments...)
	if extra := piece.Get("extra_content"); extra.IsObject() {
		call.extra = json.RawMessage(extra.Raw)
	}
}

// isFollowedBy reports whether a piece starts another call, for servers that give all calls one index or none.
func (t *toolCall) isFollowedBy(id, name, arguments string) bool {
	if name == "" || t.name == "" {
		return false
	}
	if name != t.name || (id != "" && t.id != "" && id != t.id) {
		return true
	}
	return json.Valid(t.input) && (arguments != "" || id == "")
}

func (r *chatReply) finish() answer {
	r.text = r.said.String()
	r.reasoning = r.reasoned.String()
	return r.answer
}

func chatTokens(usage gjson.Result) core.Tokens {
	count := func(path string) int64 { return max(0, usage.Get(path).Int()) }
	prompt := count("prompt_tokens")
	read, written := count("prompt_tokens_details.cached_tokens"), count("prompt_tokens_details.cache_write_tokens")
	return core.Tokens{
		Input: max(0, prompt-read-written), CacheRead: read, CacheWrite: written,
		Output: max(count("completion_tokens"), count("total_tokens")-prompt), // Gemini has its thinking only in the total
	}
}
