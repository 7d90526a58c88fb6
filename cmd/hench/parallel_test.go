//go:build linux

package main

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"hench/internal/journal"
)

var parallelSeeds = flag.Int("parallel-seeds", 2, "how many backlogs TestParallelRuns works through")

// queueAgent goes by its task's plan. Each call writes a file of its own, and only then notes its name.
const queueAgent = `#!/bin/sh
[ "$1" != --version ] || exit 0
prompt=$(cat) id=$HENCH_TASK_ID
. "$HOME/plans/$id"
for blocker in $blockers; do [ -e "done/$blocker" ] || echo "$id began without $blocker" >> "$HOME/faults"; done
mkdir -p calls done ports
echo "$id" > "calls/$id.$$" && echo "calls/$id.$$" >> "$HOME/written"
sleep "$takes"
echo "$id" > "done/$id"
case $kind:$prompt in
collides:*) { grep '^t' shared.txt; echo "$id"; } | sort -u > "$HOME/$$" && cat "$HOME/$$" > shared.txt ;;
clashes:*"FAIL: one port"*) echo "$id" > "ports/$id" ;;
clashes:*) [ -e "ports/$id" ] || echo 80 > "ports/$id" ;;
breaks:*"FAIL: broken"*) rm -f broken ;;
breaks:* | hopeless:*) touch broken ;;
dies:*) ! mkdir "$HOME/died-$id" 2> /dev/null || exit 1 ;;
commits:*) git add -A; git commit -qm "part of $id" ;;
esac
echo '{"type":"result","subtype":"success","structured_output":{"success":true,"summary":"done"}}'
`

const queueGate = crashGate + `; if cat ports/* 2> /dev/null | sort | uniq -d | grep .; then echo 'FAIL: one port'; exit 1; fi`

// TestParallelRuns disturbs serial and parallel runs of random backlogs at random events, and starts them again until they end.
func TestParallelRuns(t *testing.T) {
	for seed := range *parallelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			site := newQueueSite(t, uint64(seed), 12)
			for stops := 0; site.runDisturbed(stops); {
				stops++
			}
			t.Logf("signals: %v; the user's commits: %d", site.signals, len(site.userFiles))
			landed := site.checkHistory()
			site.checkReports(landed)
			site.checkNoWorkIsLost()
			site.checkNothingIsLeft()
			if strings.Contains(site.log.String(), "DATA RACE") { // a run that is stopped cannot say so in its exit code
				t.Error("the race detector has spoken")
			}
			if t.Failed() {
				t.Log(&site.log)
			}
		})
	}
}

type queueSite struct {
	*crashSite
	random    *rand.Rand
	kinds     map[string]string
	blockers  map[string][]string
	signals   map[string]int
	userFiles []string
	log       bytes.Buffer // of every run
}

func newQueueSite(t *testing.T, seed uint64, tasks int) *queueSite {
	s := &queueSite{
		crashSite: newCrashSite(t, tasks, queueAgent), random: rand.New(rand.NewPCG(seed, 0)),
		kinds: map[string]string{}, blockers: map[string][]string{}, signals: map[string]int{},
	}
	kinds := []string{"plain", "plain", "collides", "collides", "collides", "clashes", "clashes", "clashes", "breaks", "dies", "commits", "hopeless"}
	must(os.Mkdir(s.home("plans"), 0o777))
	order := slices.Clone(s.tasks)
	s.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	for i, id := range order {
		s.kinds[id] = kinds[s.random.IntN(len(kinds))]
		for _, earlier := range order[:i] {
			if s.random.IntN(8) == 0 {
				s.blockers[id] = append(s.blockers[id], earlier)
			}
		}
		if blockers := s.blockers[id]; blockers != nil {
			s.output("sed", "-i", "2i blockedBy: ["+strings.Join(blockers, ", ")+"]", ".rex/prd_tree/work/"+id+".md")
		}
		plan := fmt.Sprintf("kind=%s takes=0.%02d blockers=%q\n", s.kinds[id], s.random.IntN(10), strings.Join(s.blockers[id], " "))
		must(os.WriteFile(s.home("plans", id), []byte(plan), 0o666))
	}
	s.output("sh", "-c", `hench config hench.retry.baseDelayMs 1 && hench config hench.maxConsecutiveFailures 99 &&
		touch shared.txt "$HOME/faults" && git add -A && git commit -q --amend -m Start && echo draft > done.txt`)
	return s
}

