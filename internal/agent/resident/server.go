package resident

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/tmaxmax/go-sse"

	"hench/internal/proc"
)

const (
	// Host is the address on which a Server listens.
	Host = "127.0.0.1"

	startLimit = 90 * time.Second
	pollPause  = 25 * time.Millisecond
	maxReply   = 16 << 20
	maxQuote   = 2 << 10
	maxEvent   = 64 << 20 // an event may hold whole files
)

// Server is an agent that serves HTTP on loopback.
type Server struct {
	Port   string
	Header http.Header // goes with every request

	name   string
	client http.Client
}

// NewServer finds a free port for the agent to listen on.
func NewServer(name string) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(Host, "0"))
	if err != nil {
		return nil, fmt.Errorf("find a free port for %s: %w", name, err)
	}
	defer listener.Close()
	return &Server{
		Port: strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), Header: http.Header{}, name: name,
		client: http.Client{
			// This transport uses no proxy, and keeps no connection that the server might drop between calls.
			Transport:     &http.Transport{DisableKeepAlives: true},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// AwaitReady returns once a GET of path succeeds.
func (s *Server) AwaitReady(ctx context.Context, path string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer proc.AfterFunc(startLimit, func() { cancel(fmt.Errorf("%s was not ready after %v", s.name, startLimit)) }).Stop()
	for {
		// A server that is starting may accept a request and never answer it.
		try, stop := context.WithTimeout(ctx, grace)
		err := s.Do(try, http.MethodGet, path, nil, nil)
		stop()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %s", context.Cause(ctx), err.Error())
		case <-time.After(pollPause):
		}
	}
}

// Do sends body as JSON and decodes the answer into reply. Either may be nil.
// An answer other than 2xx is a *StatusError.
func (s *Server) Do(ctx context.Context, method, path string, body, reply any) error {
	answer, err := s.send(ctx, method, path, "application/json", body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if reply == nil {
		return nil
	}
	if err := json.NewDecoder(io.LimitReader(answer, maxReply)).Decode(reply); err != nil {
		return fmt.Errorf("read the answer of %s to %s %s: %w", s.name, method, path, err)
	}
	return nil
}

// Try sends a request and ignores its failure. It sends it even if ctx has ended.
func (s *Server) Try(ctx context.Context, method, path string) {
	ctx, cancel := CleanupContext(ctx)
	defer cancel()
	_ = s.Do(ctx, method, path, nil, nil)
}

// Subscribe opens a stream of server-sent events.
func (s *Server) Subscribe(ctx context.Context, path string) (*Events, error) {
	body, err := s.send(ctx, http.MethodGet, path, "text/event-stream", nil)
	if err != nil {
		return nil, err
	}
	return &Events{body, s}, nil
}

func (s *Server) send(ctx context.Context, method, path, accept string, body any) (io.ReadCloser, error) {
	header := s.Header.Clone()
	header.Set("Accept", accept)
	var content bytes.Buffer
	if body != nil {
		header.Set("Content-Type", "application/json")
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, "http://"+net.JoinHostPort(Host, s.Port)+path, &content)
	if err != nil {
		return nil, err
	}
	req.Header = header

	answer, err := s.client.Do(req)
	if err != nil {
		return nil, s.lost(err)
	}
	if answer.StatusCode/100 != 2 {
		defer answer.Body.Close()
		quote, _ := io.ReadAll(io.LimitReader(answer.Body, maxQuote))
		return nil, &StatusError{s.name, method + " " + path, answer.StatusCode, string(bytes.TrimSpace(quote))}
	}
	return answer.Body, nil
}

func (s *Server) lost(err error) error { return fmt.Errorf("%w to %s: %w", ErrLost, s.name, err) }

// Events is an open stream of server-sent events.
type Events struct {
	io.ReadCloser
	server *Server
}

// Each hands events to read until it is done or the stream ends.
func (e *Events) Each(read func(kind, data string) (done bool)) error {
	for event, err := range sse.Read(e, &sse.ReadConfig{MaxEventSize: maxEvent}) {
		if err != nil {
			return e.server.lost(err)
		}
		if read(event.Type, event.Data) {
			break
		}
	}
	return nil
}

// StatusError is a server's refusal of a request.
type StatusError struct {
	agent, request string
	Status         int
	Body           string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %s with HTTP %d: %s", e.agent, e.request, e.Status, e.Body)
}

// Refused reports whether err is a StatusError.
func Refused(err error) bool {
	_, ok := errors.AsType[*StatusError](err)
	return ok
}
