package modelserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"
)

// anthropicCall is a call to the streaming form of the Messages API.
type anthropicCall struct {
	Model    string  `json:"model"`
	Stream   bool    `json:"stream"`
	System   content `json:"system"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Name string `json:"name"`
	} `json:"tools"`

	body gjson.Result
}

// UnmarshalJSON also keeps the body, which the signatures of thinking blocks cover.
func (a *anthropicCall) UnmarshalJSON(data []byte) error {
	type fields anthropicCall
	a.body = gjson.ParseBytes(data)
	return json.Unmarshal(data, (*fields)(a))
}

func (a *anthropicCall) conversation() conversation {
	c := conversation{model: a.Model}
	for _, t := range a.Tools {
		c.tools = append(c.tools, t.Name)
	}
	c.add(system, a.System)
	for _, m := range a.Messages {
		for _, block := range m.Content {
			if block.Type == "tool_result" {
				c.messages = append(c.messages, message{tool, block.Content.text(), block.IsError})
			} else {
				c.add(m.Role, content{block})
			}
		}
	}
	return c
}

func (a *anthropicCall) stream(w http.ResponseWriter, number int, reply Reply) {
	if !a.Stream {
		a.fail(w, Fail(http.StatusBadRequest, "the scripted server only streams"))
		return
	}
	setAnthropicLimit(w.Header(), reply)
	index := 0
	sendBlock := func(start string, deltas ...string) {
		sendEvent(w, "content_block_start", `,"index":%d,"content_block":%s`, index, start)
		for _, delta := range deltas {
			sendEvent(w, "content_block_delta", `,"index":%d,"delta":%s`, index, delta)
		}
		sendEvent(w, "content_block_stop", `,"index":%d`, index)
		index++
	}
	signer, _ := readSignatures(a.body) // Only a strict server checks the signatures.
	think := func(text string) {
		if reply.Thinks {
			sendBlock(`{"type":"thinking","thinking":"","signature":""}`, `{"type":"thinking_delta","thinking":`+toJSON(text)+`}`,
				`{"type":"signature_delta","signature":`+toJSON(signer.sign(text))+`}`)
		}
	}

	// As with the real API, the output count is a placeholder until the end.
	sendEvent(w, "message_start", `,"message":{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],`+
		`"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d,`+
		`"cache_creation":{"ephemeral_5m_input_tokens":%d,"ephemeral_1h_input_tokens":%d}}}`,
		number, toJSON(a.Model), reply.Usage.Input, reply.Usage.CacheWrite, reply.Usage.CacheRead, min(1, reply.Usage.Output),
		reply.Usage.CacheWrite-reply.Usage.CacheWriteHour, reply.Usage.CacheWriteHour)
	think("Is a < b?")
	if reply.Text != "" {
		signer.add(`{"type":"text","text":` + toJSON(reply.Text) + `}`)
		sendBlock(`{"type":"text","text":""}`, `{"type":"text_delta","text":`+toJSON(reply.Text)+`}`)
	}
	stopReason := "end_turn"
	for i, call := range reply.ToolCalls {
		stopReason = "tool_use"
		if reply.Thinks {
			sendBlock(`{"type":"redacted_thinking","data":` + toJSON(signer.sign("")) + `}`)
		}
		think(call.Name)
		use := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d_%d","name":%s,"input":`, number, index, toJSON(call.Name))
		signer.add(use + reply.arguments(i) + `}`)
		sendBlock(use+`{}}`, `{"type":"input_json_delta","partial_json":`+toJSON(reply.arguments(i))+`}`)
	}
	if reply.End == Broken {
		return
	}
	if reply.End == CutOff {
		stopReason = "max_tokens"
	}
	sendEvent(w, "message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stopReason, reply.Usage.Output)
	sendEvent(w, "message_stop", "")
}

func (*anthropicCall) fail(w http.ResponseWriter, reply Reply) {
	kinds := map[int]string{
		http.StatusBadRequest:      "invalid_request_error",
		http.StatusUnauthorized:    "authentication_error",
		http.StatusForbidden:       "permission_error",
		http.StatusNotFound:        "not_found_error",
		http.StatusTooManyRequests: "rate_limit_error",
		StatusOverloaded:           "overloaded_error",
	}
	setAnthropicLimit(w.Header(), reply)
	f := reply.Failure
	sendJSON(w, f.Status, `{"type":"error","error":{"type":%q,"message":%s}}`, cmp.Or(kinds[f.Status], "api_error"), toJSON(f.Message))
}

func setAnthropicLimit(header http.Header, reply Reply) {
	if reply.Limit == nil {
		return
	}
	const prefix = "Anthropic-Ratelimit-Unified-"
	header.Set(prefix+"Status", "rejected")
	header.Set(prefix+"Reset", strconv.FormatInt(reply.Limit.Reset.Unix(), 10))
	header.Set(prefix+"Representative-Claim", "five_hour")
	if reply.Failure == nil {
		header.Set(prefix+"Overage-Status", "allowed")
	}
}
