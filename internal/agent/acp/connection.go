package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"hench/internal/agent"
	"hench/internal/agent/resident"
)

// connection is the link to one running agent.
type connection struct {
	name         string
	rpc          *sdk.Connection
	toRPC        io.Writer
	capabilities sdk.AgentCapabilities
	recent       resident.Sessions
	sessions     map[string]*session

	mu   sync.Mutex
	turn *turn // nil between prompts
}

func (a *Agent) connect(ctx context.Context, call *resident.Call, p *resident.Process) (*connection, error) {
	stdin, toAgent := io.Pipe()
	fromAgent, toRPC := io.Pipe()
	c := &connection{name: a.Name(), toRPC: toRPC, sessions: map[string]*session{}}
	if err := p.Start(call.Request, resident.Launch{Args: a.target.words[1:], Stdin: stdin, OnLine: c.receive}); err != nil {
		return nil, err
	}
	c.rpc = sdk.NewConnection(c.serve, toAgent, fromAgent)
	c.rpc.SetLogger(slog.New(slog.DiscardHandler))
	p.AfterExit(func() {
		stdin.Close()
		toRPC.Close()
	})
	go func() {
		<-c.rpc.Done()
		fromAgent.Close() // or receive would wait for a reader that has given up
	}()

	// hench offers no file or terminal capability, so the agent uses its own, which are confined.
	hello, err := request[sdk.InitializeResponse](ctx, c, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		err = &agent.Error{
			Class: agent.Permanent, Fix: "Use a release of the agent that speaks the same version as hench.",
			Message: fmt.Sprintf("%s speaks version %d of ACP, and hench speaks version %d", c.name, hello.ProtocolVersion, sdk.ProtocolVersionNumber),
		}
	}
	c.capabilities = hello.AgentCapabilities
	return c, err
}

// CleanUp implements resident.Conn. It does nothing, since the sessions end with the process.
func (*connection) CleanUp(context.Context) {}

// request sends a request.
// It reports a lost connection as resident.ErrLost, which the library does not tell apart from the agent's own errors.
func request[T any](ctx context.Context, c *connection, method string, params any) (T, error) {
	result, err := sdk.SendRequest[T](c.rpc, ctx, method, params)
	if err == nil {
		return result, nil
	}
	if refusal, ok := err.(*sdk.RequestError); !ok || fromLibrary(refusal) { //nolint:errorlint // the library wraps nothing
		return result, fmt.Errorf("%w to %s", resident.ErrLost, c.name)
	}
	return result, err
}

func fromLibrary(e *sdk.RequestError) bool {
	reason := gjson.GetBytes(e.Data, "error").Str
	return reason == io.ErrClosedPipe.Error() || strings.HasPrefix(reason, "peer disconnected")
}

// receive handles a line of the agent's output.
// It reads updates itself, which slows down an agent that is faster than hench.
// The library would queue them, and close the connection when its queue is full.
func (c *connection) receive(line []byte) {
	isUpdate := gjson.GetBytes(line, "method").Str == sdk.ClientMethodSessionUpdate
	c.withTurn(func(t *turn) {
		t.call.Record(string(line))
		var message struct{ Params sdk.SessionNotification }
		if isUpdate && json.Unmarshal(line, &message) == nil && message.Params.SessionId == t.session.ID {
			t.read(message.Params.Update)
		}
	})
	if !isUpdate {
		_, _ = c.toRPC.Write(line) // a pending request hears of a failure
	}
}

// serve answers the agent's requests.
func (c *connection) serve(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var question sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &question); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	answer := sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
	c.withTurn(func(t *turn) {
		if !t.cancelled() {
			answer.Outcome = t.decide(question)
		}
	})
	return answer, nil
}

func (c *connection) withTurn(f func(*turn)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.turn != nil {
		f(c.turn)
	}
}

func (c *connection) setTurn(t *turn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turn = t
}

// prompt sends the call's prompt in session s, and follows the turn to its end.
func (c *connection) prompt(ctx context.Context, call *resident.Call, s *session) (agent.Reply, error) {
	text := call.Schema.InPrompt(call.Prompt)
	t := newTurn(call, s, text, func() bool { return ctx.Err() != nil })
	c.setTurn(t)

	// The answer may hold the usage, so it is awaited even after a cancellation, until the process is ended.
	uncancelled := context.WithoutCancel(ctx)
	defer context.AfterFunc(ctx, func() {
		_ = c.rpc.SendNotification(uncancelled, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: s.ID})
	})()
	answer, err := request[sdk.PromptResponse](uncancelled, c, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{
		SessionId: s.ID, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)},
	})

	c.setTurn(nil)
	t.end(answer.Usage, err)
	if err == nil && answer.StopReason != sdk.StopReasonEndTurn && (t.cancelled() || t.reply.Result == nil) {
		err = fmt.Errorf("%s stopped early, for the reason %q", c.name, answer.StopReason)
	}
	t.reply.Usage = call.Settle(t.meter.total(answer.Usage), err)
	return t.reply, err
}
