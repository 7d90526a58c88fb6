package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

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

const maxErrorBody = 64 << 10

// wire watches one request from underneath an SDK, which hides pings and the stream's
// last line, and loses an error that is not in its maker's shape.
type wire struct {
	onData func()

	body io.ReadCloser // nil until the server accepts the request
	tail []byte
}

// intercept is a middleware for either SDK. It turns an error status into a *refusal.
func (w *wire) intercept(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	response, err := next(req)
	if err != nil {
		return nil, err
	}
	w.onData()
	if response.StatusCode >= http.StatusBadRequest {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
		return nil, &refusal{status: response.StatusCode, header: response.Header, body: string(body)}
	}
	w.body, response.Body = response.Body, w
	return response, nil
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	w.onData()
	const keep = 32
	w.tail = append(w.tail, p[max(0, n-keep):n]...)
	w.tail = w.tail[max(0, len(w.tail)-keep):]
	return n, err
}

func (w *wire) Close() error { return w.body.Close() }

func (w *wire) accepted() bool { return w.body != nil }

// sawDone reports whether the stream ended as one of Chat Completions does.
func (w *wire) sawDone() bool { return bytes.HasSuffix(bytes.TrimSpace(w.tail), []byte("[DONE]")) }
