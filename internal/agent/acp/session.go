package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"hench/internal/agent"
	"hench/internal/agent/resident"
)

const (
	methodSetModel  = "session/set_model" // in agents that have no config options
	handleSeparator = " in "
)

// session is a conversation, as the agent describes it when it is opened.
// The library's type for this lacks Models.
type session struct {
	ID      sdk.SessionId `json:"sessionId"`
	Options []option      `json:"configOptions"`
	Models  *struct {
		Current string `json:"currentModelId"`
	} `json:"models"`

	handle string // its id and folder, which is what callers know it by
	model  string
	cost   *float64 // so far, in dollars; nil when unknown
}

type option struct {
	ID       sdk.SessionConfigId `json:"id"`
	Category string              `json:"category"`
	Value    any                 `json:"currentValue"` // a string or a boolean
}

// openSession starts or resumes a session, with the request's model.
func (c *connection) openSession(ctx context.Context, req agent.Request) (*session, error) {
	s := c.sessions[req.Session]
	if s == nil {
		opened, err := c.load(ctx, req)
		if err != nil {
			return nil, err
		}
		s = &opened
		s.handle = string(s.ID) + handleSeparator + req.Dir
		c.sessions[s.handle] = s
	}
	if oldest := c.recent.Use(s.handle); oldest != "" {
		c.closeSession(ctx, oldest)
	}
	return s, c.chooseModel(ctx, s, req.Model)
}

func (c *connection) load(ctx context.Context, req agent.Request) (s session, err error) {
	if req.Session == "" {
		s, err = request[session](ctx, c, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: req.Dir, McpServers: servers(req.MCP())})
		s.cost = new(0.0)
		if err == nil && s.ID == "" {
			err = fmt.Errorf("%s opened a session with no id", c.name)
		}
		return s, err
	}

	// A session is resumed only in its own folder, since some agents would go on working in the old one.
	id, dir, _ := strings.Cut(req.Session, handleSeparator)
	if !c.capabilities.LoadSession || dir != req.Dir {
		return s, agent.ErrNoSession
	}
	s, err = request[session](ctx, c, sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: sdk.SessionId(id), Cwd: req.Dir, McpServers: servers(req.MCP())})
	if _, refused := errors.AsType[*sdk.RequestError](err); refused {
		err = agent.ErrNoSession
	}
	s.ID = sdk.SessionId(id)
	return s, err
}

func servers(server *agent.MCPServer) []sdk.McpServer {
	if server == nil {
		return []sdk.McpServer{}
	}
	stdio := &sdk.McpServerStdio{Name: server.Name, Command: server.Command, Args: server.Args, Env: []sdk.EnvVariable{}}
	for name, value := range server.Env {
		stdio.Env = append(stdio.Env, sdk.EnvVariable{Name: name, Value: value})
	}
	return []sdk.McpServer{{Stdio: stdio}}
}

// closeSession frees what the agent holds for a session, which can be a process.
func (c *connection) closeSession(ctx context.Context, handle string) {
	id := c.sessions[handle].ID
	delete(c.sessions, handle)
	if c.capabilities.SessionCapabilities.Close != nil {
		ctx, cancel := resident.CleanupContext(ctx)
		defer cancel()
		_ = c.rpc.SendRequestNoResult(ctx, sdk.AgentMethodSessionClose, sdk.CloseSessionRequest{SessionId: id})
	}
}

// chooseModel switches the session to the wanted model. If none is wanted, it only notes the session's model.
func (c *connection) chooseModel(ctx context.Context, s *session, wanted string) error {
	var method string
	var params any
	var initial string
	if i := slices.IndexFunc(s.Options, func(o option) bool { return o.Category == "model" || o.ID == "model" }); i >= 0 {
		initial, _ = s.Options[i].Value.(string)
		method, params = sdk.AgentMethodSessionSetConfigOption,
			sdk.SetSessionConfigOptionValueId{SessionId: s.ID, ConfigId: s.Options[i].ID, Value: sdk.SessionConfigValueId(wanted)}
	} else if s.Models != nil {
		initial = s.Models.Current
		method, params = methodSetModel, map[string]string{"sessionId": string(s.ID), "modelId": wanted}
	}
	if s.model == "" {
		s.model = initial
	}
	if wanted == "" || wanted == s.model {
		return nil
	}

	reason := "it offers no choice of model"
	if method != "" {
		_, err := request[struct{}](ctx, c, method, params)
		refusal, refused := errors.AsType[*sdk.RequestError](err)
		if !refused {
			s.model = wanted
			return err
		}
		reason = refusal.Message
	}
	return &agent.Error{
		Class: agent.Permanent, Message: fmt.Sprintf("%s cannot use the model %q: %s", c.name, wanted, reason),
		Fix: "Choose one that it offers, or leave the model unset and choose it in the agent's own settings.",
	}
}
