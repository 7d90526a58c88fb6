//go:build unix

package proc_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"hench/internal/proc"
)

func startConfined(t *testing.T, opts proc.KeeperOptions) *proc.Keeper {
	t.Helper()
	keeper, err := proc.StartKeeper(opts)
	if !proc.CanConfine() && errors.Is(err, proc.ErrCannotConfine) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = keeper.Close() })
	return keeper
}

func TestConfinedKeeperWritesOnlyWhereAllowed(t *testing.T) {
	dir := t.TempDir()
	output(t, proc.Direct{}, proc.Command{Dir: dir, Args: proc.Shell("mkdir a b out && touch file out/old && ln -s ../out a/link")})
	keeper := startConfined(t, proc.KeeperOptions{Writable: []string{dir + "/a", dir + "/b", dir + "/file", dir + "/missing", dir + "/file/x"}})

	for script, allowed := range map[string]bool{
		"mkdir a/d && echo > a/d/x && ln a/d/x b/hard && mv a/d b && rm -r b/d": true,
		"mkfifo a/fifo && ln -s x a/soft && echo > file":                        true,
		"cat out/old > /dev/null && echo > /dev/stderr && : <> /dev/ptmx":       true,

		"echo > out/new": false, "echo >> out/old": false, "echo > a/link/new": false,
		"rm out/old": false, "mv out/old a": false, "ln out/old a/hard": false, "mkdir missing": false, "rm file": false,
	} {
		if err := keeper.Run(t.Context(), proc.Command{Dir: dir, Args: proc.Shell(script)}); (err == nil) != allowed {
			t.Errorf("%s: got %v", script, err)
		}
	}
}

func TestConfinementSparesHenchAndTheKeepersDuties(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	lock := filepath.Join(dir, "lock")
	keeper := startConfined(t, proc.KeeperOptions{Lock: lock, Writable: []string{}})
	write := proc.Command{Dir: dir, Args: proc.Shell("echo > file")}
	if keeper.Run(t.Context(), write) == nil {
		t.Error("an empty list did not confine")
	}
	output(t, proc.Direct{}, write)

	wantDead(t, pids(t, output(t, keeper, proc.Command{Args: proc.Shell("echo " + escapee(""))}))...)
	if name := output(t, keeper, proc.Command{Args: proc.Shell("cat /proc/$PPID/comm")}); name != "keeper\n" {
		t.Errorf("the keeper is named %q", name)
	}
	if err := keeper.Close(); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(lock); err != nil || info.ModTime().After(time.Now()) {
		t.Errorf("the keeper did not stamp its end on the lock: %v", err)
	}
}

func TestKeeperThatCannotBeConfinedDoesNotStart(t *testing.T) {
	dir := t.TempDir()
	lock, loop := filepath.Join(dir, "lock"), filepath.Join(dir, "loop")
	if err := os.Symlink(loop, loop); err != nil {
		t.Fatal(err)
	}
	if _, err := proc.StartKeeper(proc.KeeperOptions{Lock: lock, Writable: []string{loop}}); err == nil {
		t.Error("the keeper started")
	}
	if _, held := proc.Holder(lock); held {
		t.Error("the lock is still held")
	}
}

func TestKeepersEnvLiesUnderTheCommands(t *testing.T) {
	keeper := startConfined(t, proc.KeeperOptions{Env: []string{"A=keeper", "B=keeper"}})
	if got := output(t, keeper, proc.Command{Args: proc.Shell("echo $A $B"), Env: []string{"B=command"}}); got != "keeper command\n" {
		t.Errorf("got %q", got)
	}
}
