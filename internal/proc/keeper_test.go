//go:build unix

package proc_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"hench/internal/proc"
)

// actAsHenchIfAsked gives the test binary the parts that tests need other processes for.
func actAsHenchIfAsked() {
	if len(os.Args) < 2 {
		return
	}
	var runner proc.Runner = proc.Direct{}
	switch os.Args[1] {
	case "--in-new-session":
		if _, err := syscall.Setsid(); err != nil {
			panic(err)
		}
		panic(syscall.Exec("/bin/sh", proc.Shell(os.Args[2]), os.Environ()))
	case "--with-keeper", "--to-finish":
		signal.Ignore(syscall.SIGHUP, syscall.SIGINT)
		keeper, err := proc.StartKeeper(proc.KeeperOptions{Lock: os.Args[3]})
		if err != nil {
			panic(err)
		}
		runner = keeper
	case "--directly":
	default:
		return
	}
	cmd := proc.Command{Args: proc.Shell(os.Args[2]), Stdout: os.Stdout, Finish: os.Args[1] == "--to-finish"}
	fmt.Println(runner.Run(context.Background(), cmd))
	syscall.Exit(0)
}

// startHench returns a stand-in for hench and the first line that it prints.
func startHench(t *testing.T, args ...string) (*exec.Cmd, string) {
	t.Helper()
	hench := exec.CommandContext(t.Context(), os.Args[0], args...)
	stdout, err := hench.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := hench.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = hench.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return hench, line
}

// escapee is a shell word: the id of a process that has left its session and lost its parent.
func escapee(prelude string) string {
	return fmt.Sprintf(`$('%s' --in-new-session "%s"'echo $$; exec sleep 60 >&2' &)`, os.Args[0], prelude)
}

func needLinux(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has subreapers and parent-death signals")
	}
}

func TestKeeperEndsDescendantsAfterEachCommand(t *testing.T) {
	needLinux(t)
	t.Parallel()
	keeper := startKeeper(t, "")
	for _, script := range []string{
		"sleep 60 & echo $!",
		"sleep 60 & kill -STOP $!; echo $!",
		"echo " + escapee("") + " " + escapee(""),
		"echo " + escapee("trap '' TERM;"),
	} {
		wantDead(t, pids(t, output(t, keeper, proc.Command{Args: proc.Shell(script)}))...)
	}
}

func TestKillingHenchEndsEverythingBeforeTheLockIsFree(t *testing.T) {
	needLinux(t)
	t.Parallel()
	lock := filepath.Join(t.TempDir(), "lock")
	hench, line := startHench(t, "--with-keeper", "echo $$ "+escapee("trap '' TERM;")+"; sleep 60", lock)

	_, err := proc.StartKeeper(proc.KeeperOptions{Lock: lock})
	if locked, ok := errors.AsType[*proc.LockedError](err); !ok || locked.PID != hench.Process.Pid {
		t.Fatalf("got %v, want a lock held by %d", err, hench.Process.Pid)
	}

	killed := time.Now()
	if err := hench.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	awaitDeath(t, hench.Process.Pid)
	next := startKeeper(t, lock)
	wantDead(t, pids(t, line)...)
	if end := next.PreviousEnd(); end.Before(killed.Add(time.Second)) || end.After(time.Now()) {
		t.Errorf("the previous end is %v after the kill, want the end of the grace", end.Sub(killed))
	}
}

func TestKillingHenchEndsADirectChild(t *testing.T) {
	needLinux(t)
	hench, line := startHench(t, "--directly", "echo $$; exec sleep 60")
	if err := hench.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	awaitDeath(t, pids(t, line)...)
}

func TestChildrenDoNotInheritIgnoredSignals(t *testing.T) {
	for name, want := range map[string]string{"HUP": "exited with code 129\n", "INT": "exited with code 130\n"} {
		if _, got := startHench(t, "--with-keeper", "kill -"+name+" $$", ""); got != want {
			t.Errorf("SIG%s: got %q, want %q", name, got, want)
		}
	}
}

func TestChildrenInheritNeitherLockNorSocket(t *testing.T) {
	needLinux(t)
	keeper := startKeeper(t, filepath.Join(t.TempDir(), "the-lock"))
	if got := output(t, keeper, proc.Command{Args: proc.Shell("ls -l /proc/$$/fd | grep -e socket: -e the-lock; :")}); got != "" {
		t.Errorf("the child has open:\n%s", got)
	}
}

func TestKeeperOutlivesHangupAndInterrupt(t *testing.T) {
	keeper := startKeeper(t, "")
	before := output(t, keeper, proc.Command{Args: proc.Shell("kill -HUP $PPID; kill -INT $PPID; echo $PPID")})
	if after := output(t, keeper, proc.Command{Args: proc.Shell("echo $PPID")}); after != before {
		t.Errorf("the keeper was %q and is %q", before, after)
	}
}

func TestEndOfTheKeeperEndsItsCommand(t *testing.T) {
	for name, end := range map[string]func(*proc.Keeper, int) error{
		"closed":     func(keeper *proc.Keeper, _ int) error { return keeper.Close() },
		"terminated": func(_ *proc.Keeper, pid int) error { return syscall.Kill(pid, syscall.SIGTERM) },
		"killed":     func(_ *proc.Keeper, pid int) error { return syscall.Kill(pid, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			keeper := startKeeper(t, "")
			ids, result := background(t.Context(), t, keeper, "echo $PPID $$; exec sleep 60")
			if err := end(keeper, ids[0]); err != nil {
				t.Fatal(err)
			}
			if err := <-result; !errors.Is(err, proc.ErrKeeperGone) {
				t.Errorf("got %v", err)
			}
			awaitDeath(t, ids...)
			if err := keeper.Run(t.Context(), proc.Command{Args: proc.Shell(":")}); !errors.Is(err, proc.ErrKeeperGone) {
				t.Errorf("the next command got %v", err)
			}
		})
	}
}

func TestKeeperRunsOneCommandAtATime(t *testing.T) {
	keeper, dir := startKeeper(t, ""), t.TempDir()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if err := keeper.Run(t.Context(), proc.Command{Args: proc.Shell("mkdir busy && rmdir busy"), Dir: dir}); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
}

func TestLateDeadlineSparesTheNextCommand(t *testing.T) {
	keeper := startKeeper(t, "")
	for i := range 100 {
		err := keeper.Run(t.Context(), proc.Command{Args: proc.Shell(":"), Timeout: time.Duration(1+i*20) * time.Microsecond})
		if err != nil && !errors.Is(err, proc.ErrTimeout) {
			t.Fatal(err)
		}
		output(t, keeper, proc.Command{Args: proc.Shell(":")})
	}
}
