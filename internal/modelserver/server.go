package modelserver

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Server serves a Script on loopback.
type Server struct {
	URL string // the base, with no path

	http    *httptest.Server
	script  Script
	playing sync.Mutex // apart from mu, so that a script may block while a test reads Requests

	mu       sync.Mutex
	requests []Request
}

// Start returns a server that listens until it is closed.
func Start(script Script) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.serveAnthropic)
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

// answer also returns a number that is unique to the request, for ids.
func (s *Server) answer(req Request) (Reply, int) {
	s.mu.Lock()
	s.requests = append(s.requests, req)
	number := len(s.requests)
	s.mu.Unlock()

	s.playing.Lock()
	defer s.playing.Unlock()
	return s.script(req), number
}
