package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hench/internal/agent"
)

const maxQuoted = 2 << 10

// refusal is a server's error, in any provider's shape.
type refusal struct {
	status int // 0 for one that came inside a stream, or from the network
	header http.Header
	body   string
}

func (r *refusal) Error() string {
	text := cmp.Or(r.field("error.message").Str, r.field("error").Str, r.field("message").Str, strings.TrimSpace(r.body))
	if len(text) > maxQuoted {
		// Whole words only: a key that is cut in half is no longer recognised.
		text = text[:max(0, strings.LastIndexAny(text[:maxQuoted], " \n"))] + "…"
	}
	if r.status == 0 {
		return text
	}
	return fmt.Sprintf("HTTP %d: %s", r.status, cmp.Or(text, http.StatusText(r.status)))
}

func (r *refusal) field(path string) gjson.Result {
	if strings.HasPrefix(r.body, "[") { // Gemini wraps its error in a list
		path = "0." + path
	}
	return gjson.Get(r.body, path)
}

// mentions reports whether the body holds one of the lower-case phrases.
func (r *refusal) mentions(phrases ...string) bool { return agent.Mentions(r.body, phrases...) }

// tooLong reports whether the conversation does not fit the model's context.
func (r *refusal) tooLong() bool {
	return r.status == http.StatusRequestEntityTooLarge || r.mentions(
		"prompt is too long", "context_length_exceeded", "context length", "context size", "context window", "context limit",
		"exceeds the maximum number of tokens", "request too large")
}

// aboutReplyLimit reports whether the server names the limit on a reply as its reason.
func (r *refusal) aboutReplyLimit() bool {
	return r.status != http.StatusTooManyRequests &&
		r.mentions("max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens", "max_new_tokens", "maximum tokens")
}

// aboutThinking reports whether the server refuses the model's earlier thinking.
func (r *refusal) aboutThinking() bool {
	return (r.status == http.StatusBadRequest || r.status == http.StatusNotFound) &&
		r.mentions("thinking", "reasoning", "encrypted_content", "'rs_")
}

// unknownPath reports whether the server lacks the API that the request used.
func (r *refusal) unknownPath() bool {
	return r.status == http.StatusMethodNotAllowed || r.status == http.StatusNotImplemented ||
		(r.status == http.StatusNotFound && r.field("error.code").Str != "model_not_found")
}

// reset returns the time at which the server says to try again, or zero.
func (r *refusal) reset(now time.Time) time.Time {
	retryAfter := r.header.Get("Retry-After")
	for _, text := range []string{
		r.header.Get("Retry-After-Ms") + "ms", retryAfter + "s", r.field("error.details.#(retryDelay).retryDelay").Str,
	} {
		if wait, err := time.ParseDuration(text); err == nil && wait >= 0 {
			return now.Add(wait)
		}
	}
	if r.status == http.StatusTooManyRequests {
		retryAfter = cmp.Or(retryAfter, r.header.Get("Anthropic-Ratelimit-Unified-Reset"), r.field("error.resets_at").Raw)
	}
	return agent.ParseReset(retryAfter, now)
}

// worthRetrying reports whether to send the request again.
// The server's X-Should-Retry header outranks the class of the error.
func (r *refusal) worthRetrying(sorted error) bool {
	if word := r.header.Get("X-Should-Retry"); word != "" {
		return word == "true"
	}
	e, ok := errors.AsType[*agent.Error](sorted)
	return ok && e.Class != agent.Permanent
}
