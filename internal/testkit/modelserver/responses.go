package modelserver

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// responsesCall is a call to the streaming form of OpenAI's Responses API.
type responsesCall struct {
	Model        string  `json:"model"`
	Instructions content `json:"instructions"`
	Input        []struct {
		Type    string          `json:"type"`
		Role    string          `json:"role"`
		Content content         `json:"content"`
		Output  content         `json:"output"`
		Tools   []responsesTool `json:"tools"`
	} `json:"input"`
	Tools []responsesTool `json:"tools"`
}

type responsesTool struct {
	Type string `json:"type"`
	Name string `json:"name"`
}

func (o *responsesCall) conversation() conversation {
	c := conversation{model: o.Model}
	c.add(system, o.Instructions)
	tools := o.Tools
	for _, item := range o.Input {
		tools = append(tools, item.Tools...)
		switch {
		case strings.HasSuffix(item.Type, "_call"):
			c.add(assistant, content{{}})
		case strings.HasSuffix(item.Type, "_call_output"):
			c.add(tool, content{{Text: item.Output.text()}})
		default:
			c.add(item.Role, item.Content)
		}
	}
	for _, t := range tools {
		c.tools = append(c.tools, cmp.Or(t.Name, t.Type))
	}
	return c
}

// These ids pair each reasoning item with the item that it led to, so that a
// strict server needs no state.
const (
	reasoningPrefix = "rs_"
	reasonedSuffix  = "_reasoned"
)

func encrypted(reasoningID string) string { return "encrypted:" + reasoningID }

func (o *responsesCall) stream(w http.ResponseWriter, number int, reply Reply) {
	sendEvent(w, "response.created", `,"response":{"id":"resp_%d"}`, number)
	sendItem := func(item string, args ...any) {
		sendEvent(w, "response.output_item.done", `,"item":%s`, fmt.Sprintf(item, args...))
	}
	// reason sends the reasoning for an item, if the reply has any, and returns the item's id.
	reason := func(kind string, index int) string {
		id := fmt.Sprintf("%s_%d_%d", kind, number, index)
		if !reply.Thinks {
			return id
		}
		id += reasonedSuffix
		const item = `{"type":"reasoning","id":%q,"summary":[],"encrypted_content":%q}`
		sendEvent(w, "response.output_item.added", `,"item":`+item, reasoningPrefix+id, "incomplete")
		sendItem(item, reasoningPrefix+id, encrypted(reasoningPrefix+id))
		return id
	}
	if reply.Text != "" {
		sendItem(`{"type":"message","role":"assistant","id":%q,"content":[{"type":"output_text","text":%s}]}`, reason("msg", 0), toJSON(reply.Text))
	} else if len(reply.ToolCalls) == 0 {
		reason("msg", 0)
	}
	for i, call := range reply.ToolCalls {
		if text, ok := call.Input.(string); ok && !slices.Contains(o.Tools, responsesTool{"function", call.Name}) {
			sendItem(`{"type":"custom_tool_call","call_id":"call_%d_%d","name":%s,"input":%s}`, number, i, toJSON(call.Name), toJSON(text))
		} else {
			sendItem(`{"type":"function_call","id":%q,"call_id":"call_%d_%d","name":%s,"arguments":%s}`,
				reason("fc", i), number, i, toJSON(call.Name), toJSON(reply.arguments(i)))
		}
	}
	if reply.End == Broken {
		return
	}
	event, details := "response.completed", "null"
	if reply.End == CutOff {
		event = "response.incomplete"
		details = `{"reason":"max_output_tokens"}`
	}
	sendEvent(w, event, `,"response":{"id":"resp_%d","model":%s,"incomplete_details":%s,`+
		`"usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}}`,
		number, toJSON(o.Model), details, reply.promptTokens(), reply.Usage.CacheRead, reply.Usage.Output, reply.promptTokens()+reply.Usage.Output)
}

func (o *responsesCall) fail(w http.ResponseWriter, reply Reply) { failAsOpenAI(w, o.Model, reply) }
