package rovodev

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"hench/internal/agent"
	"hench/internal/agent/resident"
)

const sessionHeader = "X-Session-Id"

// server is one running `acli rovodev serve`. It has one session at a time.
type server struct {
	*resident.Server
	session string
}

// CleanUp implements resident.Conn. It deletes the session.
func (s *server) CleanUp(ctx context.Context) {
	if s.session != "" {
		s.Try(ctx, http.MethodDelete, "/v3/sessions/"+url.PathEscape(s.session))
	}
	s.session = ""
	s.Header.Del(sessionHeader)
}

// openSession starts a session or stays in the current one, and tells it the schema.
func (s *server) openSession(ctx context.Context, req agent.Request) error {
	switch req.Session {
	case "":
		s.CleanUp(ctx)
		var created struct {
			ID string `json:"session_id"`
		}
		if err := s.Do(ctx, http.MethodPost, "/v3/sessions/create", map[string]string{"custom_title": "hench"}, &created); err != nil {
			return err
		}
		s.session = created.ID
		if s.session == "" {
			return errors.New("rovodev opened a session with no id")
		}
		s.Header.Set(sessionHeader, s.session)
	case s.session:
	default:
		return agent.ErrNoSession
	}
	return s.Do(ctx, http.MethodPut, "/v3/inline-system-prompt", map[string]string{"prompt": req.Schema.Instruction()}, nil)
}

// chat sends the prompt and follows the turn to the end of its stream.
func (s *server) chat(ctx context.Context, t *turn) error {
	if err := s.Do(ctx, http.MethodPost, "/v3/set_chat_message", map[string]string{"message": t.call.Prompt}, nil); err != nil {
		return err
	}
	events, err := s.Subscribe(ctx, "/v3/stream_chat")
	if err != nil {
		return err
	}
	defer events.Close()
	return events.Each(t.read)
}

func (s *server) cancel(ctx context.Context) {
	s.Try(ctx, http.MethodPost, "/v3/cancel")
	s.CleanUp(ctx)
}
