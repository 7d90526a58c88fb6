//go:build unix

package proc_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"hench/internal/proc"
)

func TestFinishOutlivesHenchAndHoldsTheLock(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	output(t, proc.Direct{}, proc.Command{Dir: dir, Args: proc.Shell("mkfifo go")})
	lock := filepath.Join(dir, "lock")
	// The script prints more than a pipe holds, once hench has gone.
	script := "set -e; cd '" + dir + "'; echo $$; read _ <go; head -c 3000000 /dev/zero; touch done"
	hench, _ := startHench(t, "--to-finish", script, lock)
	if err := hench.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	awaitDeath(t, hench.Process.Pid)
	if _, held := proc.Holder(lock); !held {
		t.Fatal("the lock is free while the command runs")
	}

	output(t, proc.Direct{}, proc.Command{Dir: dir, Args: proc.Shell("echo >go"), Timeout: time.Minute})
	startKeeper(t, lock)
	if _, err := os.Stat(filepath.Join(dir, "done")); err != nil {
		t.Errorf("the command did not reach its end: %v", err)
	}
}

func TestFinishDoesNotKeepAStuckCommand(t *testing.T) {
	t.Parallel()
	lock := filepath.Join(t.TempDir(), "lock")
	hench, line := startHench(t, "--to-finish", "echo $$; exec sleep 600", lock)
	if err := hench.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	awaitDeath(t, hench.Process.Pid)
	startKeeper(t, lock)
	wantDead(t, pids(t, line)...)
}

func TestFinishKeepsStreamsAndDeadlines(t *testing.T) {
	keeper := startKeeper(t, "")
	chatty := proc.Command{Args: proc.Shell("echo a; echo b >&2; cat"), Stdin: strings.NewReader("c\n"), Finish: true}
	if got := output(t, keeper, chatty); got != "a\nb\nc\n" {
		t.Errorf("got %q", got)
	}

	stuck := proc.Command{Args: proc.Shell("echo; exec sleep 600"), Finish: true}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stuck.Stdout = writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })
	if err := keeper.Run(ctx, stuck); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	stuck.Timeout = time.Millisecond
	if err := keeper.Run(t.Context(), stuck); !errors.Is(err, proc.ErrTimeout) {
		t.Errorf("with a timeout: got %v", err)
	}
}

func TestAGitThatIsRunningMayFinish(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lists a group's members")
	}
	t.Parallel()
	dir := t.TempDir()
	// This git ends once the process that writes to it has been ended.
	script := "mkfifo ready; { head -c 1000000 /dev/zero; echo > ready; exec sleep 600; } | git hash-object --stdin > hash & read _ < ready"
	output(t, startKeeper(t, ""), proc.Command{Dir: dir, Args: proc.Shell(script)})
	if hash, _ := os.ReadFile(filepath.Join(dir, "hash")); len(hash) == 0 {
		t.Error("git was cut short")
	}
}
