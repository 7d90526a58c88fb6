//go:build unix

package proc_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"hench/internal/proc"
)

func TestMain(m *testing.M) {
	proc.ServeIfKeeper()
	actAsHenchIfAsked()
	m.Run()
}

func startKeeper(t testing.TB, lock string) *proc.Keeper {
	t.Helper()
	keeper, err := proc.StartKeeper(proc.KeeperOptions{Lock: lock})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = keeper.Close() })
	return keeper
}

func eachRunner(t *testing.T, test func(*testing.T, proc.Runner)) {
	t.Run("direct", func(t *testing.T) { test(t, proc.Direct{}) })
	t.Run("keeper", func(t *testing.T) { test(t, startKeeper(t, "")) })
}

func output(t *testing.T, runner proc.Runner, cmd proc.Command) string {
	t.Helper()
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := runner.Run(t.Context(), cmd); err != nil {
		t.Fatalf("run %q: %v\n%s", cmd.Args, err, &out)
	}
	return out.String()
}

func pids(t *testing.T, text string) []int {
	t.Helper()
	var ids []int
	for field := range strings.FieldsSeq(text) {
		pid, err := strconv.Atoi(field)
		if err != nil {
			t.Fatalf("not a list of process ids: %q", text)
		}
		ids = append(ids, pid)
	}
	if len(ids) == 0 {
		t.Fatal("no process id was printed")
	}
	return ids
}

func wantDead(t *testing.T, ids ...int) {
	t.Helper()
	for _, pid := range ids {
		if proc.Alive(pid) {
			t.Errorf("process %d is alive", pid)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// awaitDeath polls, as only a parent is told of a death.
func awaitDeath(t *testing.T, ids ...int) {
	t.Helper()
	start := time.Now()
	for _, pid := range ids {
		for proc.Alive(pid) && time.Since(start) < 10*time.Second {
			time.Sleep(time.Millisecond)
		}
	}
	wantDead(t, ids...)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// background starts a script, and returns once it has printed a line of process ids.
func background(ctx context.Context, t *testing.T, runner proc.Runner, script string) (ids []int, result <-chan error) {
	t.Helper()
	printed, done := make(chan string, 8), make(chan error, 1)
	go func() {
		done <- runner.Run(ctx, proc.Command{
			Args:   proc.Shell(script),
			Stdout: writerFunc(func(p []byte) (int, error) { printed <- string(p); return len(p), nil }),
		})
		close(printed)
	}()
	return pids(t, <-printed), done
}

func TestStreamsKeepTheirOrderInOneWriter(t *testing.T) {
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		got := output(t, runner, proc.Command{Args: proc.Shell("echo a; echo b >&2; cat"), Stdin: strings.NewReader("c\n")})
		if got != "a\nb\nc\n" {
			t.Errorf("got %q", got)
		}
	})
}

func TestLargeStreamsArriveWhole(t *testing.T) {
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		input := strings.Repeat("0123456789\xff", 400_000)
		var stdout, stderr bytes.Buffer
		err := runner.Run(t.Context(), proc.Command{
			Args: proc.Shell("cat; echo aside >&2"), Stdin: strings.NewReader(input),
			Stdout: writerFunc(stdout.Write), Stderr: writerFunc(stderr.Write),
		})
		if err != nil || stdout.String() != input || stderr.String() != "aside\n" {
			t.Errorf("got %v, %d of %d bytes, stderr %q", err, stdout.Len(), len(input), &stderr)
		}
	})
}

func TestUnreadInputHoldsNothingUp(t *testing.T) {
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		silent, w := io.Pipe()
		defer func() { _ = w.Close() }()
		for _, stdin := range []io.Reader{bytes.NewReader(make([]byte, 8<<20)), silent} {
			if got := output(t, runner, proc.Command{Args: proc.Shell("echo done"), Stdin: stdin}); got != "done\n" {
				t.Errorf("got %q", got)
			}
		}
	})
}

func TestFailingWriterDoesNotBlockTheChild(t *testing.T) {
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		err := runner.Run(t.Context(), proc.Command{
			Args: []string{"cat"}, Stdin: bytes.NewReader(make([]byte, 1<<20)), Timeout: time.Minute,
			Stdout: writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe }),
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestEnvironmentAndFolder(t *testing.T) {
	t.Setenv("KEPT", "kept")
	t.Setenv("REPLACED", "old")
	t.Setenv("DROPPED", "dropped")
	dir := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(t.TempDir(), dir); err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("x", 100_000) // three of these are more than a socket takes at once
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		got := output(t, runner, proc.Command{
			Args: proc.Shell(`printf '%s ' "$KEPT" "$REPLACED" "${DROPPED-unset}" "$PWD" ${#C}`), Dir: dir,
			Env: []string{"REPLACED=first", "REPLACED=\xffnew", "A=" + long, "B=" + long, "C=" + long}, Unset: []string{"DROPPED"},
		})
		if want := "kept \xffnew unset " + dir + " 100000 "; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestProgramIsFoundByTheCommandsPathAndFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "ash")); err != nil {
		t.Fatal(err)
	}
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		for _, cmd := range []proc.Command{
			{Args: []string{"ash", "-c", "echo found"}, Env: []string{"PATH=" + dir}},
			{Args: []string{"./ash", "-c", "echo found"}, Dir: dir},
		} {
			if got := output(t, runner, cmd); got != "found\n" {
				t.Errorf("%q printed %q", cmd.Args, got)
			}
		}
	})
}