func (s *queueSite) home(path ...string) string {
	return filepath.Join(append([]string{filepath.Dir(s.dir)}, path...)...)
}

// events yields what all runs have put in their journals.
func (s *queueSite) events(yield func(journal.Event) bool) {
	paths, _ := filepath.Glob(filepath.Join(s.dir, ".git/hench/journals/*"))
	for _, path := range paths {
		for e := range journal.ReadFrom(path, 0) {
			if !yield(e) {
				return
			}
		}
	}
}

// awaitEvents returns once a run has logged so many events, and reports whether it still runs.
func (s *queueSite) awaitEvents(earlier []string, count int, ended <-chan struct{}) bool {
	for {
		paths, _ := filepath.Glob(filepath.Join(s.dir, ".git/hench/journals/*"))
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(earlier, path) }) {
			if text, _ := os.ReadFile(path); bytes.Count(text, []byte("\n")) >= count {
				return true
			}
		}
		select {
		case <-ended:
			return false
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// runDisturbed makes one run, and reports whether it was sent a signal. The more stops there have been, the later that comes.
func (s *queueSite) runDisturbed(stops int) (signalled bool) {
	earlier, _ := filepath.Glob(filepath.Join(s.dir, ".git/hench/journals/*"))
	cmd := s.command("hench", "run", "--loop", "--prevent-sleep=off", "--gate", queueGate,
		"--parallel", fmt.Sprint(1+s.random.IntN(5)), "--gate-jobs", fmt.Sprint(1+s.random.IntN(4)))
	fmt.Fprintln(&s.log, "$ hench run", cmd.Args[6:])
	cmd.Stdout, cmd.Stderr = &s.log, &s.log
	must(cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	defer time.AfterFunc(3*time.Minute, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) }).Stop() // shows where it hangs

	signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT}
	for count := 0; !signalled; {
		if count += 1 + s.random.IntN(40+4*stops); !s.awaitEvents(earlier, count, ended) {
			break
		}
		time.Sleep(time.Duration(s.random.Int64N(int64(30 * time.Millisecond)))) // to fall between two events too
		if s.random.IntN(3) == 0 {
			s.commitAsUser()
			continue
		}
		signal := signals[s.random.IntN(len(signals))]
		if signalled = cmd.Process.Signal(signal) == nil; signalled {
			s.signals[signal.String()]++
		}
	}
	<-ended

	code := cmd.ProcessState.ExitCode()
	if code > 1 && code != 130 && code != 143 || code < 0 && !signalled {
		s.Fatalf("hench ended with %v\n%s\n%s", cmd.ProcessState, &s.log, s.output("git", "status"))
	}
	if code >= 0 {
		s.checkNothingIsLeft()
	}
	return signalled
}

// commitAsUser edits their draft, and commits a new file. Like a user, it tries again if git meets a lock or a branch that has just moved.
func (s *queueSite) commitAsUser() {
	name := fmt.Sprint("user-", len(s.userFiles))
	s.userFiles = append(s.userFiles, name)
	s.output("sh", "-c", `echo $0 >> done.txt; echo $0 > $0; for _ in $(seq 300); do git add $0 && git commit -qm $0 -- $0 && exit; sleep 0.02; done; exit 1`, name)
}

