//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"hench/internal/cli"
	"hench/internal/engine"
	fleetcli "hench/internal/fleet/cli"
	"hench/internal/fleet/temporal"
	"hench/internal/goal"
	"hench/internal/proc"
	"hench/internal/testkit/devserver"
	"hench/internal/testkit/scripttest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the stories mostly wait; the command line may choose otherwise
	// Short histories have every story continue as new, again and again.
	tuning := temporal.Tuning{Patience: 6 * time.Second, MaxHistory: 150}
	testscript.Main(m, map[string]func(){
		"hench":       func() { os.Exit(cli.Main(goal.Hench, engine.SystemClock{})) },
		"hench-fleet": func() { os.Exit(fleetcli.Main(tuning.Dial, engine.SystemClock{})) },
	})
}

// standIn is claude. It runs the story's $WORK/agent.sh, which may set $result or exit, and then does the task.
// While there is a $WORK/refusal, it fails with those words before its model has spoken.
const standIn = `#!/bin/sh
[ "$1" != --version ] || exit 0
prompt=$(cat) id=$HENCH_TASK_ID result='"success":true,"summary":"Words of the agent"'
echo "$id $WORKER$HENCH_REVIEW" >> "$WORK/calls"
first() { mkdir "$WORK/first-$1" 2> /dev/null; }
hold() { echo "$WORKER" > "$WORK/$1.tmp"; mv "$WORK/$1.tmp" "$WORK/$1.held"; until [ -e "$WORK/$1.go" ]; do sleep 0.05; done; }
[ ! -e "$WORK/refusal" ] || { cat "$WORK/refusal" >&2; exit 1; }
echo '{"type":"assistant","message":{"id":"m","model":"m","content":[{"type":"text","text":"Words of the agent"}],"usage":{"input_tokens":70,"output_tokens":7}}}'
[ ! -e "$WORK/agent.sh" ] || . "$WORK/agent.sh"
[ -n "$HENCH_REVIEW$idle" ] || { mkdir -p done; echo "Source of $id" >> "done/$id"; }
echo '{"type":"result","subtype":"success","total_cost_usd":0.25,"usage":{"input_tokens":100,"output_tokens":10},"structured_output":{'"$result"'}}'
`

// TestScripts runs each story in testdata/script against a Temporal server, with a process for each worker.
func TestScripts(t *testing.T) { testscript.Run(t, stories(t, "testdata/script")) }

// TestReleasedRuns runs the stories in testdata/released, in which `hench-fleet1` begins the run.
func TestReleasedRuns(t *testing.T) {
	t.Parallel()
	params := stories(t, "testdata/released")
	params.Setup = scripttest.WithReleased(t, "hench-fleet", params.Setup)
	testscript.Run(t, params)
}

func stories(t *testing.T, dir string) testscript.Params {
	shared, err := devserver.Start(t.Context(), t.TempDir())
	if errors.Is(err, devserver.ErrMissing) && os.Getenv("HENCH_TEST_REQUIRE_TEMPORAL") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(shared.Kill)

	commands := scripttest.Commands()
	maps.Copy(commands, map[string]func(*testscript.TestScript, bool, []string){
		"publish": publish, "worker": startWorker, "send": send, "server": server, "histories": checkHistories,
	})
	return testscript.Params{
		Dir: dir, Cmds: commands,
		Setup: func(env *testscript.Env) error {
			bin := filepath.Join(env.WorkDir, "bin")
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("TEMPORAL_ADDRESS", shared.Address)
			env.Values[clusterKey{}] = &cluster{server: shared, workers: map[string]*exec.Cmd{}}
			env.Defer(func() { // a story that fails would leave it waiting for its workers
				locks, _ := filepath.Glob(filepath.Join(env.WorkDir, "*/.git/hench/fleet/follower-*.lock"))
				for _, lock := range locks {
					if pid, held := proc.Holder(lock); held {
						_ = syscall.Kill(pid, syscall.SIGKILL)
					}
				}
			})
			return errors.Join(scripttest.SetUp(env), os.MkdirAll(bin, 0o777), os.WriteFile(filepath.Join(bin, "claude"), []byte(standIn), 0o777))
		},
	}
}

type clusterKey struct{}

type cluster struct {
	server  *devserver.Server
	workers map[string]*exec.Cmd
}

func clusterOf(ts *testscript.TestScript) *cluster {
	s, _ := ts.Value(clusterKey{}).(*cluster)
	return s
}

// publish follows newrepo, and pushes main to a new bare remote, $WORK/remote.git.
func publish(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-c", `git init -q --bare "$WORK/remote.git" && git remote add origin "$WORK/remote.git" && git push -qu origin main`))
}

// worker NAME FLAG... starts one in the clone $WORK/NAME, which it makes if need be, and waits until it serves. Its log is $WORK/NAME.log.
// $FLEET, if set, names the program.
func startWorker(ts *testscript.TestScript, _ bool, args []string) {
	name := args[0]
	clone := filepath.Join(ts.Getenv("WORK"), name)
	if _, err := os.Stat(clone); err != nil {
		ts.Check(ts.Exec("git", "clone", "-q", cmp.Or(ts.Getenv("FORGE_URL"), filepath.Join(ts.Getenv("WORK"), "remote.git")), clone))
	}
	log, err := os.Create(clone + ".log")
	ts.Check(err)
	defer log.Close()
	cmd := exec.Command("env", append([]string{cmp.Or(ts.Getenv("FLEET"), "hench-fleet"), "worker", "--name", name, "--prevent-sleep=off"}, args[1:]...)...)
	cmd.Dir = clone
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.Env = []string{"WORKER=" + name}
	for _, key := range []string{"PATH", "HOME", "WORK", "TMPDIR", "TEMPORAL_ADDRESS", "GIT_CONFIG_NOSYSTEM", "GORACE", "GH_TOKEN"} {
		cmd.Env = append(cmd.Env, key+"="+ts.Getenv(key))
	}
	ts.Check(cmd.Start())
	clusterOf(ts).workers[name] = cmd
	ts.Defer(func() {
		_ = cmd.Process.Signal(syscall.SIGCONT)
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
		text, _ := os.ReadFile(log.Name())
		if ts.Logf("%s:\n%s", name, text); strings.Contains(string(text), "DATA RACE") {
			panic("the race detector has spoken in a worker:\n" + string(text))
		}
	})
	scripttest.Commands()["await"](ts, false, []string{log.Name(), "serves this repo"})
}

// send SIGNAL NAME signals a worker, and waits for the end of one that must end.
func send(ts *testscript.TestScript, _ bool, args []string) {
	worker := clusterOf(ts).workers[args[1]]
	signal := map[string]syscall.Signal{"INT": syscall.SIGINT, "KILL": syscall.SIGKILL, "TERM": syscall.SIGTERM, "STOP": syscall.SIGSTOP, "CONT": syscall.SIGCONT}[args[0]]
	if ts.Check(worker.Process.Signal(signal)); signal == syscall.SIGKILL || signal == syscall.SIGTERM {
		_ = worker.Wait()
	}
}

// server own gives the story a server of its own, and server restart kills that and starts it again.
func server(ts *testscript.TestScript, _ bool, args []string) {
	s := clusterOf(ts)
	if args[0] == "restart" {
		s.server.Kill()
		ts.Check(s.server.Resume(context.Background()))
		return
	}
	own, err := devserver.Start(context.Background(), ts.Getenv("WORK"))
	ts.Check(err)
	s.server = own
	ts.Defer(own.Kill)
	ts.Setenv("TEMPORAL_ADDRESS", own.Address)
}
