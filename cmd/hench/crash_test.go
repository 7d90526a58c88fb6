//go:build linux

package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hench/internal/testkit/scripttest"
)

var crashSeeds = flag.Int("crash-seeds", 2, "how many runs of each kind TestCrashes makes")

// crashAgent does its task in one of several ways. A third of the tasks fail the gate first,
// and each call leaves a process behind in a session of its own.
const crashAgent = `#!/bin/sh
[ "$1" != --version ] || exit 0
prompt=$(cat)
n=${HENCH_TASK_ID#t}
setsid sleep 600 > /dev/null 2>&1 &
touch broken
echo "$HENCH_TASK_ID" >> done.txt
case $((n % 4)) in
1) git add -A; git commit -qm "part of $n" ;;
2) git switch -qC side; git commit -qam "aside $n" ;;
3) sed -i 's/"pending"/"completed"/' .rex/prd_tree/work/t*.md ;;
esac
sleep 0.01
case $((n % 3)):$prompt in 0:*"FAIL: broken"* | [12]:*) rm broken; sort -u -o done.txt done.txt ;; esac
echo '{"type":"result","subtype":"success","structured_output":{"success":true,"summary":"done"}}'
`

const crashGate = `if [ -e broken ]; then echo 'FAIL: broken'; exit 1; fi`

// TestCrashes kills hench at random moments of a run of 20 tasks, and starts it again until it ends.
// The user edits and commits all the while, unless the checkout is lent.
func TestCrashes(t *testing.T) {
	for seed := range *crashSeeds {
		for _, inPlace := range []bool{false, true} {
			t.Run(fmt.Sprintf("seed %d, in place %t", seed, inPlace), func(t *testing.T) {
				t.Parallel()
				site := newCrashSite(t, 20, crashAgent)
				stopUser := func() {}
				if !inPlace {
					stopUser = site.startUser(uint64(seed))
				}
				random := rand.New(rand.NewPCG(uint64(seed), 0))
				kills := 0
				// The window widens as kills add up, so that the run ends on a slow machine too.
				for site.runFor(time.Duration(random.Int64N(int64(300*time.Millisecond)*int64(1+kills/10))), inPlace) {
					kills++
				}
				stopUser()
				t.Logf("kills: %d", kills)
				if kills == 0 {
					t.Error("the run was never killed")
				}
				site.checkPromises()
			})
		}
	}
}

// userScript adds a line to a file that stays uncommitted, and commits another file, trying again if git meets a lock or a landing.
const userScript = `echo $0 >> draft; echo $0 > mine-$0
for _ in $(seq 500); do git add mine-$0 && git commit -qm "Mine $0" -- mine-$0 && exit; sleep 0.02; done; exit 1`

// startUser has a user work in the checkout at random moments. Stop waits for them, and checks that all they did is still there.
func (s *crashSite) startUser(seed uint64) (stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	random := rand.New(rand.NewPCG(seed, 1))
	var done []string
	var user sync.WaitGroup
	user.Go(func() {
		for ctx.Err() == nil && len(done) < 15 {
			time.Sleep(time.Duration(random.Int64N(int64(time.Second))))
			done = append(done, fmt.Sprint(10+len(done)))
			if out, err := s.command("sh", "-c", userScript, done[len(done)-1]).CombinedOutput(); err != nil {
				s.Errorf("the user cannot commit: %v\n%s", err, out)
			}
		}
	})
	s.Cleanup(user.Wait)
	return func() {
		cancel()
		user.Wait()
		for _, script := range []string{"cat draft && rm draft", "git log --reverse --format= --name-only --grep=^Mine main | cut -d- -f2"} {
			if got := strings.Fields(s.output("sh", "-c", script)); !slices.Equal(got, done) {
				s.Errorf("%s: got %v, want %v", script, got, done)
			}
		}
	}
}

type crashSite struct {
	*testing.T
	dir   string
	env   []string
	tasks []string
}

func newCrashSite(t *testing.T, tasks int, agent string) *crashSite {
	home := t.TempDir()
	s := &crashSite{T: t, dir: filepath.Join(home, "repo"), env: []string{
		"HOME=" + home, "PATH=" + home + ":" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GORACE=" + scripttest.PromptExit,
	}}
	for i := range tasks {
		s.tasks = append(s.tasks, fmt.Sprint("t", 10+i))
	}
	must(os.WriteFile(filepath.Join(home, "claude"), []byte(agent), 0o755))
	must(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(scripttest.GitConfig), 0o644))
	must(scripttest.WriteRexTree(s.dir, s.tasks))
	must(os.WriteFile(filepath.Join(s.dir, "done.txt"), nil, 0o644))
	s.output("sh", "-c", "git init -q && git add -A && git commit -qm Start")
	return s
}

func (s *crashSite) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s *crashSite) output(args ...string) string {
	s.Helper()
	out, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.Fatalf("%v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// runFor reports whether the run had to be killed.
func (s *crashSite) runFor(d time.Duration, inPlace bool) (killed bool) {
	var out bytes.Buffer
	cmd := s.command("hench", "run", "--loop", "--prevent-sleep=off", "--gate", crashGate, fmt.Sprint("--in-place=", inPlace))
	cmd.Stdout, cmd.Stderr = &out, &out
	must(cmd.Start())
	defer time.AfterFunc(d, func() { _ = cmd.Process.Kill() }).Stop()
	err := cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code > 0 {
		s.Fatalf("hench needs help: %v\n%s\n%s", err, &out, s.output("git", "status"))
	}
	return err != nil
}

func (s *crashSite) checkPromises() {
	var landed []string
	for commit := range strings.FieldsSeq(s.output("git", "rev-list", "--reverse", "--min-parents=1", "--invert-grep", "--grep=^Mine", "main")) {
		landed = append(landed, s.output("git", "log", "-1", "--format=%(trailers:key=N-DX-Item,valueonly)", commit))
		slices.Sort(landed)
		if s.output("git", "ls-tree", commit, "broken") != "" {
			s.Errorf("%s fails the gate", commit)
		}
		work := strings.Fields(s.output("git", "show", commit+":done.txt"))
		completed := strings.Fields(s.output("sh", "-c", `git grep -l '"completed"' $0 -- '.rex/*/t*.md' | grep -o 't[0-9][0-9]'`, commit))
		if !slices.Equal(work, landed) || !slices.Equal(completed, landed) {
			s.Errorf("%s has the work of %v and completes %v; its history has %v", commit, work, completed, landed)
		}
	}
	if !slices.Equal(landed, s.tasks) {
		s.Errorf("landed %v", landed)
	}
	if status := s.output("git", "status", "--porcelain", "--branch"); status != "## main" {
		s.Errorf("the checkout is left as:\n%s", status)
	}
	s.checkAtRest()
}

// checkAtRest wants a sound repository, and no claim, attempt or process still there.
func (s *crashSite) checkAtRest() {
	if faults := s.output("git", "fsck", "--no-dangling", "--no-progress"); faults != "" {
		s.Error(faults)
	}
	if states := s.output("sh", "-c", "hench task list --json; hench status --json --last 999"); strings.Contains(states, `"in_progress"`) || strings.Contains(states, `"running"`) {
		s.Errorf("something is still under way:\n%s", states)
	}
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if env, _ := os.ReadFile(path); bytes.Contains(env, []byte(s.env[0]+"\x00")) {
			s.Errorf("a process is left: %s", filepath.Dir(path))
		}
	}
}
