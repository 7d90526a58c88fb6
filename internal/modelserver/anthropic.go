package modelserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
)

// serveAnthropic speaks the streaming form of the Messages API.
func (s *Server) serveAnthropic(w http.ResponseWriter, r *http.Request) {
	var body anthropicRequest
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		writeAnthropicFailure(w, Failure{http.StatusBadRequest, err.Error()})
		return
	}
	reply, number := s.answer(body.neutral())

	maps.Copy(w.Header(), reply.Header)
	if reply.Limit != nil {
		const prefix = "Anthropic-Ratelimit-Unified-"
		w.Header().Set(prefix+"Status", "rejected")
		w.Header().Set(prefix+"Reset", strconv.FormatInt(reply.Limit.Reset.Unix(), 10))
		w.Header().Set(prefix+"Representative-Claim", "five_hour")
		if reply.Failure == nil {
			w.Header().Set(prefix+"Overage-Status", "allowed")
		}
	}
	switch {
	case reply.Failure != nil:
		writeAnthropicFailure(w, *reply.Failure)
	case !body.Stream:
		writeAnthropicFailure(w, Failure{http.StatusBadRequest, "the scripted server only streams"})
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		writeAnthropicStream(w, body.Model, number, reply)
	}
}

func writeAnthropicStream(w io.Writer, model string, number int, reply Reply) {
	send := func(event, fields string, args ...any) {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, fmt.Sprintf(fields, args...))
	}
	index := 0
	sendBlock := func(start, delta string) {
		send("content_block_start", `,"index":%d,"content_block":%s`, index, start)
		send("content_block_delta", `,"index":%d,"delta":%s`, index, delta)
		send("content_block_stop", `,"index":%d`, index)
		index++
	}

	// As with the real API, the output count is a placeholder until the end.
	send("message_start", `,"message":{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],`+
		`"usage":{"input_tokens":%d,"cache_creation_input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":%d}}`,
		number, toJSON(model), reply.Usage.Input, reply.Usage.CacheWrite, reply.Usage.CacheRead, min(1, reply.Usage.Output))
	if reply.Text != "" {
		sendBlock(`{"type":"text","text":""}`, `{"type":"text_delta","text":`+toJSON(reply.Text)+`}`)
	}
	stopReason := "end_turn"
	for _, call := range reply.ToolCalls {
		stopReason = "tool_use"
		sendBlock(
			fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d_%d","name":%s,"input":{}}`, number, index, toJSON(call.Name)),
			`{"type":"input_json_delta","partial_json":`+toJSON(toJSON(call.Input))+`}`)
	}
	send("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stopReason, reply.Usage.Output)
	send("message_stop", "")
}

func writeAnthropicFailure(w http.ResponseWriter, f Failure) {
	kinds := map[int]string{
		http.StatusBadRequest:      "invalid_request_error",
		http.StatusUnauthorized:    "authentication_error",
		http.StatusForbidden:       "permission_error",
		http.StatusNotFound:        "not_found_error",
		http.StatusTooManyRequests: "rate_limit_error",
		StatusOverloaded:           "overloaded_error",
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.Status)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":%q,"message":%s}}`, cmp.Or(kinds[f.Status], "api_error"), toJSON(f.Message))
}

// toJSON panics on a value that has no JSON form, which is a mistake in the script.
func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
