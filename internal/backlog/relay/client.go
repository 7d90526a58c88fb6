package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"hench/internal/backlog"
	"hench/internal/core"
)

// ErrRunEnded says that the run no longer answers on its socket.
var ErrRunEnded = errors.New("the run that started this command has ended")

// Client sends writes to a run. It is safe for concurrent use.
type Client struct {
	socket string
	caller backlog.Caller
}

var _ backlog.Writer = (*Client)(nil)

// FromEnv returns a client of the run that started this process, or nil outside a run.
func FromEnv() *Client { return From(os.Getenv) }

// From returns a client for the agent with the given environment, or nil if that names no run.
func From(getenv func(name string) string) *Client {
	socket := getenv(Variable)
	if socket == "" {
		return nil
	}
	return &Client{socket: socket, caller: backlog.CallerIn(getenv)}
}

// Locate asks where the run's backlog is now.
func (c *Client) Locate(ctx context.Context) (Location, error) {
	return call[Location](ctx, c, request{Operation: opLocate})
}

// Add saves a new item, with the level, title, priority, description, criteria, tags and blockers of task.
func (c *Client) Add(parentRef string, task backlog.Task) (core.ItemID, error) {
	if len(task.Run) > 0 {
		return "", refuseRunBlock()
	}
	return call[core.ItemID](context.Background(), c, request{Operation: opAdd, Ref: parentRef, Task: newTask{
		Level:       task.Level,
		Title:       task.Title,
		Priority:    task.Priority,
		Description: task.Description,
		Criteria:    task.Criteria,
		Tags:        task.Tags,
		BlockedBy:   task.BlockedBy,
	}})
}

// Update edits a task as an agent, whatever req.ByAgent says.
func (c *Client) Update(req backlog.UpdateRequest) (backlog.Updated, error) {
	if req.Run != nil {
		return backlog.Updated{}, refuseRunBlock()
	}
	req.Criteria = keepGiven(req.Criteria)
	req.Tags = keepGiven(req.Tags)
	req.BlockedBy = keepGiven(req.BlockedBy)
	return call[backlog.Updated](context.Background(), c, request{Operation: opUpdate, Ref: req.Ref, Change: req.Change, Force: req.Force})
}

// keepGiven turns a pointer to a nil list into a pointer to an empty list.
// JSON encodes a nil list as null, which the server would take for a list that was left out.
func keepGiven[T any](list *[]T) *[]T {
	if list != nil && *list == nil {
		return &[]T{}
	}
	return list
}

// Note adds an entry to the execution log, as an agent.
func (c *Client) Note(ref string, entry backlog.LogEntry, _ bool) (backlog.LogEntry, error) {
	return call[backlog.LogEntry](context.Background(), c, request{Operation: opNote, Ref: ref, Entry: entry})
}

// Claim claims a task for the run's checkout.
func (c *Client) Claim(ref string) (backlog.ClaimResult, error) {
	return call[backlog.ClaimResult](context.Background(), c, request{Operation: opClaim, Ref: ref})
}

// Unclaim gives up a claim of the run's checkout.
func (c *Client) Unclaim(ref string) (backlog.ClaimResult, error) {
	return call[backlog.ClaimResult](context.Background(), c, request{Operation: opUnclaim, Ref: ref})
}

func call[Result any](ctx context.Context, c *Client, req request) (Result, error) {
	var resp response[Result]
	if err := c.exchange(ctx, req, &resp); err != nil {
		return resp.Result, err
	}
	if resp.Failure != nil {
		return resp.Result, resp.Failure.restore()
	}
	return resp.Result, nil
}

func (c *Client) exchange(ctx context.Context, req request, resp any) error {
	req.Caller = c.caller
	data, err := json.Marshal(req)
	if err != nil {
		return fmt.Errorf("encode request: %w", err)
	}
	if len(data) > maxRequestBytes {
		return refuseSize()
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.socket)
	if err != nil {
		return explain(ctx, err)
	}
	defer conn.Close()
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	defer stop()

	if _, err := conn.Write(data); err != nil {
		return explain(ctx, err)
	}
	if err := json.NewDecoder(conn).Decode(resp); err != nil {
		return explain(ctx, err)
	}
	return nil
}

// explain turns the failure of a connection into an error for the user.
func explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("ask the run: %w", ctx.Err())
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("reach the run: %w\nUse hench's MCP tools, or say in your summary what should change.", err)
	default:
		return fmt.Errorf("%w (%w)\nTo work on the backlog outside a run, unset %s.", ErrRunEnded, err, Variable)
	}
}
