// Package devserver runs Temporal's development server on loopback, for tests and the benchmark.
package devserver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os/exec"
	"path/filepath"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
)

// ErrMissing says that the Temporal CLI is not installed.
var ErrMissing = errors.New("the Temporal CLI is not on PATH; conda-forge has it as temporalio-cli")

// Server is a development server that keeps its address and its database across
// restarts.
type Server struct {
	Address string
	Client  client.Client

	dir    string
	cmd    *exec.Cmd
	exited chan struct{}
}

// Start starts a server with its database in dir. The caller kills it.
func Start(ctx context.Context, dir string) (*Server, error) {
	if _, err := exec.LookPath("temporal"); err != nil {
		return nil, ErrMissing
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: free.Addr().String(), dir: dir}
	if err := free.Close(); err != nil {
		return nil, err
	}
	return s, s.Resume(ctx)
}

// Resume starts the server, and waits until it answers.
func (s *Server) Resume(ctx context.Context) error {
	host, port, _ := net.SplitHostPort(s.Address)
	var output bytes.Buffer
	s.cmd = exec.Command("temporal", "server", "start-dev", "--headless", "--ip", host, "--port", port,
		"--db-filename", filepath.Join(s.dir, "temporal.db"), "--log-level", "error")
	s.cmd.Env = []string{"HOME=" + s.dir}
	s.cmd.Stdout = &output
	s.cmd.Stderr = &output
	if err := s.cmd.Start(); err != nil {
		return err
	}
	cmd, exited := s.cmd, make(chan struct{})
	s.exited = exited
	go func() {
		_ = cmd.Wait() // The server ends only by a kill, or with an error in its output.
		close(exited)
	}()
	for !s.answers(ctx) {
		select {
		case <-exited:
			return fmt.Errorf("the Temporal server has exited:\n%s", &output)
		case <-ctx.Done():
			s.Kill()
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

func (s *Server) answers(ctx context.Context) bool {
	c, err := client.DialContext(ctx, client.Options{HostPort: s.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	if err != nil {
		return false
	}
	if _, err := c.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: client.DefaultNamespace}); err != nil {
		c.Close()
		return false
	}
	s.Client = c
	return true
}

// Kill ends the server with no warning.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill() // The server may have ended already.
	<-s.exited
	if s.Client != nil {
		s.Client.Close()
		s.Client = nil
	}
}

// ProcessorTime is what the server has used, once it has been killed.
func (s *Server) ProcessorTime() time.Duration {
	return s.cmd.ProcessState.UserTime() + s.cmd.ProcessState.SystemTime()
}
