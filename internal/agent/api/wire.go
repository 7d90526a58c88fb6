package api

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"hench/internal/agent"
)

const maxErrorBody = 64 << 10

// wire watches one HTTP request below an SDK.
// The SDKs hide pings and the stream's last line, and lose an error that is not in their maker's format.
type wire struct {
	onData func()

	body     io.ReadCloser // nil until the server accepts the request
	isStream bool          // by its content type
	tail     []byte
}

// intercept is a middleware for either SDK. It turns an error status into a *refusal.
func (w *wire) intercept(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	*w = wire{onData: w.onData} // a provider may send a request again in another form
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
	w.isStream = strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	w.body = response.Body
	response.Body = w
	return response, nil
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	w.onData()
	w.tail = agent.KeepEnd(w.tail, p[:n], 32)
	return n, err
}

func (w *wire) Close() error { return w.body.Close() }

func (w *wire) accepted() bool { return w.body != nil }

// sawDone reports whether the stream ended with "[DONE]", as a complete stream of Chat Completions does.
func (w *wire) sawDone() bool { return bytes.HasSuffix(bytes.TrimSpace(w.tail), []byte("[DONE]")) }
