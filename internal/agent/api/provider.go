package api

import (
	"context"
	"errors"
	"strings"

	"hench/internal/core"
)

// provider speaks one wire format, for one Call.
type provider interface {
	// send makes one request through w, with no retry. The answer holds whatever arrived, even with an error.
	send(ctx context.Context, c *conversation, w *wire) (answer, error)
}

// answer is the model's reply to one request.
type answer struct {
	message
	end    ending
	model  string
	tokens core.Tokens // zero when the server does not tell
}

type ending int

const (
	unfinished ending = iota
	whole
	cutOff
	refused
	malformedCall // Gemini could not read the tool call that its model wrote
)

// endingOf reads the reason for a reply's end, in any format's words.
func endingOf(reason string) ending {
	// Gemini adds a reason of its own, as in "function_call_filter: MALFORMED_FUNCTION_CALL".
	kind, _, _ := strings.Cut(strings.ToLower(reason), ":")
	switch kind {
	case "":
		return unfinished
	case "max_tokens", "length", "model_context_window_exceeded":
		return cutOff
	case "refusal", "content_filter":
		return refused
	case "function_call_filter", "malformed_function_call":
		return malformedCall
	default:
		return whole
	}
}

// trimEnd removes the thinking from the end of a reply, since no API accepts thinking that nothing follows.
func trimEnd[T any](parts []T, isThinking func(T) bool) []T {
	for len(parts) > 0 && isThinking(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	return parts
}

var errBrokenStream = errors.New("the reply's stream ended early")
