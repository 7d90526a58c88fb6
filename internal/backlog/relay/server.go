package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"hench/internal/backlog"
	"hench/internal/secret"
)

const (
	// maxSocketPath is the longest path of a socket on macOS, which allows the fewest bytes.
	maxSocketPath = 103
	socketName    = "relay"
	// transferTime is how long a client may take to send its request, and again to read the response.
	transferTime = 10 * time.Second
	// acceptPause is the wait after a failure to accept, such as a lack of file descriptors.
	acceptPause = 50 * time.Millisecond
)

// Options connect a Server to the run. The functions are called concurrently,
// with a context that Close cancels.
type Options struct {
	// With calls use on the run's backlog, under the caller's lock. Required.
	With func(ctx context.Context, use func(*backlog.Backlog) error) error
	// Locate says where the run's backlog is now. Required.
	Locate func(ctx context.Context) (Location, error)
	// Secrets redacts what agents write, since the backlog's files go into commits.
	Secrets *secret.Redactor
}

// Server makes the writes that a run's agents ask for.
type Server struct {
	opts     Options
	socket   string
	listener net.Listener
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// Serve listens on a socket in a new folder that only the user can open, until Close.
func Serve(opts Options) (*Server, error) {
	dir, err := os.MkdirTemp(socketParent(), "hench-")
	if err != nil {
		return nil, fmt.Errorf("make the folder of the backlog's socket: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{opts: opts, socket: filepath.Join(dir, socketName), cancel: cancel}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "unix", s.socket); err != nil {
		cancel()
		return nil, errors.Join(fmt.Errorf("open the backlog's socket: %w", err), os.Remove(dir))
	}
	s.running.Go(func() { s.accept(ctx) })
	return s, nil
}

// socketParent returns the temporary folder, or /tmp if a socket's path there would be too long.
func socketParent() string {
	dir, err := filepath.Abs(os.TempDir())
	if err != nil || len(filepath.Join(dir, "hench-4294967295", socketName)) > maxSocketPath {
		return "/tmp"
	}
	return dir
}

// Env returns the variables by which FromEnv finds the server.
func (s *Server) Env() []string { return []string{Variable + "=" + s.socket} }

// Close stops listening, waits for the writes that are under way, and removes the socket.
// Neither function of Options is called after it returns.
func (s *Server) Close() error {
	s.cancel()
	_ = s.listener.Close() // Close fails only if the listener is closed already
	s.running.Wait()
	if err := os.RemoveAll(filepath.Dir(s.socket)); err != nil {
		return fmt.Errorf("remove the backlog's socket: %w", err)
	}
	return nil
}

func (s *Server) accept(ctx context.Context) {
	for ctx.Err() == nil {
		conn, err := s.listener.Accept()
		if err == nil {
			s.running.Go(func() { s.serve(ctx, conn) })
		} else if ctx.Err() == nil {
			time.Sleep(acceptPause)
		}
	}
}

func (s *Server) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	var resp response[any]
	req, err := receive(ctx, conn)
	if err == nil {
		resp.Result, err = s.answer(ctx, req)
	}
	if err != nil {
		if ctx.Err() != nil {
			return // the client takes the closed connection for the run's end
		}
		resp = response[any]{Failure: failureOf(err)}
	}
	_ = conn.SetWriteDeadline(time.Now().Add(transferTime))
	_ = json.NewEncoder(conn).Encode(resp) // a client that has left needs no response
}

func receive(ctx context.Context, conn net.Conn) (request, error) {
	_ = conn.SetReadDeadline(time.Now().Add(transferTime))
	stop := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	defer stop()

	var req request
	limited := &io.LimitedReader{R: conn, N: maxRequestBytes}
	switch err := json.NewDecoder(limited).Decode(&req); {
	case err == nil:
		return req, nil
	case limited.N == 0:
		return req, refuseSize()
	default:
		return req, fmt.Errorf("read request: %w", err)
	}
}

func (s *Server) answer(ctx context.Context, req request) (result any, err error) {
	if req.Operation == opLocate {
		return s.opts.Locate(ctx)
	}
	err = s.opts.With(ctx, func(b *backlog.Backlog) (err error) {
		result, err = write(backlog.Agent{Backlog: b, Caller: req.Caller}, secret.Redact(s.opts.Secrets, req))
		return err
	})
	return result, err
}

// write carries out a request with the rights of an agent.
func write(b backlog.Agent, req request) (any, error) {
	switch req.Operation {
	case opAdd:
		return b.Add(req.Ref, backlog.Task{
			Level:       req.Task.Level,
			Title:       req.Task.Title,
			Priority:    req.Task.Priority,
			Description: req.Task.Description,
			Criteria:    req.Task.Criteria,
			Tags:        req.Task.Tags,
			BlockedBy:   req.Task.BlockedBy,
		})
	case opUpdate:
		if req.Change.Run != nil {
			return nil, refuseRunBlock()
		}
		// Only the run may set ReopenSteps and Started.
		req.Change.ReopenSteps = false
		req.Change.Started = time.Time{}
		return b.Update(backlog.UpdateRequest{Ref: req.Ref, Change: req.Change, Force: req.Force})
	case opNote:
		return b.Note(req.Ref, backlog.LogEntry{Event: req.Entry.Event, Detail: req.Entry.Detail}, true)
	case opClaim:
		return b.Claim(req.Ref)
	case opUnclaim:
		return b.Unclaim(req.Ref)
	default:
		return nil, fmt.Errorf("the run does not know the operation %q\nUse the same version of hench as the run.", req.Operation)
	}
}
