package rovodev

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"hench/internal/agent"
	"hench/internal/agent/resident"
	"hench/internal/core"
)

// turn follows the events of one prompt.
type turn struct {
	call    *resident.Call
	reply   agent.Reply
	message resident.Message
	failure *agent.Failure
}

// read takes one event, and reports whether it was the last.
func (t *turn) read(kind, data string) (done bool) {
	if !gjson.Valid(data) {
		return kind == "close"
	}
	event := gjson.Parse(data)
	kind = cmp.Or(kind, event.Get("event_kind").Str)
	if kind == "ping" {
		return false
	}
	if line, err := sjson.Set(data, "event_kind", kind); err == nil {
		t.call.Record(line)
	}

	switch kind {
	case "text":
		t.message.Take()
		t.message.Add(event.Get("content").Str)
	case "part_start":
		if event.Get("part.part_kind").Str == "text" {
			t.message.Add(event.Get("part.content").Str)
		}
	case "part_delta":
		if event.Get("delta.part_delta_kind").Str == "text" {
			t.message.Add(event.Get("delta.content_delta").Str)
		}
	case "on_call_tools_start":
		t.endMessage()
		for _, tool := range event.Get("parts").Array() {
			// The arguments are an object, or a string that holds one.
			t.call.UseTool(tool.Get("tool_name").Str, agent.MainArgument(gjson.Parse(tool.Get("args").String())))
		}
	case "tool-return", "tool_return":
		t.endMessage()
	case "request-usage":
		t.count(event)
	case "exception":
		message := strings.TrimSpace(event.Get("title").Str + "\n" + event.Get("message").Str)
		t.failure = &agent.Failure{Words: message + "\n" + event.Get("type").Str, Message: message}
	}
	return kind == "close"
}

func (t *turn) endMessage() {
	text := t.message.Take()
	t.call.Say(text)
	t.reply.Text = cmp.Or(text, t.reply.Text)
}

func (t *turn) count(event gjson.Result) {
	figure := func(kind string) int64 { return max(0, event.Get(kind+"_tokens").Int()) }
	tokens := core.Tokens{Input: figure("input"), Output: figure("output"), CacheRead: figure("cache_read"), CacheWrite: figure("cache_write")}
	// These figures come from Pydantic AI, whose input includes the cache in all but its early releases.
	if cache := tokens.CacheRead + tokens.CacheWrite; tokens.Input >= cache {
		tokens.Input -= cache
	}
	t.reply.Turns++
	t.reply.Usage = t.reply.Usage.Plus(core.Usage{Tokens: tokens, CostPartial: true})
	t.call.Spend(t.reply.Usage, t.reply.Model)
}
