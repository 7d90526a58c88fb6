package opencode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"hench/internal/agent"
	"hench/internal/agent/resident"
)

// server is one running `opencode serve`.
type server struct {
	*resident.Server
	sessions resident.Sessions
}

type session struct {
	ID         string `json:"id,omitempty"`
	Directory  string `json:"directory,omitempty"`
	Title      string `json:"title,omitempty"`
	Permission []rule `json:"permission"`
}

func sessionPath(id string) string { return "/session/" + url.PathEscape(id) }

// CleanUp implements resident.Conn. It deletes hench's sessions, to keep them out of the user's history.
func (s *server) CleanUp(ctx context.Context) {
	for _, id := range s.sessions {
		_ = s.Do(ctx, http.MethodDelete, sessionPath(id), nil, nil)
	}
}

// addMCP adds a server, which may be nil, for the life of the process.
func (s *server) addMCP(ctx context.Context, mcp *agent.MCPServer) error {
	if mcp == nil {
		return nil
	}
	type config struct {
		Type    string            `json:"type"`
		Command []string          `json:"command"`
		Env     map[string]string `json:"environment"`
	}
	err := s.Do(ctx, http.MethodPost, "/mcp", struct {
		Name   string `json:"name"`
		Config config `json:"config"`
	}{mcp.Name, config{"local", append([]string{mcp.Command}, mcp.Args...), mcp.Env}}, nil)
	if resident.Refused(err) {
		return nil // an older version, which can work without it
	}
	return err
}

// openSession starts or resumes a session, under the request's permissions.
func (s *server) openSession(ctx context.Context, req agent.Request) (id string, err error) {
	var opened session
	if req.Session == "" {
		// Without a title, OpenCode would pay a model to make one up.
		err = s.Do(ctx, http.MethodPost, "/session", session{Directory: req.Dir, Title: "hench", Permission: rules(req.Access)}, &opened)
	} else {
		err = s.Do(ctx, http.MethodPatch, sessionPath(req.Session), session{Permission: rules(req.Access)}, &opened)
		// A session always works in the folder where it began, so it cannot be resumed in another.
		if resident.Refused(err) || (err == nil && !sameFolder(opened.Directory, req.Dir)) {
			return "", agent.ErrNoSession
		}
	}
	if err != nil {
		return "", err
	}
	if opened.ID == "" {
		return "", errors.New("opencode opened a session with no id")
	}
	if oldest := s.sessions.Use(opened.ID); oldest != "" {
		s.Try(ctx, http.MethodDelete, sessionPath(oldest))
	}
	return opened.ID, nil
}

func sameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// prompt sends the request and follows the turn to its end.
func (s *server) prompt(ctx context.Context, t *turn, chosen model) error {
	events, err := s.Subscribe(ctx, "/global/event")
	if err != nil {
		return err
	}
	defer events.Close()

	type part struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	type format struct {
		Type    string          `json:"type"`
		Schema  json.RawMessage `json:"schema"`
		Retries int             `json:"retryCount"`
	}
	schema := t.call.Schema
	message := struct {
		Role   string `json:"role"`
		Parts  []part `json:"parts"`
		Format format `json:"format"`
		Model  model  `json:"model,omitzero"`
	}{"user", []part{{"text", schema.InPrompt(t.call.Prompt)}}, format{"json_schema", schema.JSON(), 1}, chosen}
	if err := s.Do(ctx, http.MethodPost, sessionPath(t.reply.Session)+"/prompt_async", message, nil); err != nil {
		return err
	}

	var unanswered error
	err = events.Each(func(_, data string) bool {
		if question := t.read(data); question.Exists() {
			unanswered = s.answer(ctx, question.Get("id").Str, t.decide(question))
		}
		return t.over || unanswered != nil
	})
	switch {
	case t.over || t.reply.Result != nil:
		return nil
	case err != nil:
		return err
	case unanswered != nil:
		return unanswered
	default:
		return fmt.Errorf("%w to opencode: its events ended before its answer", resident.ErrLost)
	}
}

// answer sends the verdict on a request for permission.
func (s *server) answer(ctx context.Context, question string, verdict verdict) error {
	err := s.Do(ctx, http.MethodPost, "/permission/"+url.PathEscape(question)+"/reply", verdict, nil)
	if refusal, ok := errors.AsType[*resident.StatusError](err); ok && refusal.Status == http.StatusNotFound {
		return nil // it was settled along with an earlier one
	}
	return err
}

// abandon stops the work of a session that has failed with err. It returns id if the session is worth resuming.
func (s *server) abandon(ctx context.Context, id string, err error) (resumable string) {
	s.Try(ctx, http.MethodPost, sessionPath(id)+"/abort")
	s.sessions.Forget(id)
	if sorted, ok := errors.AsType[*agent.Error](err); ok && sorted.Class != agent.Permanent {
		return id
	}
	s.Try(ctx, http.MethodDelete, sessionPath(id))
	return ""
}
