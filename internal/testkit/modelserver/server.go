package modelserver

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Server serves a Script on loopback. The path of a request chooses its format: Anthropic's
// Messages, OpenAI's Responses or Chat Completions, all under /v1, or Gemini's under /v1beta.
type Server struct {
	URL string // the base, with no path

	http    *httptest.Server
	script  Script
	rules   *Rules     // nil accepts anything
	playing sync.Mutex // separate from mu, so that a script may block while a test reads Requests

	mu       sync.Mutex
	requests []Request
	faults   []string
}

// Start returns a server that listens until it is closed.
func Start(script Script) *Server { return start(script, nil) }

// StartStrict is Start for a server that refuses what the real Messages, Responses and Chat Completions
// APIs would. A request that it refuses reaches neither the script nor Requests.
func StartStrict(script Script, rules Rules) *Server { return start(script, &rules) }

func start(script Script, rules *Rules) *Server {
	s := &Server{script: script, rules: rules}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(func(*http.Request) call { return &anthropicCall{} }))
	mux.Handle("POST /v1/responses", s.handler(func(*http.Request) call { return &responsesCall{} }))
	mux.Handle("POST /v1/chat/completions", s.handler(func(*http.Request) call { return &chatCall{} }))
	mux.Handle("POST /v1beta/models/{action}", s.handler(newGeminiCall))
	mux.Handle("POST /v1beta/openai/chat/completions", s.handler(func(*http.Request) call { return &chatCall{} }))
	if rules != nil {
		mux.HandleFunc("GET /v1/models", rules.listModels)
	}
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close stops the server, once the script has returned.
func (s *Server) Close() { s.http.Close() }

// Requests returns what the server has been asked, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// call is one request in a provider's format. Its body is decoded into it.
type call interface {
	conversation() conversation
	// stream writes a reply. number is unique to the request, for ids.
	stream(w http.ResponseWriter, number int, reply Reply)
	// fail writes a reply that has a Failure.
	fail(w http.ResponseWriter, reply Reply)
}

func (s *Server) handler(newCall func(*http.Request) call) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := newCall(r)
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(body, c)
		}
		if err != nil {
			c.fail(w, Fail(http.StatusBadRequest, err.Error()))
			return
		}
		req := c.conversation().request()
		req.Header = r.Header
		req.Body = string(body)
		req.Path = r.URL.Path
		if refusal := s.judge(c, req); refusal.Failure != nil {
			c.fail(w, refusal)
			return
		}

		reply, number := s.answer(req)
		maps.Copy(w.Header(), reply.Header)
		if reply.Failure != nil {
			c.fail(w, reply)
		} else {
			c.stream(w, number, reply)
		}
	}
}

// answer runs the script. It also returns a number that is unique to the
// request, for ids.
func (s *Server) answer(req Request) (Reply, int) {
	s.mu.Lock()
	s.requests = append(s.requests, req)
	number := len(s.requests)
	s.mu.Unlock()

	s.playing.Lock()
	defer s.playing.Unlock()
	return s.script(req), number
}
