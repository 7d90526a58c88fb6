//go:build unix

package resident

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"hench/internal/agent"
	"hench/internal/proc"
)

func TestMain(m *testing.M) {
	proc.ServeIfKeeper()
	os.Exit(m.Run())
}

// shell is a script that is ready once it has printed a process id.
type shell struct {
	pid     int
	process *Process
	left    bool
}

func (s *shell) CleanUp(context.Context) { s.left = true }

const withChild = "sleep 600 & echo $!; wait"

func newPool(t *testing.T, script string) *Pool[*shell] {
	pool := NewPool(agent.NewProgram("sh", agent.Options{}, "", ""), func(ctx context.Context, call *Call, p *Process) (*shell, error) {
		pids := make(chan int, 1)
		err := p.Start(call.Request, Launch{Args: []string{"-c", script}, Env: []string{"OWN_PASSWORD=hunter2hunter2"}, OnLine: func(line []byte) {
			pid, _ := strconv.Atoi(string(bytes.TrimSpace(line)))
			pids <- pid
		}})
		select {
		case pid := <-pids:
			return &shell{pid: pid, process: p}, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	t.Cleanup(func() { pool.Close() })
	return pool
}

func newRequest(t *testing.T) agent.Request {
	return agent.Request{Dir: t.TempDir(), NewKeeper: func() (*proc.Keeper, error) { return proc.StartKeeper(proc.KeeperOptions{}) }}
}

func servedBy(t *testing.T, pool *Pool[*shell], req agent.Request) (s *shell) {
	t.Helper()
	if err := pool.Do(t.Context(), req, func(_ context.Context, _ *Call, conn *shell) error { s = conn; return nil }); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestProcessLastsWhileItSuitsTheRequest(t *testing.T) {
	pool, req := newPool(t, withChild), newRequest(t)
	last := servedBy(t, pool, req)
	if servedBy(t, pool, req) != last {
		t.Fatal("the same request got another process")
	}
	for what, change := range map[string]func(){
		"another folder":      func() { req.Dir = t.TempDir() },
		"another environment": func() { req.Env = []string{"HENCH_TASK_ID=2"} },
		"the end of the process": func() {
			child, _ := os.FindProcess(last.pid)
			_ = child.Kill()
			<-last.process.life.Done()
		},
	} {
		change()
		next := servedBy(t, pool, req)
		if next == last || proc.Alive(last.pid) {
			t.Errorf("the old process outlasted %s", what)
		}
		last = next
	}
	if err := pool.Close(); err != nil || !last.left || proc.Alive(last.pid) {
		t.Errorf("after Close: error %v, left %t, alive %t", err, last.left, proc.Alive(last.pid))
	}
}

func TestCallsAtOnceHaveAProcessEach(t *testing.T) {
	pool, first, second := newPool(t, withChild), newRequest(t), newRequest(t)
	var outer, inner *shell
	err := pool.Do(t.Context(), first, func(_ context.Context, _ *Call, s *shell) error {
		outer, inner = s, servedBy(t, pool, second)
		return nil
	})
	if err != nil || outer == inner || servedBy(t, pool, second) != inner || servedBy(t, pool, first) != outer {
		t.Errorf("the folders did not keep their processes: %v", err)
	}
}

func TestCallThatIsCutShortLeavesNothingRunning(t *testing.T) {
	for want, cut := range map[error]func(*agent.Request, *Call){
		proc.ErrTimeout: func(req *agent.Request, _ *Call) { req.Timeout = time.Millisecond },
		proc.ErrIdle:    func(req *agent.Request, _ *Call) { req.IdleTimeout = time.Millisecond },
		os.ErrClosed: func(_ *agent.Request, call *Call) {
			if call != nil {
				file, _ := os.Open(os.DevNull)
				file.Close()
				call.Transcript = file
				call.Record("{}")
			}
		},
	} {
		pool, req := newPool(t, withChild), newRequest(t)
		s := servedBy(t, pool, req)
		cut(&req, nil)
		err := pool.Do(t.Context(), req, func(ctx context.Context, call *Call, _ *shell) error {
			cut(&req, call)
			<-ctx.Done()
			return errors.New("the adapter's own words")
		})
		if !errors.Is(err, want) || proc.Alive(s.pid) {
			t.Errorf("got %v, want %v; the child is alive: %t", err, want, proc.Alive(s.pid))
		}
	}
}

func TestExitExplainsALostConnection(t *testing.T) {
	pool := newPool(t, "sleep 600 & echo $!; wait; echo rate limit $OWN_PASSWORD >&2; exit 3")
	err := pool.Do(t.Context(), newRequest(t), func(_ context.Context, _ *Call, s *shell) error {
		child, _ := os.FindProcess(s.pid)
		return errors.Join(ErrLost, child.Kill())
	})
	// The log of a process that has been at work may quote a model, so it is not sorted.
	if exit, ok := errors.AsType[*agent.ExitError](err); !ok || exit.Code != 3 || !strings.HasSuffix(exit.Stderr, "rate limit [redacted]") {
		t.Errorf("got %#v", err)
	}
}

func TestRefusalToStartIsPermanent(t *testing.T) {
	for _, script := range []string{"echo You are not logged in >&2; exit 1", "echo unknown option --x >&2; exit 2", "exit 127"} {
		err := newPool(t, script).Do(t.Context(), newRequest(t), nil)
		if e, ok := errors.AsType[*agent.Error](err); !ok || e.Class != agent.Permanent || e.Fix == "" {
			t.Errorf("%s: got %#v", script, err)
		}
	}
}

func TestTranscriptHasWholeLinesAndNoKeys(t *testing.T) {
	var transcript bytes.Buffer
	req := newRequest(t)
	req.Transcript, req.Env = &transcript, []string{"SOME_API_KEY=sk-0123456789"}
	err := newPool(t, withChild).Do(t.Context(), req, func(_ context.Context, call *Call, _ *shell) error {
		call.Record("{\"a\":\n\"sk-0123456789 hunter2hunter2 \xff\"}\n")
		return nil
	})
	if want := `{"a": "[redacted] [redacted] ?"}` + "\n"; err != nil || transcript.String() != want {
		t.Errorf("got %q, %v", &transcript, err)
	}
}

func TestMessageKeepsTheEndOfAnEndlessText(t *testing.T) {
	var m Message
	for i := range 20 {
		m.Add(strings.Repeat("x", 1<<20) + fmt.Sprint(i))
	}
	if text := m.Take(); len(text) > 2*maxMessage || !strings.HasSuffix(text, "x19") || m.Take() != "" {
		t.Errorf("kept %d bytes", len(text))
	}
}