func TestExitCodes(t *testing.T) {
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		for script, want := range map[string]int{"exit 3": 3, "kill -9 $$": 137} {
			err := runner.Run(t.Context(), proc.Command{Args: proc.Shell(script)})
			if exit, ok := errors.AsType[*proc.ExitError](err); !ok || exit.Code != want {
				t.Errorf("%q: got %v, want code %d", script, err, want)
			}
		}
	})
}

func TestStartErrors(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "plain"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		for _, test := range []struct {
			cmd  proc.Command
			want error
		}{
			{proc.Command{Args: []string{"no-such-program"}}, exec.ErrNotFound},
			{proc.Command{Args: []string{"./missing"}, Dir: dir}, fs.ErrNotExist},
			{proc.Command{Args: []string{"./plain"}, Dir: dir}, fs.ErrPermission},
			{proc.Command{Args: proc.Shell(":"), Dir: filepath.Join(dir, "missing")}, fs.ErrNotExist},
			{proc.Command{Args: proc.Shell("a\x00b")}, syscall.EINVAL},
		} {
			err := runner.Run(t.Context(), test.cmd)
			if _, ok := errors.AsType[*proc.StartError](err); !ok || !errors.Is(err, test.want) {
				t.Errorf("%q: got %v, want a start error with %v", test.cmd.Args, err, test.want)
			}
		}
	})
}

func TestDeadlines(t *testing.T) {
	const short = 30 * time.Millisecond
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		for _, test := range []struct {
			cmd  proc.Command
			want error
		}{
			{proc.Command{Args: []string{"sleep", "60"}, Timeout: short}, proc.ErrTimeout},
			{proc.Command{Args: []string{"sleep", "60"}, IdleTimeout: short, Timeout: time.Minute}, proc.ErrIdle},
			{proc.Command{Args: proc.Shell("while echo busy; do sleep 0.02; done"), IdleTimeout: 500 * time.Millisecond, Timeout: 700 * time.Millisecond}, proc.ErrTimeout},
			{proc.Command{Args: proc.Shell(":"), Timeout: time.Minute}, nil},
		} {
			if err := runner.Run(t.Context(), test.cmd); !errors.Is(err, test.want) {
				t.Errorf("%q: got %v, want %v", test.cmd.Args, err, test.want)
			}
		}
	})
}

func TestCancelAsksFirst(t *testing.T) {
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		endMark := filepath.Join(t.TempDir(), "farewell")
		cause := errors.New("enough")
		ctx, cancel := context.WithCancelCause(t.Context())
		ids, result := background(ctx, t, runner, "trap ': >"+endMark+"; exit 0' TERM; echo $$; while :; do sleep 0.02; done")
		cancel(cause)
		if err := <-result; !errors.Is(err, cause) {
			t.Errorf("got %v, want the cause even though the child exits with 0", err)
		}
		wantDead(t, ids...)
		if _, err := os.Stat(endMark); err != nil {
			t.Errorf("the child could not clean up: %v", err)
		}
	})
}

func TestCancelKillsWhatIgnoresTheRequest(t *testing.T) {
	t.Parallel()
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		t.Parallel()
		ctx, cancel := context.WithCancel(t.Context())
		ids, result := background(ctx, t, runner, "trap '' TERM; sleep 60 & echo $$ $!; wait")
		cancel()
		if err := <-result; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		awaitDeath(t, ids...)
	})
}

func TestCommandIsOverThoughItsPipeIsHeld(t *testing.T) {
	eachRunner(t, func(t *testing.T, runner proc.Runner) {
		start := time.Now()
		holder := pids(t, output(t, runner, proc.Command{Args: proc.Shell("sleep 60 & echo $!")}))[0]
		if proc.Alive(holder) {
			_ = syscall.Kill(holder, syscall.SIGKILL)
		}
		// This one ends by itself when its pipe is closed.
		if err := runner.Run(t.Context(), proc.Command{Args: proc.Shell("yes &"), Stdout: io.Discard}); err != nil {
			t.Error(err)
		}
		if took := time.Since(start); took > 30*time.Second {
			t.Errorf("took %v", took)
		}
	})
}

func TestAlive(t *testing.T) {
	if !proc.Alive(os.Getpid()) || proc.Alive(0) || proc.Alive(-1) {
		t.Error("wrong about this process, or about an id that names none")
	}
	zombie := exec.CommandContext(t.Context(), "sh", "-c", ":")
	if err := zombie.Start(); err != nil {
		t.Fatal(err)
	}
	awaitDeath(t, zombie.Process.Pid)
	_ = zombie.Wait()
}

func BenchmarkRun(b *testing.B) {
	b.Run("os-exec", func(b *testing.B) {
		for b.Loop() {
			if _, err := exec.CommandContext(b.Context(), "true").Output(); err != nil {
				b.Fatal(err)
			}
		}
	})
	for name, runner := range map[string]proc.Runner{"direct": proc.Direct{}, "keeper": startKeeper(b, "")} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				cmd := proc.Command{Args: []string{"true"}, Stdout: io.Discard, Stderr: new(bytes.Buffer), Timeout: time.Minute}
				if err := runner.Run(b.Context(), cmd); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
