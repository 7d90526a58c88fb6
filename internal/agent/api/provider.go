package api

import (
	"context"
	"errors"

	"hench/internal/core"
)

// provider speaks one wire format, for one Call.
type provider interface {
	// send makes a request through w, with no retry. The answer holds what came, even beside an error.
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
)

// endingOf reads the reason for a reply's end, in either format's words.
func endingOf(reason string) ending {
	switch reason {
	case "":
		return unfinished
	case "max_tokens", "length", "model_context_window_exceeded":
		return cutOff
	case "refusal", "content_filter":
		return refused
	default:
		return whole
	}
}

var errBrokenStream = errors.New("the reply's stream ended early")
