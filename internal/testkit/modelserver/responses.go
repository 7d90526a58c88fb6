package modelserver

import (
	"cmp"
	"fmt"
	"net/http"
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

func (*responsesCall) stream(w http.ResponseWriter, number int, reply Reply) {
	sendEvent(w, "response.created", `,"response":{"id":"resp_%d"}`, number)
	sendItem := func(item string, args ...any) {
		sendEvent(w, "response.output_item.done", `,"item":%s`, fmt.Sprintf(item, args...))
	}
	if reply.Text != "" {
		sendItem(`{"type":"message","role":"assistant","id":"msg_%d","content":[{"type":"output_text","text":%s}]}`, number, toJSON(reply.Text))
	}
	for i, call := range reply.ToolCalls {
		if text, ok := call.Input.(string); ok {
			sendItem(`{"type":"custom_tool_call","call_id":"call_%d_%d","name":%s,"input":%s}`, number, i, toJSON(call.Name), toJSON(text))
		} else {
			sendItem(`{"type":"function_call","call_id":"call_%d_%d","name":%s,"arguments":%s}`, number, i, toJSON(call.Name), toJSON(reply.arguments(i)))
		}
	}
	if reply.End == Broken {
		return
	}
	event, details := "response.completed", "null"
	if reply.End == CutOff {
		event, details = "response.incomplete", `{"reason":"max_output_tokens"}`
	}
	sendEvent(w, event, `,"response":{"id":"resp_%d","incomplete_details":%s,"usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}}`,
		number, details, reply.promptTokens(), reply.Usage.CacheRead, reply.Usage.Output, reply.promptTokens()+reply.Usage.Output)
}

func (o *responsesCall) fail(w http.ResponseWriter, reply Reply) { failAsOpenAI(w, o.Model, reply) }
