package modelserver

import (
	"fmt"
	"net/http"
)

// chatCall is a call to the streaming form of OpenAI's Chat Completions API.
type chatCall struct {
	Model    string `json:"model"`
	Stream   bool   `json:"stream"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Function struct {
			Name string `json:"name"`
		} `json:"function"`
	} `json:"tools"`
}

func (o *chatCall) conversation() conversation {
	c := conversation{model: o.Model}
	for _, t := range o.Tools {
		c.tools = append(c.tools, t.Function.Name)
	}
	for _, m := range o.Messages {
		if m.Role == user {
			c.add(user, m.Content)
		} else {
			c.add(m.Role, content{{Text: m.Content.text()}})
		}
	}
	return c
}

func (o *chatCall) stream(w http.ResponseWriter, number int, reply Reply) {
	if !o.Stream {
		o.fail(w, Fail(http.StatusBadRequest, "the scripted server only streams"))
		return
	}
	send := func(fields string, args ...any) {
		sendData(w, `{"id":"chatcmpl-%d","object":"chat.completion.chunk","created":1,"model":%s,%s}`,
			number, toJSON(o.Model), fmt.Sprintf(fields, args...))
	}
	const delta = `"choices":[{"index":0,"delta":{"role":"assistant",%s},"finish_reason":null}]`

	if reply.Text != "" {
		send(delta, `"content":`+toJSON(reply.Text))
	}
	reason := "stop"
	for i, call := range reply.ToolCalls {
		reason = "tool_calls"
		send(delta, fmt.Sprintf(`"tool_calls":[{"index":%d,"id":"call_%d_%d","type":"function","function":{"name":%s,"arguments":%s}}]`,
			i, number, i, toJSON(call.Name), toJSON(reply.arguments(i))))
	}
	if reply.End == Broken {
		return
	}
	if reply.End == CutOff {
		reason = "length"
	}
	if reply.End == MalformedCall {
		reason = "function_call_filter: MALFORMED_FUNCTION_CALL"
	}
	send(`"choices":[{"index":0,"delta":{},"finish_reason":%q}],`+
		`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}`,
		reason, reply.promptTokens(), reply.Usage.Output, reply.promptTokens()+reply.Usage.Output, reply.Usage.CacheRead)
	sendData(w, "[DONE]")
}

func (o *chatCall) fail(w http.ResponseWriter, reply Reply) { failAsOpenAI(w, o.Model, reply) }

func failAsOpenAI(w http.ResponseWriter, model string, reply Reply) {
	send := func(status int, kind, code, message string) {
		sendJSON(w, status, `{"error":{"message":%s,"type":%q,"param":null,"code":%q}}`, toJSON(message), kind, code)
	}
	const invalid = "invalid_request_error"
	switch f := reply.Failure; {
	case reply.Limit != nil:
		sendJSON(w, f.Status, `{"error":{"type":"usage_limit_reached","message":"The usage limit has been reached","plan_type":"plus","resets_at":%d}}`,
			reply.Limit.Reset.Unix())
	case f.cause == badKey:
		send(f.Status, invalid, "invalid_api_key", "Incorrect API key provided.")
	case f.cause == noCredit:
		send(http.StatusTooManyRequests, "insufficient_quota", "insufficient_quota",
			"You exceeded your current quota, please check your plan and billing details.")
	case f.cause == unknownModel:
		send(f.Status, invalid, "model_not_found", "The model `"+model+"` does not exist or you do not have access to it.")
	case f.cause == overloaded:
		send(http.StatusServiceUnavailable, "server_error", "", "The engine is currently overloaded, please try again later.")
	case f.cause == tooLong:
		send(f.Status, invalid, "context_length_exceeded", "This model's maximum context length is 128000 tokens.")
	case f.Status == http.StatusTooManyRequests:
		send(f.Status, "requests", "rate_limit_exceeded", f.Message)
	case f.Status >= http.StatusInternalServerError:
		send(f.Status, "server_error", "", f.Message)
	default:
		send(f.Status, invalid, "", f.Message)
	}
}