// checkHistory returns the tasks that have landed.
func (s *queueSite) checkHistory() (landed []string) {
	fresh := s.home("fresh")
	s.output("git", "clone", "-q", ".", fresh)
	var userFiles []string
	for line := range strings.Lines(s.output("git", "log", "--reverse", "--min-parents=1", "--format=%H %P %(trailers:key=N-DX-Item,valueonly,separator=%x20)", "main")) {
		fields := strings.Fields(line)
		commit := fields[0]
		switch len(fields) {
		case 2:
			userFiles = append(userFiles, s.output("git", "diff", "--name-only", commit+"^", commit))
		case 3:
			id := fields[2]
			for _, blocker := range s.blockers[id] {
				if !slices.Contains(landed, blocker) {
					s.Errorf("%s has landed before %s", id, blocker)
				}
			}
			landed = append(landed, id)
			slices.Sort(landed)
		default:
			s.Errorf("a commit has several parents or tasks: %s", line)
		}

		inFresh := func(script string) []string {
			return strings.Fields(s.output("sh", "-c", "cd $0 && git checkout -q $1 && "+script, fresh, commit))
		}
		work := inFresh(queueGate + "; ls done 2> /dev/null; true")
		completed := inFresh(`grep -l '"completed"' .rex/*/*/t*.md | grep -o 't[0-9][0-9]'; true`)
		if !slices.Equal(work, landed) || !slices.Equal(completed, landed) {
			s.Errorf("%s has the work of %v and completes %v; its history has %v", commit, work, completed, landed)
		}
		collided := slices.DeleteFunc(slices.Clone(landed), func(id string) bool { return s.kinds[id] != "collides" })
		if shared := inFresh("cat shared.txt"); !slices.Equal(shared, collided) {
			s.Errorf("%s has %v in shared.txt, want %v", commit, shared, collided)
		}
	}
	if !slices.Equal(userFiles, s.userFiles) {
		s.Errorf("the user's commits hold %q, want %q", userFiles, s.userFiles)
	}
	if faults := s.output("cat", s.home("faults")); faults != "" {
		s.Error(faults)
	}
	return landed
}

// checkReports wants each task that has not landed to be known as stuck, or to wait for another such.
func (s *queueSite) checkReports(landed []string) {
	for e := range s.events {
		if e.Kind == journal.RunEnd && e.Ending.GaveUp() {
			s.Errorf("a run gave up: %s: %s", e.Ending, e.Text)
		}
	}
	var stuck []string
	for line := range strings.Lines(s.output("hench", "task", "list")) {
		if strings.Contains(line, "stuck") {
			stuck = append(stuck, strings.Fields(line)...)
		}
	}
	isOpen := func(id string) bool { return !slices.Contains(landed, id) }
	for _, id := range s.tasks {
		mayStick := slices.Contains([]string{"hopeless", "collides", "clashes"}, s.kinds[id])
		if isOpen(id) && !slices.ContainsFunc(s.blockers[id], isOpen) && (!mayStick || !slices.Contains(stuck, id)) {
			s.Errorf("%s (%s) has not landed:\n%s", id, s.kinds[id], s.output("hench", "task", "list"))
		}
	}
}

func (s *queueSite) checkNoWorkIsLost() {
	kept := strings.Fields(s.output("sh", "-c", `for ref in $(git for-each-ref --format='%(refname)'); do git ls-tree -r --name-only $ref calls; done`))
	for name := range strings.FieldsSeq(s.output("cat", s.home("written"))) {
		if !slices.Contains(kept, name) {
			s.Errorf("%s is neither on the branch nor on a shelf", name)
		}
	}
}

func (s *queueSite) checkNothingIsLeft() {
	s.Helper()
	for script, want := range map[string]string{
		"git for-each-ref refs/hench/work; ls .git/hench/recovery":      "",
		"git for-each-ref --format='%(refname)' | grep -v ^refs/hench/": "refs/heads/main",
		// A task that was reopened after a kill keeps its start time, which the next commit takes along.
		"git status --porcelain --branch | grep -v '^ M .rex/'": "## main\n M done.txt",
		"cat done.txt": strings.Join(append([]string{"draft"}, s.userFiles...), "\n"), // the user's, never committed
	} {
		if got := s.output("sh", "-c", script); got != want {
			s.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
	s.checkAtRest()
}
